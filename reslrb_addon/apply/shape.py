"""The designed solid, shown in place of the shaper's own mesh."""

from typing import Any

import bpy
import numpy as np

from ...reslrb_core.geometry.carving import Shape
from ...reslrb_core.storage.fitted import pack_fitted
from ..stored import results
from .meshes import to_blender
from .node_builder import NodeBuilder


def apply_shape(shaper: Any, shape: Shape, to_job: np.ndarray) -> None:
    """It replaces any earlier one."""
    from_job = np.linalg.inv(to_job)
    mesh = to_blender(shape.solid().transformed(from_job), f"{shaper.name} caustic")
    holder = bpy.data.objects.new(mesh.name, mesh)
    mesh.materials.append(_face_material(shaper))
    parts = {"holder": holder, "mesh": mesh, "fitted": pack_fitted([shape])}
    parts["from_job"] = from_job.ravel().tolist()
    builder = NodeBuilder(results.add(shaper, results.SHAPE, "ResLRB caustic", parts))
    source = builder.node("GeometryNodeObjectInfo", {"Object": holder})
    builder.node("NodeGroupOutput", {0: source.outputs["Geometry"]})
    for color in results.find(shaper, results.COLOR):
        shaper.modifiers.move(shaper.modifiers.find(color.name), len(shaper.modifiers) - 1)


def match_material(shaper: Any) -> None:
    """Give the designed solid the material that the shaper now has."""
    for modifier in results.find(shaper, results.SHAPE):
        if mesh := modifier.node_group[results.SHAPE].get("mesh"):
            mesh.materials[0] = _face_material(shaper)


def _face_material(shaper: Any) -> Any:
    slots, faces = shaper.material_slots, shaper.data.polygons
    return (
        slots[min(faces[0].material_index if faces else 0, len(slots) - 1)].material
        if slots
        else None
    )
