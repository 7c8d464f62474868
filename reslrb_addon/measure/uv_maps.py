"""UV maps on which each point of a surface has a texel of its own."""

from typing import Any

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ...reslrb_core.geometry.mesh import Mesh, lengths_of
from ..arrays import evaluated_mesh, read_values
from ..stored.bake import TEXTURE_UVS
from ..to_job.mesh import export_mesh, export_uvs
from .workbench import workbench

_MOST_PROBES = 1000
_TOUCHING = 1e-8
# The share of a surface that may have no texels, or those of another part.
_NEGLIGIBLE = 0.01
_ISLAND_MARGIN = 0.01


def usable_uv_map(receiver: Any) -> str | None:
    """After its modifiers. That which renders use comes first."""
    with evaluated_mesh(receiver, bpy.context.evaluated_depsgraph_get()) as mesh:
        if not (geometry := mesh and export_mesh(mesh)):
            return None
        areas = lengths_of(Mesh(geometry.vertices, geometry.faces).area_vectors())
        names = [each.name for each in sorted(mesh.uv_layers, key=lambda m: not m.active_render)]
        return next((name for name in names if _is_usable(export_uvs(mesh, name), areas)), None)


def unwrap(mesh: Any) -> None:
    """Give it a map of ours. Its own stay as they are."""
    context: Any = bpy.context
    with workbench(mesh.copy()) as (_, each):
        each.data.uv_layers.active = each.data.uv_layers.new(name=TEXTURE_UVS)
        bpy.ops.object.mode_set(mode="EDIT")
        with context.temp_override(edit_object=each):
            bpy.ops.mesh.reveal()
            bpy.ops.mesh.select_all(action="SELECT")
            bpy.ops.uv.smart_project(island_margin=_ISLAND_MARGIN, correct_aspect=False)
        bpy.ops.object.mode_set(mode="OBJECT")
        uvs = read_values(each.data.uv_layers.active.uv, "vector", 2)
    layer = mesh.uv_layers.get(TEXTURE_UVS) or mesh.uv_layers.new(name=TEXTURE_UVS)
    layer.uv.foreach_set("vector", uvs.ravel())
    mesh.update()


def _is_usable(uvs: Any, areas: np.ndarray) -> bool:
    """`uvs` are by triangle and corner."""
    if np.abs(uvs - 0.5).max() > 0.5 + 1e-4 or not areas.sum() > 0:
        return False
    corners = np.pad(uvs, ((0, 0), (0, 0), (0, 1)))
    flat = Mesh(corners.reshape(-1, 3), np.arange(3 * len(uvs)).reshape(-1, 3))
    tree = BVHTree.FromPolygons(flat.vertices.tolist(), flat.faces.tolist(), all_triangles=True)
    # Evenly over the surface.
    probes = np.searchsorted(np.cumsum(areas), np.linspace(0, areas.sum(), _MOST_PROBES + 2)[1:-1])
    middles = corners[probes].mean(axis=1).tolist()
    is_shared = np.array([len(tree.find_nearest_range(each, _TOUCHING)) > 1 for each in middles])
    is_empty = lengths_of(flat.area_vectors())[probes] == 0
    return bool((is_shared | is_empty).mean() <= _NEGLIGIBLE)
