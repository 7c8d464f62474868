"""A slab whose edges are sawn or covered, so that they pass on no light."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import cast

import drjit as dr
import mitsuba as mi

from .base import Shape
from .slab import HeightField, Slab

# The cosine to the slab's axis, below which a surface is an edge. No face is as steep.
_UPRIGHT = 0.2


@dataclass(frozen=True)
class DarkEdges:
    shape: Shape
    axis: mi.Vector3f
    dark: mi.Shape
    """Never intersected: it lends a black material to hits on the edges."""

    @property
    def handle(self) -> mi.Shape:
        return self.shape.handle

    def with_face(self, face: HeightField) -> DarkEdges:
        return replace(self, shape=cast(Slab, self.shape).with_face(face))

    def intersect(self, ray: mi.Ray3f, active: mi.Bool) -> mi.PreliminaryIntersection3f:
        return self.shape.intersect(ray, active)

    def surface(self, hit: mi.PreliminaryIntersection3f, ray: mi.Ray3f) -> mi.SurfaceInteraction3f:
        si = self.shape.surface(hit, ray)
        is_edge = dr.abs(dr.dot(si.n, self.axis)) < _UPRIGHT
        si.shape = dr.select(is_edge, mi.ShapePtr(self.dark), si.shape)
        return si

    def is_attached(self) -> bool:
        return self.shape.is_attached()

    def moves(self, hit: mi.PreliminaryIntersection3f) -> mi.Bool:
        return self.shape.moves(hit)


def dark_shape() -> mi.Shape:
    return mi.load_dict(
        {"type": "sphere", "bsdf": {"type": "conductor", "specular_reflectance": 0.0}}
    )
