"""A camera that is only a point and a grid of pixels. They hold radiance."""

from __future__ import annotations

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

from ..branching import either
from ..film import Film
from ..path import Vertex
from ..scattering import scattered_towards
from ..scene import Scene, is_on
from .base import Connection, rgb_channels
from .mitsuba_sensor import LEAST_IMPORTANCE


@dataclass(frozen=True)
class PinholeSensor:
    receiver: tuple[mi.Shape, ...]
    eye: mi.Point3f
    to_pixels: mi.Transform4f
    """World to pixel coordinates times z, where z is 0 at the eye and grows along the view."""
    film: Film
    least_depth: int = 1

    def position_of(self, point: mi.Point3f) -> mi.Point2f:
        seen = self.to_pixels @ point
        return dr.select(seen.z > 0, mi.Point2f(seen.xy) / seen.z, -1e9)

    def accepts(self, vertex: Vertex, scene: Scene) -> mi.Bool:
        def is_seen() -> mi.Bool:
            ray = vertex.si.spawn_ray_to(self.eye)
            return ~scene.is_blocked(ray, vertex.arrival.is_coherent, mi.Bool(True))

        arrival, in_view = vertex.arrival, self.film.catches(self.position_of(vertex.si.p))
        counts = is_on(arrival.hit, self.receiver) & (arrival.depth >= self.least_depth)
        return either(counts & in_view, is_seen, mi.Bool(False))

    def connect(self, vertex: Vertex) -> Connection:
        way, depth = self.eye - vertex.si.p, (self.to_pixels @ vertex.si.p).z
        # One over the squared distance, and over the pixel's solid angle.
        weight = dr.norm(way) * dr.abs(dr.det(self.to_pixels.matrix)) / depth**3
        # A pattern's slope is left out: it would hide stray light on the dark parts for good.
        si = mi.SurfaceInteraction3f(vertex.si)
        si.uv = dr.detach(si.uv)
        share = scattered_towards(si, dr.normalize(way), mi.Bool(True))
        importance = weight * dr.sum(dr.abs(share) + LEAST_IMPORTANCE)
        return Connection(self.position_of(vertex.si.p), weight * share, importance)

    def channels(self, value: mi.Spectrum, wavelengths: mi.Spectrum) -> list[mi.Float]:
        return rgb_channels(self.film, value)
