"""What turns the vertices of light paths into a picture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import mitsuba as mi

from ..branching import either
from ..film import Film
from ..path import Vertex
from ..scene import Scene


@dataclass
class Connection:
    position: mi.Point2f
    """In pixels."""
    response: mi.Spectrum
    """The pixel value that a unit of flux at the vertex makes."""
    importance: mi.Float
    """About the response's size, but positive wherever that has a derivative."""


class Sensor(Protocol):
    @property
    def film(self) -> Film: ...

    def accepts(self, vertex: Vertex, scene: Scene) -> mi.Bool:
        """Whether light from the vertex can reach the pixels."""

    def connect(self, vertex: Vertex) -> Connection:
        """For a vertex that is accepted. Differentiable in its surface."""

    def channels(self, value: mi.Spectrum, wavelengths: mi.Spectrum) -> list[mi.Float]:
        """A spectrum as the pixels' channels. Linear."""


def connection_from(sensor: Sensor, vertex: Vertex, scene: Scene) -> Connection:
    """The vertex's connection, with an importance of zero where there is none."""
    nothing = Connection(mi.Point2f(0), mi.Spectrum(0), mi.Float(0))
    return either(sensor.accepts(vertex, scene), lambda: sensor.connect(vertex), nothing)


def rgb_channels(film: Film, value: mi.Spectrum) -> list[mi.Float]:
    return [mi.luminance(value)] if film.channels == 1 else list(value)
