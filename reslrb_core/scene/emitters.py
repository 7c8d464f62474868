"""The job's lights, each able to say what it sends to a point. They shine as Cycles' lights do."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Protocol

import drjit as dr
import mitsuba as mi
import numpy as np

from ..geometry.mesh import normalized
from ..job.lights import AreaLight, Glow, Lamp, Sky, Sun
from .values import color, number, transform, vector

_LEAST_HALF_ANGLE = 1e-4
_LIFT = 2e-4
_WIDEST_SINE = 0.9999


@dataclass
class Incidence:
    direction: mi.Vector3f
    """Of travel."""
    distance: mi.Float
    irradiance: mi.Color3f
    """Square to the direction. Its mean over samples is the light's, with nothing in the way."""

    def __post_init__(self) -> None:
        # A difference of points is a point, and `dr.select` cannot mix it with a vector.
        self.direction = mi.Vector3f(self.direction)


class Emitter(Protocol):
    def towards(self, point: mi.Point3f, sample: mi.Point2f) -> Incidence:
        """The middle of the samples' square stands for the middle of the light."""


class SunEmitter:
    def __init__(self, sun: Sun, from_job: np.ndarray) -> None:
        self._axis = vector(normalized(from_job[:3, :3] @ sun.direction))
        self._irradiance = color(sun.irradiance)
        sine = min(math.sin(math.radians(sun.angle / 2)), _WIDEST_SINE)
        self._sine = number(sine) if sine else None

    def towards(self, point: mi.Point3f, sample: mi.Point2f) -> Incidence:
        if self._sine is None:
            return Incidence(self._axis, mi.Float(dr.inf), self._irradiance)
        direction, cosine = _within_cone(self._axis, self._sine, sample)
        return Incidence(direction, mi.Float(dr.inf), self._irradiance / cosine)


class LampEmitter:
    def __init__(self, lamp: Lamp, from_job: np.ndarray) -> None:
        self._position = vector((from_job @ (*lamp.position, 1))[:3])
        self._intensity, self._radius = color(lamp.intensity), number(lamp.radius)
        self._disc_radius = number(lamp.radius if lamp.shape == "disc" else 0)
        self._cone = None
        if cone := lamp.cone:
            edge = math.cos(math.radians(cone.angle / 2))
            axis = normalized(from_job[:3, :3] @ cone.direction)
            self._cone = vector(axis), number(edge), number(max((1 - edge) * cone.blend, 1e-9))

    def towards(self, point: mi.Point3f, sample: mi.Point2f) -> Incidence:
        offset = point - self._position
        # To a disc's rim: it then subtends the same cone as a sphere at that distance.
        squared = dr.squared_norm(offset) + dr.square(self._disc_radius)
        sine = dr.minimum(self._radius * dr.rsqrt(squared), _WIDEST_SINE)
        direction, cosine = _within_cone(dr.normalize(offset), sine, sample)
        irradiance = self._intensity / (dr.maximum(squared, dr.square(self._radius)) * cosine)
        if self._cone:
            axis, edge, fade = self._cone
            inside = dr.clip((dr.dot(direction, axis) - edge) / fade, 0, 1)
            irradiance *= dr.square(inside) * (3 - 2 * inside)
        return Incidence(direction, dr.norm(offset) * cosine, irradiance)


class AreaEmitter:
    def __init__(self, light: AreaLight, from_job: np.ndarray) -> None:
        right, up = (from_job[:3, :3] @ side / 2 for side in (light.right, light.up))
        across = np.cross(up, right)
        self._is_round = light.shape == "ellipse"
        self._area = number(np.linalg.norm(across) * (math.pi if self._is_round else 4))
        self._centre = vector((from_job @ (*light.centre, 1))[:3])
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


class GlowEmitter:
    def __init__(self, glow: Glow, faces: mi.Mesh, texture: mi.Texture | None) -> None:
        self._faces, self._radiance, self._texture = faces, color(glow.radiance), texture
        faces.surface_area()  # builds the table that sampling needs, which a kernel cannot

    def towards(self, point: mi.Point3f, sample: mi.Point2f) -> Incidence:
        source = self._faces.sample_position(0, sample)
        direction, distance = dr.normalize(point - source.p), dr.norm(point - source.p)
        cosine = dr.abs(dr.dot(direction, source.n))
        irradiance = self._radiance * cosine / (dr.square(distance) * source.pdf)
        if self._texture:
            irradiance *= self._texture.eval(mi.SurfaceInteraction3f(source, mi.Color0f()))
        # Light starts clear of the face that it comes from.
        lift = _LIFT * (1 + dr.max(dr.abs(source.p)) + distance) / dr.maximum(cosine, 0.01)
        return Incidence(direction, distance - lift, dr.select(distance > lift, irradiance, 0))


class SkyEmitter:
    def __init__(self, sky: Sky, from_job: np.ndarray, image: np.ndarray | None) -> None:
        self._radiance, self._from_job, self._map = color(sky.radiance), transform(from_job), None
        if image is not None:
            # Mitsuba's maps have +y at the top and +z in the middle.
            turn = mi.ScalarTransform4f().look_at([0, 0, 0], [1, 0, 0], [0, 0, 1])
            bitmap = mi.Bitmap(np.maximum(image, 1e-12).astype(np.float32))
            self._map = mi.load_dict({"type": "envmap", "bitmap": bitmap, "to_world": turn})

    def towards(self, point: mi.Point3f, sample: mi.Point2f) -> Incidence:
        if self._map is None:
            direction, weight = mi.warp.square_to_uniform_sphere(sample), 4 * dr.pi
        else:
            chosen, weight = self._map.sample_direction(dr.zeros(mi.Interaction3f), sample)
            direction = self._from_job @ -chosen.d
        return Incidence(direction, mi.Float(dr.inf), self._radiance * weight)


def _within_cone(
    axis: mi.Vector3f, sine: mi.Float, sample: mi.Point2f
) -> tuple[mi.Vector3f, mi.Float]:
    """A direction, with a pdf in proportion to its cosine to the axis, and that cosine."""
    aside = sine * mi.warp.square_to_uniform_disk_concentric(sample)
    cosine = dr.sqrt(1 - dr.squared_norm(aside))
    return mi.Frame3f(axis).to_world(mi.Vector3f(aside.x, aside.y, cosine)), cosine
