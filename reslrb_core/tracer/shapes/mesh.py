"""A triangle mesh that changes from step to step."""

from __future__ import annotations

import mitsuba as mi

from ..host import hosted_scene


class LooseMesh:
    """A mesh with a BVH of its own, so that changing it rebuilds no other."""

    def __init__(self, shape: mi.Mesh) -> None:
        self.shape = shape
        self._scene = hosted_scene({"mesh": shape})
        self._params = mi.traverse(self._scene)

    def set_triangles(self, positions: mi.Float, faces: mi.UInt32) -> None:
        self._params.update({"mesh.vertex_positions": positions, "mesh.faces": faces})

    def intersect(self, ray: mi.Ray3f, active: mi.Bool) -> mi.PreliminaryIntersection3f:
        return self._scene.ray_intersect_preliminary(ray, coherent=True, active=active)
