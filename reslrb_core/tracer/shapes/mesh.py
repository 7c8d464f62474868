"""Triangle meshes outside the static scene."""

from __future__ import annotations

from collections.abc import Callable

import mitsuba as mi

from ..host import hosted_scene
from .base import set_normal


class LooseMesh:
    """A mesh with a BVH of its own, so that replacing it rebuilds no other.

    `normal_at` may give it other normals than those of its facets.
    """

    def __init__(
        self,
        mesh: mi.Mesh,
        normal_at: Callable[[mi.SurfaceInteraction3f], mi.Vector3f] | None = None,
    ) -> None:
        self.handle, self._normal_at = mesh, normal_at
        self._scene = hosted_scene({"mesh": mesh})

    def intersect(self, ray: mi.Ray3f, active: mi.Bool) -> mi.PreliminaryIntersection3f:
        return self._scene.ray_intersect_preliminary(ray, coherent=True, active=active)

    def surface(self, hit: mi.PreliminaryIntersection3f, ray: mi.Ray3f) -> mi.SurfaceInteraction3f:
        si = hit.compute_surface_interaction(ray)
        if self._normal_at:
            set_normal(si, self._normal_at(si), ray)
        return si

    def is_attached(self) -> bool:
        return False

    def moves(self, hit: mi.PreliminaryIntersection3f) -> mi.Bool:
        return mi.Bool(False)
