"""A sensor that lies on a receiver, and counts the light that lands there."""

from __future__ import annotations

from dataclasses import dataclass

import mitsuba as mi

from ..film import Film
from ..path import Vertex
from ..scene import is_on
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

    def position_of(self, point: mi.Point3f) -> mi.Point2f:
        position = mi.Point2f((self.to_pixels @ point).xy)
        if self.unrolling is None:
            return position
        size = mi.Point2f(self.film.width, self.film.height)
        return mi.Point2f(position + mi.Point2f(self.unrolling.eval(position / size)))

    def accepts(self, vertex: Vertex) -> mi.Bool:
        arrival = vertex.arrival
        from_front = (self.to_pixels @ arrival.ray.d).z > 0
        return is_on(arrival.hit, self.receiver) & from_front & (arrival.depth >= self.least_depth)

    def connect(self, vertex: Vertex) -> Connection:
        return Connection(self.position_of(vertex.si.p), mi.Spectrum(1), mi.Float(1))

    def channels(self, value: mi.Spectrum, wavelengths: mi.Spectrum) -> list[mi.Float]:
        return rgb_channels(self.film, value)
