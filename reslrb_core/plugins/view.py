"""A Mitsuba scene as one camera sees it: an RGB image, and its derivatives in both modes."""

from __future__ import annotations

from dataclasses import dataclass

import mitsuba as mi

from ..tracer.emitters import SceneEmitters
from ..tracer.light_tracer import LightTracer
from ..tracer.path import Transport
from ..tracer.reslrb.active import attached_keys
from ..tracer.scene import Scene
from ..tracer.sensors.mitsuba_sensor import MitsubaSensor
from ..tracer.volumes import Passage
from . import contents
from .direct_view import DirectView
from .media import MitsubaMedium


@dataclass(frozen=True)
class Settings:
    max_depth: int
    rr_depth: int
    hide_emitters: bool


class View:
    """Make it where gradients are resumed, if it is to give a derivative."""

    def __init__(
        self, scene: mi.Scene, params: mi.SceneParameters, sensor: mi.Sensor, settings: Settings
    ) -> None:
        media = [MitsubaMedium(each, scene, sensor) for each in contents.media(params, sensor)]
        materials, emitters = contents.materials(params), scene.emitters()
        transport = Transport(
            Scene(scene),
            SceneEmitters(scene, tuple(filter(_has_free_texture, emitters))),
            settings.max_depth,
            settings.rr_depth,
            volumes=tuple(media),
            has_bumps=any(each.class_name() in ("BumpMap", "NormalMap") for each in materials),
        )
        has_holes = any(mi.has_flag(each.flags(), mi.BSDFFlags.Null) for each in materials)
        self.camera = MitsubaSensor(sensor, transport, sees_through=has_holes or bool(media))
        self.tracer = LightTracer(transport, self.camera)

        self._parts: list[LightTracer | DirectView] = []
        if emitters and scene.shapes():
            self._parts.append(self.tracer)
        has_extent = any(not mi.has_flag(each.flags(), mi.EmitterFlags.Delta) for each in emitters)
        if has_extent and settings.max_depth != 0 and not settings.hide_emitters:
            start = tuple(Passage(each.holds_camera, mi.Float(0)) for each in media)
            self._parts.append(DirectView(transport, self.camera, start))

    def blank(self) -> mi.TensorXf:
        return self.camera.film.to_image(self.camera.film.blank())

    def render(self, paths: int, seed: mi.UInt32) -> mi.TensorXf:
        return self._evened(sum((each.render(paths, seed) for each in self._parts), self.blank()))

    def forward(self, paths: int, seed: mi.UInt32) -> mi.TensorXf:
        return self._evened(sum((each.forward(paths, seed) for each in self._parts), self.blank()))

    def backward(self, adjoint: mi.TensorXf, paths: int, seed: mi.UInt32) -> None:
        adjoint = self._evened(adjoint)
        for part in self._parts:
            part.backward(adjoint, paths, seed)

    def _evened(self, image: mi.TensorXf) -> mi.TensorXf:
        """As a path tracer's weights do, make up for the part of a filter beyond the border."""
        return image / self.camera.film.coverage() if self.camera.is_cut else image


def _has_free_texture(emitter: mi.Emitter) -> bool:
    return any(key.endswith("data") for key in attached_keys(mi.traverse(emitter)))
