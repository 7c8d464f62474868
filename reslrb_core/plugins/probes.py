"""A few rays that find what the integrator would miss in a scene, so that it warns only then."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import drjit as dr
import mitsuba as mi

from ..tracer.emitters import SceneEmitters
from ..tracer.sampler import PathSampler

_RAYS = 128**2
_DEPTH = 8

Route = tuple[mi.Shape, ...]
"""The shapes along a straight line, in order."""


def mirrors_in_view(scene: mi.Scene, sensor: mi.Sensor) -> list[mi.Shape]:
    """The shapes whose specular reflection or refraction shows the camera something."""
    sampler = PathSampler(_RAYS, 0)
    ray, active = _camera_rays(sensor, sampler), sampler.lanes()
    first, shows = dr.zeros(mi.ShapePtr, _RAYS), ~active
    for depth in range(1, _DEPTH):
        si, sample = scene.ray_intersect(ray, active), sampler.vertex(dr.opaque(mi.UInt32, depth))
        is_lit = mi.has_flag(si.bsdf().flags(), mi.BSDFFlags.Smooth) | _exists(si.emitter(scene))
        shows |= active & is_lit & _exists(first)
        lobe, weight = si.bsdf().sample(mi.BSDFContext(), si, sample.lobe, sample.direction)
        active &= mi.has_flag(lobe.sampled_type, mi.BSDFFlags.Delta) & (dr.max(weight) > 0)
        turns = active & ~mi.has_flag(lobe.sampled_type, mi.BSDFFlags.Null)
        first = dr.select(turns & ~_exists(first), _outermost(si), first)
        ray = si.spawn_ray(si.to_world(lobe.wo))
        dr.eval(ray, active, first, shows)
    found = set(_numbers(dr.select(shows, first, dr.zeros(mi.ShapePtr))))
    return [shape for number, shape in _shapes_by_number(scene).items() if number in found]


def with_edges(
    scene: mi.Scene, sensor: mi.Sensor, shapes: Sequence[mi.Shape], lamps: Sequence[mi.Emitter]
) -> Iterator[mi.Object]:
    """Those of the moving shapes and lamps that move a silhouette or the edge of a shadow."""
    sampler = PathSampler(_RAYS, 0)
    seen = _routes(scene, _camera_rays(sensor, sampler))
    lit = _routes(scene, SceneEmitters(scene).emit(sampler.emission())[0])
    for shape in shapes:
        # One that no ray met may be too small for them.
        is_missed = not shape.is_emitter() and not any(shape in route for route in seen | lit)
        if is_missed or _has_outline(shape, seen) or _casts_shadow(shape, lit):
            yield shape
    if lamps and any(_casts_shadow(shape, lit) for shape in set().union(*lit)):
        yield from (lamp.get_shape() or lamp for lamp in lamps)


def _has_outline(shape: mi.Shape, routes: set[Route]) -> bool:
    """Whether some lines cross the shape more often than others do, before anything hides it."""
    return len({_visible(route, shape).count(shape) for route in routes}) > 1


def _casts_shadow(shape: mi.Shape, routes: set[Route]) -> bool:
    """Whether it has an outline, and something lies behind it or it throws a caustic."""
    has_behind = any(shape in _visible(route, shape)[: len(route) - 1] for route in routes)
    return (has_behind or _has_lobe(shape, mi.BSDFFlags.Delta)) and _has_outline(shape, routes)


def _visible(route: Route, through: mi.Shape) -> Route:
    for index, shape in enumerate(route):
        if shape is not through and not _has_lobe(shape, mi.BSDFFlags.Transmission):
            return route[: index + 1]
    return route


def _has_lobe(shape: mi.Shape, kind: mi.BSDFFlags) -> bool:
    return shape.bsdf() is not None and mi.has_flag(shape.bsdf().flags(), kind)


def _routes(scene: mi.Scene, ray: mi.Ray3f) -> set[Route]:
    active, met = dr.full(mi.Bool, True, _RAYS), []
    for _ in range(_DEPTH):
        dr.eval(ray, active)
        si = scene.ray_intersect(ray, active)
        ray, active, shape = si.spawn_ray(ray.d), active & si.is_valid(), _outermost(si)
        dr.eval(ray, active, shape)
        met.append(_numbers(shape))
    shapes = _shapes_by_number(scene)
    return {tuple(shapes[n] for n in route if n) for route in set(zip(*met, strict=True))}


def _camera_rays(sensor: mi.Sensor, sampler: PathSampler) -> mi.Ray3f:
    sample = sampler.emission()
    return mi.Ray3f(sensor.sample_ray(0.0, sample.choice, sample.primary, sample.secondary)[0])


def _outermost(si: mi.SurfaceInteraction3f) -> mi.ShapePtr:
    return dr.select(_exists(si.instance), si.instance, si.shape)


def _exists(pointer: mi.ShapePtr | mi.EmitterPtr) -> mi.Bool:
    return dr.reinterpret_array(mi.UInt32, pointer) != 0


def _numbers(shapes: mi.ShapePtr) -> list[int]:
    """Zero for no shape."""
    return list(dr.reinterpret_array(mi.UInt32, shapes).numpy())


def _shapes_by_number(scene: mi.Scene) -> dict[int, mi.Shape]:
    return dict(zip(_numbers(scene.shapes_dr()), scene.shapes(), strict=True))
