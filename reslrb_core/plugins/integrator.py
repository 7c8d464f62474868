"""The light tracer as a Mitsuba integrator, of type "reslrb"."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable
from functools import partial

import drjit as dr
import mitsuba as mi

from ..errors import ReslrbError
from ..tracer.reslrb.active import attached_keys
from . import support
from .tangents import fresh_tangents
from .view import Settings, View


class ReslrbIntegrator(mi.AdjointIntegrator):
    def __init__(self, props: mi.Properties) -> None:
        settings = Settings(
            props.get("max_depth", -1), props.get("rr_depth", 5), props.get("hide_emitters", False)
        )
        if settings.max_depth < -1 or settings.rr_depth < 1:
            raise ReslrbError(
                '"max_depth" must be -1 (no limit) or more, and "rr_depth" 1 or more.'
            )
        super().__init__(props)
        self._settings, self._lost = settings, mi.UInt32(0)
        self._examined: set[tuple[object, ...]] = set()
        self._said: set[str] = set()

    @property
    def non_finite_paths(self) -> int:
        """How many paths the latest derivative left out because they turned non-finite."""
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
        sensor, params = _sensor_of(scene, sensor), mi.traverse(scene)
        support.check_scene(params, sensor)
        with dr.suspend_grad():
            self._warn_once(partial(support.missing_light, scene, params, sensor), scene, sensor)
            rgb = View(scene, params, sensor, self._settings).render(*_sampling(sensor, seed, spp))
        if free := [params[key] for key in attached_keys(params)]:
            # With a seed of its own, as in `mi.render`, so that the gradient has no bias.
            job = scene, sensor, mi.sample_tea_32(mi.UInt32(seed), 1)[0], spp
            rgb = dr.custom(
                _Attached, rgb, free, partial(self._forward, *job), partial(self._backward, *job)
            )
        _put(sensor.film(), rgb)
        return sensor.film().develop() if develop else mi.TensorXf(mi.Float(0), ())

    def render_forward(
        self,
        scene: mi.Scene,
        params: object,
        sensor: int | mi.Sensor = 0,
        seed: int | mi.UInt32 = 0,
        spp: int = 0,
    ) -> mi.TensorXf:
        sensor = _sensor_of(scene, sensor)
        change = self._forward(scene, sensor, seed, spp)
        _put(sensor.film(), change, alpha=0)
        return sensor.film().develop()

    def render_backward(
        self,
        scene: mi.Scene,
        params: object,
        grad_in: mi.TensorXf,
        sensor: int | mi.Sensor = 0,
        seed: int | mi.UInt32 = 0,
        spp: int = 0,
    ) -> None:
        sensor = _sensor_of(scene, sensor)
        self._backward(scene, sensor, seed, spp, _undeveloped(sensor.film(), grad_in))

    def to_string(self) -> str:
        depths = f"max_depth = {self._settings.max_depth}, rr_depth = {self._settings.rr_depth}"
        return f"ReslrbIntegrator[{depths}]"

    def _forward(
        self, scene: mi.Scene, sensor: mi.Sensor, seed: int | mi.UInt32, spp: int
    ) -> mi.TensorXf:
        with dr.resume_grad(), fresh_tangents(mi.traverse(scene)):
            view = self._differentiable_view(scene, sensor)
            return view.forward(*_sampling(sensor, seed, spp))

    def _backward(
        self,
        scene: mi.Scene,
        sensor: mi.Sensor,
        seed: int | mi.UInt32,
        spp: int,
        adjoint: mi.TensorXf,
    ) -> None:
        with dr.resume_grad():
            view = self._differentiable_view(scene, sensor)
            view.backward(adjoint, *_sampling(sensor, seed, spp))

    def _differentiable_view(self, scene: mi.Scene, sensor: mi.Sensor) -> View:
        params = mi.traverse(scene)
        support.check_scene(params, sensor)
        find = partial(support.missing_gradients, scene, params, sensor)
        self._warn_once(find, scene, sensor, "gradient", *attached_keys(params))
        view = View(scene, params, sensor, self._settings)
        self._lost = view.tracer.dropped
        return view

    def _warn_once(
        self, find: Callable[[], Iterable[str]], scene: mi.Scene, sensor: mi.Sensor, *case: str
    ) -> None:
        """Finding traces rays and reads them back, which only a fit's first step should pay for."""
        key = id(scene), id(sensor), *(shape.id() for shape in scene.shapes()), *case
        if key in self._examined or dr.flag(dr.JitFlag.FreezingScope):
            return
        for message in find():
            if message not in self._said:
                warnings.warn(message, stacklevel=2)
                self._said.add(message)
        self._examined.add(key)


class _Attached(dr.CustomOp):
    """An image that depends on the `free` parameters."""

    def eval(
        self,
        image: mi.TensorXf,
        free: list[object],
        forward: Callable[[], mi.TensorXf],
        backward: Callable[[mi.TensorXf], None],
    ) -> mi.TensorXf:
        self._forward, self._backward = forward, backward
        return mi.TensorXf(image)

    def forward(self) -> None:
        self.set_grad_out(self._forward())

    def backward(self) -> None:
        self._backward(self.grad_out())


def _sensor_of(scene: mi.Scene, sensor: int | mi.Sensor) -> mi.Sensor:
    return scene.sensors()[sensor] if isinstance(sensor, int) else sensor


def _sampling(sensor: mi.Sensor, seed: int | mi.UInt32, spp: int) -> tuple[int, mi.UInt32]:
    """The number of paths, and the key of their random numbers, drawn from the sensor's sampler."""
    sampler = sensor.sampler().fork()
    paths = (spp or sensor.sampler().sample_count()) * math.prod(sensor.film().size())
    seed = mi.UInt32(seed)
    dr.make_opaque(seed)
    sampler.seed(seed, 1)
    return paths, dr.reinterpret_array(mi.UInt32, sampler.next_1d()) + seed


def _put(film: mi.Film, rgb: mi.TensorXf, alpha: float = 1) -> None:
    """Through the film, so that its pixel format holds and `film.bitmap()` works."""
    height, width, _ = rgb.shape
    alphas = [dr.full(mi.TensorXf, alpha, (height, width, 1))] * (film.prepare([]) - 4)
    channels = dr.concat([rgb, *alphas, dr.ones(mi.TensorXf, (height, width, 1))], axis=2)
    film.put_block(mi.ImageBlock(channels, film.crop_offset(), border=False))


def _undeveloped(film: mi.Film, grad_in: mi.TensorXf) -> mi.TensorXf:
    width, height = film.crop_size()
    rgb = dr.zeros(mi.TensorXf, (height, width, 3))
    with dr.resume_grad():
        dr.enable_grad(rgb)
        with dr.isolate_grad():
            _put(film, rgb)
            dr.backward_from(film.develop() * dr.detach(grad_in))
        return dr.grad(rgb)
