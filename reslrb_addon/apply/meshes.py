"""New meshes, and objects that hold them outside any scene."""

from typing import Any

import bpy
import numpy as np

from ...reslrb_core.geometry.mesh import Mesh


def to_blender(solid: Mesh, name: str) -> Any:
    mesh: Any = bpy.data.meshes.new(name)
    mesh.vertices.add(len(solid.vertices))
    mesh.attributes["position"].data.foreach_set("vector", solid.vertices.astype("f4").ravel())
    if solid.faces.size:
        mesh.loops.add(solid.faces.size)
        mesh.polygons.add(len(solid.faces))
        mesh.attributes[".corner_vert"].data.foreach_set("value", solid.faces.astype("i4").ravel())
        mesh.polygons.foreach_set("loop_start", np.arange(0, solid.faces.size, 3, dtype=np.int32))
        mesh.update(calc_edges=True)
        mesh.shade_flat()
    return mesh


def holder_of(mesh: Any) -> Any:
    """Hidden, since appending the piece to another file puts such objects in its scene."""
    holder: Any = bpy.data.objects.new(mesh.name, mesh)
    holder.hide_render = holder.hide_viewport = True
    return holder
