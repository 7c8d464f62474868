"""Another sensor's view, on a film of its own."""

from __future__ import annotations

from dataclasses import replace

import drjit as dr
import mitsuba as mi

from ..film import Film
from ..path import Vertex
from ..scene import Scene
from .base import Connection, Sensor


class ResampledSensor:
    """An even light gives its pixels the values that it gives the other's."""

    def __init__(self, sensor: Sensor, film: Film, margin: float = 0) -> None:
        """A `margin` of the other's pixels is left off each side."""
        self._sensor, self.film, other = sensor, film, sensor.film
        sides = (film.width, other.width), (film.height, other.height)
        self._margin = mi.Float(margin)
        self._scale = mi.Point2f([ours / (theirs - 2 * margin) for ours, theirs in sides])
        dr.make_opaque(self._margin, self._scale)

    def accepts(self, vertex: Vertex, scene: Scene) -> mi.Bool:
        return self._sensor.accepts(vertex, scene)

    def connect(self, vertex: Vertex) -> Connection:
        found = self._sensor.connect(vertex)
        position = (found.position - self._margin) * self._scale
        return replace(found, position=position, response=found.response * dr.prod(self._scale))

    def channels(self, value: mi.Spectrum, wavelengths: mi.Spectrum) -> list[mi.Float]:
        return self._sensor.channels(value, wavelengths)
