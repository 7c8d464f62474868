"""What light can hit: a static Mitsuba scene, and shapes of our own that change between steps."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from copy import copy
from functools import partial, reduce
from typing import Protocol

import drjit as dr
import mitsuba as mi

from .branching import Result, either
from .shapes.base import Shape


class Surface(Protocol):
    def __call__(self, ray: mi.Ray3f, /) -> mi.SurfaceInteraction3f:
        """A hit's geometry. Under AD the point slides along the ray as the shape moves."""


class Scene:
    def __init__(self, static: mi.Scene) -> None:
        self.static = static
        self.shapes: tuple[Shape, ...] = ()
        box = static.bbox()
        padding = 1e-4 * dr.norm(box.extents())
        self._bounds = mi.BoundingBox3f(box.min - padding, box.max + padding)
        dr.make_opaque(self._bounds.min, self._bounds.max)

    def with_shapes(self, shapes: Iterable[Shape]) -> Scene:
        scene = copy(self)
        scene.shapes = tuple(shapes)
        return scene

    def intersect(
        self, ray: mi.Ray3f, coherent: mi.Bool, active: mi.Bool
    ) -> mi.PreliminaryIntersection3f:
        if not self.shapes:
            return self.static.ray_intersect_preliminary(ray, coherent=coherent, active=active)
        nearest = reduce(_nearer, (shape.intersect(ray, active) for shape in self.shapes))
        # Most rays that end on a slab never come near the scene, and can spare the call.
        meets, enters, leaves = self._bounds.ray_intersect(ray)
        active = active & meets & (enters < nearest.t) & (leaves > 0)
        query = partial(
            self.static.ray_intersect_preliminary, ray, coherent=coherent, active=active
        )
        return either(active, lambda: _nearer(query(), nearest), nearest)

    def is_blocked(self, ray: mi.Ray3f, coherent: mi.Bool, active: mi.Bool) -> mi.Bool:
        blocked = self.static.ray_test(ray, coherent, active)
        for shape in self.shapes:
            blocked |= shape.intersect(ray, active).is_valid()
        return blocked

    def at_surface(
        self,
        hit: mi.PreliminaryIntersection3f,
        active: mi.Bool,
        compute: Callable[[Surface], Result],
        otherwise: Result,
    ) -> Result:
        """`compute` with the hit's surface, in a branch for each shape and the static scene."""
        result, active = at_shapes(self.shapes, hit, active, compute, otherwise)
        return either(active, partial(compute, hit.compute_surface_interaction), result)


def at_shapes(
    shapes: Iterable[Shape],
    hit: mi.PreliminaryIntersection3f,
    active: mi.Bool,
    compute: Callable[[Surface], Result],
    result: Result,
) -> tuple[Result, mi.Bool]:
    """`compute` for the hits on our own shapes, and which of the active ones lie elsewhere."""
    for shape in shapes:
        on_shape = active & is_on(hit, [shape.handle])
        result = either(on_shape, partial(compute, partial(shape.surface, hit)), result)
        active = active & ~on_shape
    return result, active


def is_on(hit: mi.PreliminaryIntersection3f, shapes: Iterable[mi.Shape]) -> mi.Bool:
    found = mi.Bool(False)
    for shape in shapes:
        is_instance = shape.class_name() == "Instance"
        found |= (hit.instance if is_instance else hit.shape) == mi.ShapePtr(shape)
    return found


def _nearer(
    a: mi.PreliminaryIntersection3f, b: mi.PreliminaryIntersection3f
) -> mi.PreliminaryIntersection3f:
    return dr.select(a.t < b.t, a, b)
