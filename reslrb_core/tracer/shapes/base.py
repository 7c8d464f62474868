"""What the tracer asks of a shape. A new kind is a class with these members, given to `Scene`."""

from __future__ import annotations

from typing import Protocol

import mitsuba as mi


class Shape(Protocol):
    @property
    def handle(self) -> mi.Shape:
        """The Mitsuba shape that its hits point to, and that holds its BSDF."""

    def intersect(self, ray: mi.Ray3f, active: mi.Bool) -> mi.PreliminaryIntersection3f: ...

    def surface(self, hit: mi.PreliminaryIntersection3f, ray: mi.Ray3f) -> mi.SurfaceInteraction3f:
        """The geometry of one of its hits, differentiable in the ray and in its parameters."""

    def is_attached(self) -> bool:
        """Whether its geometry wants a gradient."""

    def moves(self, hit: mi.PreliminaryIntersection3f) -> mi.Bool:
        """Whether the hit is on one of its primitives that its parameters move."""


def set_normal(si: mi.SurfaceInteraction3f, normal: mi.Vector3f, ray: mi.Ray3f) -> None:
    """As the surface's true normal. A shading normal would be corrected for in the flux."""
    si.n = mi.Normal3f(normal)
    si.sh_frame = mi.Frame3f(si.n)
    si.wi = si.to_local(-ray.d)
