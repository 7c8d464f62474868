"""A sensor that lies on a receiver, and counts the light that lands there."""

from __future__ import annotations

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

from ..film import Film
from ..path import Vertex
from ..scene import Scene, is_on
from .base import Connection, rgb_channels


@dataclass(frozen=True)
class ReceiverSensor:
    """A picture that lies on a receiver: the hit is the connection.

    Pixels hold flux: as luminance if they have one channel, else in colour.
    """

    receiver: tuple[mi.Shape, ...]
    to_pixels: mi.Transform4f
    """World to pixel coordinates. Light is counted if it arrives along +z."""
    film: Film
    least_depth: int = 1
    unrolling: mi.Texture2f | None = None
    """Over the pixels: what to add to a position, so that lengths on a curved receiver hold."""
    shift: mi.Vector3f | None = None
    """Counts the light as if the receiver, and the picture with it, were moved by this much."""

    def position_of(self, point: mi.Point3f) -> mi.Point2f:
        position = mi.Point2f((self.to_pixels @ point).xy)
        if self.unrolling is None:
            return position
        size = mi.Point2f(self.film.width, self.film.height)
        return mi.Point2f(position + mi.Point2f(self.unrolling.eval(position / size)))

    def accepts(self, vertex: Vertex, scene: Scene) -> mi.Bool:
        arrival = vertex.arrival
        from_front = (self.to_pixels @ arrival.ray.d).z > 0
        return is_on(arrival.hit, self.receiver) & from_front & (arrival.depth >= self.least_depth)

    def connect(self, vertex: Vertex) -> Connection:
        point, way, normal = vertex.si.p, vertex.arrival.ray.d, vertex.si.n
        if self.shift is not None:
            point = point + way * dr.dot(self.shift, normal) / dr.dot(way, normal) - self.shift
        return Connection(self.position_of(mi.Point3f(point)), mi.Spectrum(1), mi.Float(1))

    def channels(self, value: mi.Spectrum, wavelengths: mi.Spectrum) -> list[mi.Float]:
        return rgb_channels(self.film, value)
