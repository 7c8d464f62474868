"""Light that met no glass or mirror first, gathered from the receiver's side.

Light paths would seldom find a small receiver by way of a large floor, so these run backwards.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import drjit as dr
import mitsuba as mi
import numpy as np

from ..scene.emitters import Emitter
from ..scene.opaque import number, transform
from ..tracer.branching import either
from ..tracer.film import Film
from ..tracer.path import Step, Transport, Vertex, walk
from ..tracer.sampler import EmissionSample, PathSampler
from ..tracer.scattering import scattered_towards
from ..tracer.scene import Scene, is_on
from .windows import View

MAX_DEPTH, ROULETTE_DEPTH = 16, 4
_GRAZING = 0.02

Estimate = Callable[[mi.SurfaceInteraction3f, PathSampler], mi.Color3f]


@dataclass(frozen=True)
class Texels:
    """Points of the receiver, as a view of it alone sees them."""

    receiver: mi.Scene
    view: View
    size: int

    def total(self, estimate: Estimate, samples_across: int, seed: int) -> np.ndarray:
        """The integral of `estimate` over the surface in each texel, by [row, column, channel]."""
        sampler = PathSampler((self.size * samples_across) ** 2, seed)
        position = sampler.emission().primary * self.size
        from_pixels = transform(np.linalg.inv(self.view.to_pixels(self.size)))
        origin = from_pixels @ mi.Point3f(position.x, position.y, 0)
        ray = mi.Ray3f(origin, from_pixels @ mi.Vector3f(0, 0, 1))
        si = self.receiver.ray_intersect(ray, mi.RayFlags.All, coherent=True)
        facing = -dr.dot(si.n, ray.d)
        si.n = dr.mulsign(si.n, facing)
        si.sh_frame = mi.Frame3f(dr.mulsign(si.sh_frame.n, dr.dot(si.sh_frame.n, si.n)))

        value = either(si.is_valid(), partial(estimate, si, sampler), mi.Color3f(0))
        area = number(self.view.area()) / dr.maximum(dr.abs(facing), _GRAZING)
        value *= area / number(dr.width(position))
        film = Film(self.size, self.size, channels=3)
        buffer = film.blank()
        film.splat(buffer, position, list(dr.select(dr.isfinite(value), value, 0)))
        return np.array(film.to_image(buffer))


def surface(si: mi.SurfaceInteraction3f, sampler: PathSampler) -> mi.Color3f:
    """Integrates to the area."""
    return mi.Color3f(1)


def direct(
    scene: Scene, emitter: Emitter, si: mi.SurfaceInteraction3f, sampler: PathSampler
) -> mi.Color3f:
    direction, irradiance = _unblocked(scene, emitter, si, sampler.emission().secondary)
    is_above = dr.dot(si.n, direction) > 0
    return irradiance * dr.select(is_above, dr.maximum(dr.dot(si.sh_frame.n, direction), 0), 0)


def bounced(
    scene: Scene,
    matte: Sequence[mi.Shape],
    emitter: Emitter,
    si: mi.SurfaceInteraction3f,
    sampler: PathSampler,
) -> mi.Color3f:
    def visit(total: mi.Color3f, vertex: Vertex, step: Step) -> mi.Color3f:
        def lit() -> mi.Color3f:
            direction, irradiance = _unblocked(scene, emitter, vertex.si, vertex.sample.aperture)
            return vertex.flux * irradiance * scattered_towards(vertex.si, direction, True)

        return total + either(is_on(vertex.arrival.hit, matte), lit, mi.Color3f(0))

    transport = Transport(scene, _Hemisphere(si), MAX_DEPTH, ROULETTE_DEPTH)
    return walk(transport, sampler, visit, mi.Color3f(0))


@dataclass(frozen=True)
class _Hemisphere:
    si: mi.SurfaceInteraction3f

    def emit(self, sample: EmissionSample) -> tuple[mi.Ray3f, mi.Spectrum]:
        direction = self.si.to_world(mi.warp.square_to_cosine_hemisphere(sample.secondary))
        weight = dr.select(dr.dot(direction, self.si.n) > 0, dr.pi, 0)
        return self.si.spawn_ray(direction), mi.Spectrum(weight)


def _unblocked(
    scene: Scene, emitter: Emitter, si: mi.SurfaceInteraction3f, sample: mi.Point2f
) -> tuple[mi.Vector3f, mi.Color3f]:
    """The direction to the light, and what of it gets here. Glass blocks it, as all else does."""
    light = emitter.towards(si.p, sample)
    ray = si.spawn_ray(-light.direction)
    ray.maxt = dr.minimum(light.distance - dr.norm(ray.o - si.p), dr.largest(mi.Float))
    shines = dr.sum(light.irradiance) > 0
    is_seen = shines & ~scene.is_blocked(ray, mi.Bool(False), shines)
    return -light.direction, dr.select(is_seen, light.irradiance, 0)
