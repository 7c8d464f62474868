"""A Mitsuba sensor as one of the tracer's sensors. Pixels hold radiance in linear RGB."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi

from ..branching import either
from ..film import Film, Filter
from ..path import Vertex
from ..scattering import scattered_towards
from ..scene import Scene
from .base import Connection

# A black surface gives no light but has a derivative, so its connections need a chance too.
LEAST_IMPORTANCE = 0.01


class MitsubaSensor:
    def __init__(self, sensor: mi.Sensor) -> None:
        self.sensor = sensor
        rfilter = sensor.film().rfilter()
        filter = None if rfilter.is_box_filter() else Filter(rfilter.radius(), rfilter.eval)
        width, height = sensor.film().crop_size()
        self.film = Film(width, height, 3, filter)

    def accepts(self, vertex: Vertex, scene: Scene) -> mi.Bool:
        def is_seen() -> mi.Bool:
            sample, _ = self.sensor.sample_direction(vertex.si, vertex.sample.aperture)
            in_view = sample.pdf > 0
            ray = vertex.si.spawn_ray_to(sample.p)
            return in_view & ~scene.is_blocked(ray, vertex.arrival.is_coherent, in_view)

        is_matte = mi.has_flag(vertex.si.bsdf().flags(), mi.BSDFFlags.Smooth)
        return either(is_matte, is_seen, mi.Bool(False))

    def connect(self, vertex: Vertex) -> Connection:
        sample, weight = self.sensor.sample_direction(vertex.si, vertex.sample.aperture)
        weight *= self.film.width * self.film.height
        share = scattered_towards(vertex.si, sample.d, mi.Bool(True))
        importance = dr.sum(weight * (dr.abs(share) + LEAST_IMPORTANCE))
        return Connection(sample.uv, weight * share, importance)

    def channels(self, value: mi.Spectrum, wavelengths: mi.Spectrum) -> list[mi.Float]:
        if mi.is_spectral:
            return list(mi.spectrum_to_srgb(value, wavelengths))
        return list(value) * (3 // len(value))
