"""A point, a sphere or a disc, which may be a spot."""

from __future__ import annotations

import math

import drjit as dr
import mitsuba as mi

from ...geometry.mesh import normalized
from ...job.lights import Lamp
from ..opaque import color, number, vector
from .base import WIDEST_SINE, Incidence, Surroundings, within_cone


class LampEmitter:
    def __init__(self, lamp: Lamp, around: Surroundings) -> None:
        self._position = vector((around.from_job @ (*lamp.position, 1))[:3])
        self._intensity, self._radius = color(lamp.intensity), number(lamp.radius)
        self._disc_radius = number(lamp.radius if lamp.shape == "disc" else 0)
        self._cone = None
        if cone := lamp.cone:
            edge = math.cos(math.radians(cone.angle / 2))
            axis = normalized(around.from_job[:3, :3] @ cone.direction)
            self._cone = vector(axis), number(edge), number(max((1 - edge) * cone.blend, 1e-9))

    def towards(self, point: mi.Point3f, sample: mi.Point2f) -> Incidence:
        offset = point - self._position
        # To a disc's rim: it then subtends the same cone as a sphere at that distance.
        squared = dr.squared_norm(offset) + dr.square(self._disc_radius)
        sine = dr.minimum(self._radius * dr.rsqrt(squared), WIDEST_SINE)
        direction, cosine = within_cone(dr.normalize(offset), sine, sample)
        irradiance = self._intensity / (dr.maximum(squared, dr.square(self._radius)) * cosine)
        if self._cone:
            axis, edge, fade = self._cone
            inside = dr.clip((dr.dot(direction, axis) - edge) / fade, 0, 1)
            irradiance *= dr.square(inside) * (3 - 2 * inside)
        return Incidence(direction, dr.norm(offset) * cosine, irradiance)
