"""The designed solid as a modifier on the shaper, whose own mesh stays as the artist made it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.fabricate.mesh import Mesh

_NAME = "ResLRB caustic"
# Marks our node groups in stored .blend files, whatever they are renamed to.
_MARK = "reslrb_result"


def apply_shape(shaper: Any, solid: Mesh) -> None:
    """`solid` is in the shaper's own coordinates. It replaces any earlier result."""
    mesh = _to_blender(solid, f"{shaper.name} caustic")
    for slot in shaper.material_slots:
        if slot.material:
            mesh.materials.append(slot.material)
    holder = bpy.data.objects.new(mesh.name, mesh)
    for modifier in _results(shaper):
        group = modifier.node_group
        shaper.modifiers.remove(modifier)
        _remove_if_unused(group)
    modifier = shaper.modifiers.new(_NAME, "NODES")
    modifier.node_group = _group_that_shows(holder)


@contextmanager
def without_result(shaper: bpy.types.Object) -> Iterator[None]:
    shown = [modifier for modifier in _results(shaper) if modifier.show_viewport]
    for modifier in shown:
        modifier.show_viewport = False
    try:
        yield
    finally:
        for modifier in shown:
            modifier.show_viewport = True


def _results(shaper: Any) -> list[Any]:
    return [m for m in shaper.modifiers if m.type == "NODES" and _MARK in (m.node_group or ())]


def _to_blender(solid: Mesh, name: str) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(solid.vertices))
    mesh.loops.add(solid.faces.size)
    mesh.polygons.add(len(solid.faces))
    mesh.vertices.foreach_set("co", solid.vertices.astype(np.float32).ravel())
    mesh.loops.foreach_set("vertex_index", solid.faces.astype(np.int32).ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, solid.faces.size, 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    # The design holds for the facets' own normals.
    mesh.shade_flat()
    return mesh


def _group_that_shows(holder: bpy.types.Object) -> Any:
    group: Any = bpy.data.node_groups.new(_NAME, "GeometryNodeTree")
    group[_MARK] = holder
    for direction in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")
    source, output = group.nodes.new("GeometryNodeObjectInfo"), group.nodes.new("NodeGroupOutput")
    source.inputs["Object"].default_value = holder
    source.location.x = -220
    group.links.new(source.outputs["Geometry"], output.inputs[0])
    return group


def _remove_if_unused(group: Any) -> None:
    """A copy of the shaper may still show the earlier result."""
    if group.users:
        return
    holder = group[_MARK]
    bpy.data.node_groups.remove(group)
    if holder and not holder.users:
        mesh = holder.data
        bpy.data.objects.remove(holder)
        if not mesh.users:
            bpy.data.meshes.remove(mesh)
