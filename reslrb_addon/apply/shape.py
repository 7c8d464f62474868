"""The designed solid, shown in place of the shaper's own mesh."""

from typing import Any

import bpy
import numpy as np

from ...reslrb_core.fabricate.mesh import Mesh
from ...reslrb_core.fabricate.relief import Relief
from ...reslrb_core.job import ReslrbError
from ..export.mesh import read_points
from . import results
from .wiring import Wiring


def apply_shape(shaper: Any, relief: Relief, from_job: np.ndarray) -> None:
    """It replaces any earlier result."""
    mesh = _to_blender(relief.solid().transformed(from_job), f"{shaper.name} caustic")
    holder = bpy.data.objects.new(mesh.name, mesh)
    mesh.materials.append(_face_material(shaper))
    rows, columns = relief.heights.shape
    parts = {"holder": holder, "mesh": mesh, "rows": rows, "columns": columns}
    wiring = Wiring(results.add(shaper, results.SHAPE, "ResLRB caustic", parts))
    source = wiring.node("GeometryNodeObjectInfo", {"Object": holder})
    wiring.node("NodeGroupOutput", {0: source.outputs["Geometry"]})


def present_face(shaper: Any) -> np.ndarray:
    """The points of the shaped face by row and column, in the shaper's own coordinates."""
    for modifier in results.find(shaper, results.SHAPE):
        parts = modifier.node_group[results.SHAPE]
        count = parts["rows"] * parts["columns"]
        if parts.get("mesh") and len(parts["mesh"].vertices) > count:
            points = read_points(parts["mesh"])[:count].astype(float)
            return points.reshape(parts["rows"], parts["columns"], 3)
    raise ReslrbError(f'"{shaper.name}" has no shape to refine. Press Optimize caustic first.')


def _face_material(shaper: Any) -> Any:
    slots, faces = shaper.material_slots, shaper.data.polygons
    return (
        slots[min(faces[0].material_index if faces else 0, len(slots) - 1)].material
        if slots
        else None
    )


def _to_blender(solid: Mesh, name: str) -> Any:
    mesh: Any = bpy.data.meshes.new(name)
    mesh.vertices.add(len(solid.vertices))
    mesh.loops.add(solid.faces.size)
    mesh.polygons.add(len(solid.faces))
    mesh.attributes["position"].data.foreach_set("vector", solid.vertices.astype("f4").ravel())
    mesh.attributes[".corner_vert"].data.foreach_set("value", solid.faces.astype("i4").ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, solid.faces.size, 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    # The design holds for the facets' own normals.
    mesh.shade_flat()
    return mesh
