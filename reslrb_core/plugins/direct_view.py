"""Emitters that the camera sees directly. Rays from the camera find them with the least noise."""

from __future__ import annotations

from collections.abc import Callable

import drjit as dr
import mitsuba as mi

from ..tracer.batches import Batches
from ..tracer.branching import where
from ..tracer.path import Transport
from ..tracer.reslrb.forward import derivative
from ..tracer.reslrb.replay import backward_from
from ..tracer.sampler import PathSampler
from ..tracer.sensors.mitsuba_sensor import MitsubaSensor
from ..tracer.sightline import look
from ..tracer.volumes import Passages

_MOST_RAYS = 2**24
_SALT = 0x9E3779B9  # apart from the light paths' own numbers

Look = Callable[[], list[mi.Float]]
"""Traces a ray, and returns what it adds to the film."""


class DirectView:
    """Its rays cover the whole film, so that a crop window changes no pixel."""

    def __init__(self, transport: Transport, camera: MitsubaSensor, start: Passages) -> None:
        self._transport, self._camera, self._start = transport, camera, start

    def render(self, rays: int, seed: mi.UInt32) -> mi.TensorXf:
        return self._splatted(lambda look: look(), rays, seed)

    def forward(self, rays: int, seed: mi.UInt32) -> mi.TensorXf:
        def change(look: Look) -> list[mi.Float]:
            with dr.resume_grad():
                return derivative(look())

        return self._splatted(change, rays, seed)

    def backward(self, adjoint: mi.TensorXf, rays: int, seed: mi.UInt32) -> None:
        def backpropagate(position: mi.Point2f, look: Look) -> None:
            with dr.resume_grad():
                backward_from(self._camera.film.weigh(adjoint.array, position, look()))

        dr.eval(adjoint)
        with dr.isolate_grad():
            self._for_each_ray(backpropagate, rays, seed)

    def _splatted(
        self, evaluate: Callable[[Look], list[mi.Float]], rays: int, seed: mi.UInt32
    ) -> mi.TensorXf:
        film = self._camera.film
        buffer = film.blank()

        def splat(position: mi.Point2f, look: Look) -> None:
            values = evaluate(look)
            where(
                dr.any([each != 0 for each in values]), lambda: film.splat(buffer, position, values)
            )

        self._for_each_ray(splat, rays, seed)
        return film.to_image(buffer)

    def _for_each_ray(
        self, visit: Callable[[mi.Point2f, Look], None], rays: int, seed: mi.UInt32
    ) -> None:
        camera, film = self._camera, self._camera.sensor.film()
        border = 0 if camera.is_cut or camera.film.filter is None else camera.film.reach
        size = mi.ScalarPoint2f(film.size()) + 2 * border
        corner = mi.ScalarPoint2f(film.crop_offset()) + border
        batches = Batches(PathSampler, min(rays, _MOST_RAYS), seed ^ _SALT, None)
        share = batches.share * dr.prod(size)

        def trace(sampler: PathSampler) -> mi.Bool:
            position = sampler.emission().primary * size - corner
            counts = camera.film.catches(position) & (camera.admits(position) > 0)
            # Inside a branch, gradients are summed as they arise, with no array of one per ray.
            where(counts, lambda: visit(position, lambda: self._look(sampler, position, share)))
            return ~sampler.lanes()

        with dr.suspend_grad():
            batches.launch(trace, dr.zeros(mi.UInt32))

    def _look(self, sampler: PathSampler, position: mi.Point2f, share: mi.Float) -> list[mi.Float]:
        camera, scene, sample = self._camera, self._transport.scene.static, sampler.emission()
        on_film = position / mi.Point2f(camera.film.width, camera.film.height)
        ray, weight = dr.detach(
            camera.sensor.sample_ray(0.0, sample.choice, on_film, sample.secondary)
        )
        if camera.sees_through:
            uniform = sampler.vertex(mi.UInt32(1)).pivot
            sight = look(
                self._transport, ray, self._start, mi.UInt32(0), uniform, seeks_emitter=True
            )
            si = sight.end.compute_surface_interaction(ray)
            weight = weight * sight.up_to(dr.select(si.is_valid(), si.t, 0))
        else:
            si = scene.ray_intersect(ray, mi.RayFlags.All, coherent=True)
        return camera.channels(si.emitter(scene).eval(si) * weight * share, ray.wavelengths)
