"""The designed solid, shown in place of the shaper's own mesh."""

from typing import Any

import bpy
import numpy as np

from ...reslrb_core.fabricate.carving import Shape
from ...reslrb_core.fabricate.mesh import Mesh, moved
from ...reslrb_core.fabricate.relief import Relief
from ...reslrb_core.job import ReslrbError
from . import results
from .wiring import Wiring


def apply_shape(shaper: Any, shape: Shape, to_job: np.ndarray) -> None:
    """It replaces any earlier one."""
    from_job = np.linalg.inv(to_job)
    mesh = _to_blender(shape.solid().transformed(from_job), f"{shaper.name} caustic")
    holder = bpy.data.objects.new(mesh.name, mesh)
    mesh.materials.append(_face_material(shaper))
    faces = {
        str(index): {
            "size": relief.size,
            "columns": relief.heights.shape[1],
            "heights": relief.heights.astype("<f4").tobytes(),
            "to_object": (from_job @ relief.to_world).ravel().tolist(),
        }
        for index, relief in enumerate(shape.reliefs)
    }
    parts = {"holder": holder, "mesh": mesh, "faces": faces}
    wiring = Wiring(results.add(shaper, results.SHAPE, "ResLRB caustic", parts))
    source = wiring.node("GeometryNodeObjectInfo", {"Object": holder})
    wiring.node("NodeGroupOutput", {0: source.outputs["Geometry"]})
    for color in results.find(shaper, results.COLOR):
        shaper.modifiers.move(shaper.modifiers.find(color.name), len(shaper.modifiers) - 1)


def present_faces(shaper: Any) -> list[np.ndarray]:
    """The points of each shaped face by row and column, in the shaper's own coordinates."""
    for modifier in results.find(shaper, results.SHAPE):
        if faces := modifier.node_group[results.SHAPE]["faces"].to_dict():
            return [_points(**faces[index]) for index in sorted(faces)]
    raise ReslrbError(f'"{shaper.name}" has no shape to refine. Press Optimize caustic first.')


def _points(size: Any, columns: int, heights: bytes, to_object: Any) -> np.ndarray:
    relief = Relief(size, np.frombuffer(heights, "<f4").reshape(-1, columns), np.eye(4))
    return moved(relief.points(), np.reshape(to_object, (4, 4)))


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
