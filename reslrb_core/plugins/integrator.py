"""The light tracer as a Mitsuba integrator, of type "reslrb"."""

from __future__ import annotations

import math
import warnings

import drjit as dr
import mitsuba as mi

from ..errors import ReslrbError
from ..tracer.emitters import SceneEmitters
from ..tracer.light_tracer import LightTracer
from ..tracer.path import Transport
from ..tracer.scene import Scene
from ..tracer.sensors.mitsuba_sensor import MitsubaSensor
from . import support
from .direct_view import DirectView


class ReslrbIntegrator(mi.CppADIntegrator):
    def __init__(self, props: mi.Properties) -> None:
        super().__init__(props)
        self._max_depth = props.get("max_depth", -1)
        self._rr_depth = props.get("rr_depth", 5)
        self._hide_emitters = props.get("hide_emitters", False)
        if self._max_depth < -1 or self._rr_depth < 1:
            raise ReslrbError(
                '"max_depth" must be -1 (no limit) or more, and "rr_depth" 1 or more.'
            )
        self._lost = mi.UInt32(0)

    @property
    def non_finite_paths(self) -> int:
        """How many paths the latest gradient left out because they turned non-finite."""
        return int(self._lost[0])

    def render(
        self,
        scene: mi.Scene,
        sensor: int | mi.Sensor = 0,
        seed: int | mi.UInt32 = 0,
        spp: int = 0,
        develop: bool = True,
        evaluate: bool = True,
    ) -> mi.TensorXf:
        camera, tracer, paths = self._prepare(scene, sensor, spp)
        image = camera.film.to_image(camera.film.blank())
        if scene.emitters():
            image = tracer.render(paths, seed)
        if self._shows_emitters(scene):
            image += DirectView(scene, camera, paths, seed).render()
        return _developed(camera.sensor.film(), image)

    def render_backward(
        self,
        scene: mi.Scene,
        params: object,
        grad_in: mi.TensorXf,
        sensor: int | mi.Sensor = 0,
        seed: int | mi.UInt32 = 0,
        spp: int = 0,
    ) -> None:
        camera, tracer, paths = self._prepare(scene, sensor, spp)
        with dr.resume_grad():
            for message in support.missing_gradients(scene, camera.sensor):
                warnings.warn(message, stacklevel=2)
            adjoint = _undeveloped(camera, grad_in)
            if scene.emitters():
                tracer.backward(adjoint, paths, seed)
                self._lost = tracer.dropped
            if self._shows_emitters(scene):
                DirectView(scene, camera, paths, seed).backward(adjoint)

    def render_forward(self, *_: object, **__: object) -> mi.TensorXf:
        raise ReslrbError('"reslrb" has no forward mode. Use dr.backward, or Mitsuba\'s "ptracer".')

    def to_string(self) -> str:
        return f"ReslrbIntegrator[max_depth = {self._max_depth}, rr_depth = {self._rr_depth}]"

    def _prepare(
        self, scene: mi.Scene, sensor: int | mi.Sensor, spp: int
    ) -> tuple[MitsubaSensor, LightTracer, int]:
        if isinstance(sensor, int):
            sensor = scene.sensors()[sensor]
        support.check_scene(scene, sensor)
        traced = Scene(scene)
        camera = MitsubaSensor(sensor)
        transport = Transport(traced, SceneEmitters(scene), self._max_depth, self._rr_depth)
        paths = (spp or sensor.sampler().sample_count()) * math.prod(sensor.film().size())
        return camera, LightTracer(transport, camera), paths

    def _shows_emitters(self, scene: mi.Scene) -> bool:
        has_extent = (not mi.has_flag(e.flags(), mi.EmitterFlags.Delta) for e in scene.emitters())
        return self._max_depth != 0 and not self._hide_emitters and any(has_extent)


def _developed(film: mi.Film, rgb: mi.TensorXf) -> mi.TensorXf:
    """Through the film, so that its pixel format holds and `film.bitmap()` works."""
    height, width, _ = rgb.shape
    alpha_and_weight = dr.ones(mi.TensorXf, (height, width, film.prepare([]) - 3))
    channels = dr.concat([rgb, alpha_and_weight], axis=2)
    film.put_block(mi.ImageBlock(channels, film.crop_offset(), border=False))
    return film.develop()


def _undeveloped(camera: MitsubaSensor, grad_in: mi.TensorXf) -> mi.TensorXf:
    rgb = camera.film.to_image(camera.film.blank())
    dr.enable_grad(rgb)
    with dr.isolate_grad():
        dr.backward_from(_developed(camera.sensor.film(), rgb) * dr.detach(grad_in))
    return dr.grad(rgb)
