"""A rectangle or an ellipse, whose light may be narrowed to a beam."""

from __future__ import annotations

import math

import drjit as dr
import mitsuba as mi
import numpy as np

from ...geometry.mesh import normalized
from ...job.lights import AreaLight
from ..opaque import color, number, vector
from .base import Incidence, Surroundings

_LEAST_HALF_ANGLE = 1e-4


class AreaEmitter:
    def __init__(self, light: AreaLight, around: Surroundings) -> None:
        right, up = (around.from_job[:3, :3] @ side / 2 for side in (light.right, light.up))
        across = np.cross(up, right)
        self._is_round = light.shape == "ellipse"
        self._area = number(np.linalg.norm(across) * (math.pi if self._is_round else 4))
        self._centre = vector((around.from_job @ (*light.centre, 1))[:3])
        self._sides, self._normal = [vector(right), vector(up)], vector(normalized(across))
        self._duals = [vector(dual) for dual in np.linalg.pinv([right, up]).T]
        half = math.radians(light.spread / 2)
        half = min(max(half, _LEAST_HALF_ANGLE), math.pi / 2 - _LEAST_HALF_ANGLE)
        self._tangent = number(math.tan(half))
        self._peak = color(np.array(light.radiance) * math.tan(half) / (math.tan(half) - half))

    def towards(self, point: mi.Point3f, sample: mi.Point2f) -> Incidence:
        depth = dr.dot(point - self._centre, self._normal)
        foot, reach = point - depth * self._normal, depth * self._tangent
        disc = mi.warp.square_to_uniform_disk_concentric(sample)
        place = disc if self._is_round else 2 * sample - 1
        on_light = self._centre + place.x * self._sides[0] + place.y * self._sides[1]
        # Only a disc around the foot can shine on the point. Sample whichever is smaller.
        footprint = dr.pi * dr.square(reach)
        is_narrow = footprint < self._area
        aside = mi.Frame3f(self._normal).to_world(mi.Vector3f(disc.x, disc.y, 0)) * reach
        source = dr.select(is_narrow, foot + aside, on_light)
        share = 1 - dr.select(is_narrow, dr.norm(disc), dr.norm(on_light - foot) / reach)

        local = mi.Vector2f([dr.dot(source - self._centre, dual) for dual in self._duals])
        extent = dr.norm(local) if self._is_round else dr.max(dr.abs(local))
        shines = (depth > 0) & (share > 0) & (~is_narrow | (extent <= 1))
        distance = dr.norm(point - source)
        solid_angle = dr.minimum(footprint, self._area) * depth / distance**3
        irradiance = dr.select(shines, self._peak * share * solid_angle, 0)
        return Incidence((point - source) / distance, distance, irradiance)
