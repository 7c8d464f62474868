"""Another sensor's view, on a film of its own."""

from __future__ import annotations

from dataclasses import dataclass, replace

import mitsuba as mi

from ..film import Film
from ..path import Vertex
from ..scene import Scene
from .base import Connection, Sensor


@dataclass(frozen=True)
class ResampledSensor:
    """An even light gives its pixels the values that it gives the other's."""

    sensor: Sensor
    film: Film
    margin: int = 0
    """So many of the other's pixels are left off each side."""

    def accepts(self, vertex: Vertex, scene: Scene) -> mi.Bool:
        return self.sensor.accepts(vertex, scene)

    def connect(self, vertex: Vertex) -> Connection:
        found, other = self.sensor.connect(vertex), self.sensor.film
        x = self.film.width / (other.width - 2 * self.margin)
        y = self.film.height / (other.height - 2 * self.margin)
        position = (found.position - self.margin) * mi.Point2f(x, y)
        return replace(found, position=position, response=found.response * (x * y))

    def channels(self, value: mi.Spectrum, wavelengths: mi.Spectrum) -> list[mi.Float]:
        return self.sensor.channels(value, wavelengths)
