"""What turns the vertices of light paths into a picture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import mitsuba as mi

from .branching import either
from .pixels import Pixels
from .walk import Vertex
from .world import is_on


@dataclass
class Connection:
    position: mi.Point2f
    """In pixels."""
    response: mi.Spectrum
    """The pixel value that a unit of flux at the vertex makes."""
    importance: mi.Float
    """About the response's size, but positive wherever that has a derivative."""


class Detector(Protocol):
    @property
    def pixels(self) -> Pixels: ...

    def accepts(self, vertex: Vertex) -> mi.Bool:
        """Whether light from the vertex can reach the pixels."""

    def connect(self, vertex: Vertex) -> Connection:
        """For a vertex that is accepted. Differentiable in its surface."""

    def channels(self, value: mi.Spectrum, wavelengths: mi.Spectrum) -> list[mi.Float]:
        """A spectrum as the pixels' channels. Linear."""


def connection_from(detector: Detector, vertex: Vertex) -> Connection:
    """The vertex's connection, with an importance of zero where there is none."""
    nothing = Connection(mi.Point2f(0), mi.Spectrum(0), mi.Float(0))
    return either(detector.accepts(vertex), lambda: detector.connect(vertex), nothing)


@dataclass(frozen=True)
class Frame:
    """A picture that lies on a receiver: the hit is the connection.

    Pixels hold flux: as luminance if they have one channel, else in colour.
    """

    receiver: tuple[mi.Shape, ...]
    to_pixels: mi.Transform4f
    """World to pixel coordinates. Light is counted if it arrives along +z."""
    pixels: Pixels
    least_depth: int = 1
    unrolling: mi.Texture2f | None = None
    """Over the pixels: what to add to a position, so that lengths on a curved receiver hold."""

    def position_of(self, point: mi.Point3f) -> mi.Point2f:
        position = mi.Point2f((self.to_pixels @ point).xy)
        if self.unrolling is None:
            return position
        size = mi.Point2f(self.pixels.width, self.pixels.height)
        return mi.Point2f(position + mi.Point2f(self.unrolling.eval(position / size)))

    def accepts(self, vertex: Vertex) -> mi.Bool:
        arrival = vertex.arrival
        from_front = (self.to_pixels @ arrival.ray.d).z > 0
        return is_on(arrival.hit, self.receiver) & from_front & (arrival.depth >= self.least_depth)

    def connect(self, vertex: Vertex) -> Connection:
        return Connection(self.position_of(vertex.si.p), mi.Spectrum(1), mi.Float(1))

    def channels(self, value: mi.Spectrum, wavelengths: mi.Spectrum) -> list[mi.Float]:
        return rgb_channels(self.pixels, value)


def rgb_channels(pixels: Pixels, value: mi.Spectrum) -> list[mi.Float]:
    return [mi.luminance(value)] if pixels.channels == 1 else list(value)
