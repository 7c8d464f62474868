"""Where light paths start."""

from __future__ import annotations

from typing import Protocol

import drjit as dr
import mitsuba as mi

from .emitter_rays import Environment, TexturedArea, from_sphere, is_sphere
from .sampler import EmissionSample


class Source(Protocol):
    def emit(self, sample: EmissionSample) -> tuple[mi.Ray3f, mi.Spectrum]:
        """A ray and its flux, whose mean over samples is the source's power."""


class MovingSource(Source, Protocol):
    def towards(
        self, sample: EmissionSample, ray: mi.Ray3f, distance: mi.Float
    ) -> tuple[mi.Point3f, mi.Spectrum]:
        """Where the light at a fixed point of an emitted ray comes from, and its irradiance.

        Both are differentiable in the lamp's pose. The irradiance is across the ray, is right up to
        a constant factor, and is zero where the lamp cannot move.
        """


class SceneEmitters:
    """All the emitters of a Mitsuba scene.

    Paths also leave the black texels of those that are `free`, since these have a gradient.
    """

    def __init__(self, scene: mi.Scene, free: tuple[mi.Emitter, ...] = ()) -> None:
        self.scene = scene
        self._own: list[Environment | TexturedArea] = [
            TexturedArea(each) for each in free if each.class_name() == "AreaLight"
        ]
        self._has_spheres = any(each.is_emitter() and is_sphere(each) for each in scene.shapes())
        sky = scene.environment()
        if sky is not None and sky.class_name() == "EnvironmentMapEmitter":
            self._own.append(Environment(sky, scene.bbox(), is_free=sky in free))

    def emit(self, sample: EmissionSample) -> tuple[mi.Ray3f, mi.Spectrum]:
        first, second = sample.primary, sample.secondary
        # The primary pair is the coherent one, and a point light reads only Mitsuba's second.
        if all(emitter.class_name() == "PointLight" for emitter in self.scene.emitters()):
            first, second = second, first
        emitter, weight, rest = self._choose(sample)
        is_own = [emitter == mi.EmitterPtr(own.emitter) for own in self._own]
        is_mitsubas = ~dr.any(is_own) if is_own else True
        found = emitter.sample_ray(0.0, rest, first, second, is_mitsubas)
        if self._has_spheres:
            ray, shape = found[0], emitter.get_shape()
            is_plain = emitter.flags() == +mi.EmitterFlags.Surface
            mended = from_sphere(shape, sample, ray.wavelengths)
            found = dr.select(is_plain & is_sphere(shape), mended, ray), found[1]
        for own, is_chosen in zip(self._own, is_own, strict=True):
            found = dr.select(is_chosen, own.emit(EmissionSample(rest, first, second)), found)
        return found[0], found[1] * weight

    def towards(
        self, sample: EmissionSample, ray: mi.Ray3f, distance: mi.Float
    ) -> tuple[mi.Point3f, mi.Spectrum]:
        emitter = self._choose(sample)[0]
        has_shape = mi.has_flag(emitter.flags(), mi.EmitterFlags.Surface)
        is_delta = mi.has_flag(emitter.flags(), mi.EmitterFlags.Delta)
        lit = dr.zeros(mi.Interaction3f)
        lit.p, lit.wavelengths = ray(distance), ray.wavelengths

        way, irradiance = emitter.sample_direction(lit, mi.Point2f(0.5), is_delta & ~has_shape)
        # Mitsuba starts the light of a sun elsewhere on the same line.
        origin = lit.p + way.d * (distance + way.dist - dr.detach(way.dist))

        back = mi.Ray3f(ray.o, -ray.d, 0.0, ray.wavelengths)
        hit = self.scene.ray_intersect_preliminary(back, active=has_shape & ~is_delta)
        is_area = has_shape & ~is_delta & hit.is_valid()
        si = hit.compute_surface_interaction(
            back, mi.RayFlags.All | mi.RayFlags.FollowShape, is_area
        )
        radiance = emitter.eval(si, is_area)
        offset, area = lit.p - si.p, dr.norm(dr.cross(si.dp_du, si.dp_dv))
        solid_angle = area * dr.abs_dot(si.n, offset) / dr.norm(offset) ** 3
        return dr.select(is_area, (si.p, radiance * solid_angle), (mi.Point3f(origin), irradiance))

    def _choose(self, sample: EmissionSample) -> tuple[mi.EmitterPtr, mi.Float, mi.Float]:
        """An emitter, one over its probability, and what is left of the uniform number."""
        index, weight, rest = self.scene.sample_emitter(sample.choice)
        return dr.gather(mi.EmitterPtr, self.scene.emitters_dr(), index), weight, rest
