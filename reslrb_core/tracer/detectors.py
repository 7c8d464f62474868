"""What turns the vertices of light paths into a picture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import drjit as dr
import mitsuba as mi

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
    """Roughly the response's size, and positive wherever it has a derivative. Zero: no connection."""


class Detector(Protocol):
    @property
    def pixels(self) -> Pixels: ...

    def connect(self, vertex: Vertex, si: mi.SurfaceInteraction3f) -> Connection:
        """Differentiable in `si`, which is the vertex's surface. Ignores obstacles."""

    def sees(self, vertex: Vertex, active: mi.Bool) -> mi.Bool:
        """Whether nothing stands in the way of the connection."""

    def channels(self, value: mi.Spectrum, wavelengths: mi.Spectrum) -> list[mi.Float]:
        """A spectrum as the pixels' channels. Linear."""


@dataclass(frozen=True)
class Frame:
    """A picture that lies on a receiver: the hit is the connection. Pixels hold luminous flux."""

    receiver: mi.Shape
    to_pixels: mi.Transform4f
    """World to pixel coordinates. Light is counted if it arrives along +z."""
    pixels: Pixels
    least_depth: int = 1

    def connect(self, vertex: Vertex, si: mi.SurfaceInteraction3f) -> Connection:
        from_front = (self.to_pixels @ vertex.ray.d).z > 0
        lands = is_on(vertex.hit, [self.receiver]) & from_front & (vertex.depth >= self.least_depth)
        position = mi.Point2f((self.to_pixels @ si.p).xy)
        return Connection(position, mi.Spectrum(1), dr.select(lands, 1.0, 0.0))

    def sees(self, vertex: Vertex, active: mi.Bool) -> mi.Bool:
        return active

    def channels(self, value: mi.Spectrum, wavelengths: mi.Spectrum) -> list[mi.Float]:
        return [mi.luminance(value)]
