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


class Holders:
    """Objects through which nodes read the meshes of a result."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.parts: dict[str, Any] = {}

    def of(self, solid: Mesh, role: str) -> Any:
        mesh = to_blender(solid, f"{self._name} {role}")
        holder: Any = bpy.data.objects.new(mesh.name, mesh)
        # Appending the piece to another file puts such objects in its scene.
        holder.hide_render = holder.hide_viewport = True
        self.parts |= {f"holder {len(self.parts)}": holder, f"mesh {len(self.parts)}": mesh}
        return holder

    def of_points(self, points: np.ndarray, role: str) -> Any:
        return self.of(Mesh(points, np.empty((0, 3), int)), role)
