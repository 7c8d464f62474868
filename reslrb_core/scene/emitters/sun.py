"""A distant light: parallel, or from a disc."""

from __future__ import annotations

import math

import drjit as dr
import mitsuba as mi

from ...geometry.mesh import normalized
from ...job.lights import Sun
from ..opaque import color, number, vector
from .base import WIDEST_SINE, Incidence, Surroundings, within_cone


class SunEmitter:
    def __init__(self, sun: Sun, around: Surroundings) -> None:
        self._axis = vector(normalized(around.from_job[:3, :3] @ sun.direction))
        self._irradiance = color(sun.irradiance)
        sine = min(math.sin(math.radians(sun.angle / 2)), WIDEST_SINE)
        self._sine = number(sine) if sine else None

    def towards(self, point: mi.Point3f, sample: mi.Point2f) -> Incidence:
        if self._sine is None:
            return Incidence(self._axis, mi.Float(dr.inf), self._irradiance)
        direction, cosine = within_cone(self._axis, self._sine, sample)
        return Incidence(direction, mi.Float(dr.inf), self._irradiance / cosine)
