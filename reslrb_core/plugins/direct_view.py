"""Emitters that the camera sees directly. Rays from the camera find them with the least noise."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi

from ..tracer.branching import where
from ..tracer.reslrb.replay import backward_from
from ..tracer.sampler import PathSampler, rounded_count
from ..tracer.sensors.mitsuba_sensor import MitsubaSensor

_MOST_RAYS = 2**24
_BATCH = 2**31  # apart from the light paths' own


class DirectView:
    def __init__(
        self, scene: mi.Scene, camera: MitsubaSensor, rays: int, seed: int | mi.UInt32
    ) -> None:
        self._scene, self._camera = scene, camera
        count = rounded_count(min(rays, _MOST_RAYS))
        self._sampler = PathSampler(count, seed, _BATCH)
        self._share = dr.opaque(mi.Float, camera.film.width * camera.film.height / count)

    def render(self) -> mi.TensorXf:
        film = self._camera.film
        buffer = film.blank()
        with dr.suspend_grad():
            position, values = self._look()
            where(sum(values) != 0, lambda: film.splat(buffer, position, values))
            dr.eval(buffer)
        return film.to_image(buffer)

    def backward(self, adjoint: mi.TensorXf) -> None:
        def backpropagate() -> None:
            with dr.resume_grad():
                position, values = self._look()
                backward_from(self._camera.film.weigh(adjoint.array, position, values))

        dr.eval(adjoint)
        # Inside a branch, gradients are summed as they arise, with no array of one per ray.
        with dr.isolate_grad(), dr.suspend_grad():
            where(self._sampler.emission().choice >= 0, backpropagate)
            dr.eval()

    def _look(self) -> tuple[mi.Point2f, list[mi.Float]]:
        camera, sample = self._camera, self._sampler.emission()
        ray, weight = camera.sensor.sample_ray(0.0, sample.choice, sample.primary, sample.secondary)
        si = self._scene.ray_intersect(ray, mi.RayFlags.All, coherent=True)
        radiance = si.emitter(self._scene).eval(si) * weight * self._share
        position = sample.primary * mi.Point2f(camera.film.width, camera.film.height)
        return position, camera.channels(radiance, ray.wavelengths)
