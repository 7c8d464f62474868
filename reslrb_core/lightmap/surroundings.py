"""The light that reaches a piece from the matte surfaces around it, as one more emitter."""

from __future__ import annotations

from dataclasses import dataclass, replace

import drjit as dr
import mitsuba as mi

from ..scene.boxes import Box
from ..scene.emitters.base import Incidence
from ..scene.portals import Portal, ways_into
from ..tracer.branching import either
from ..tracer.scattering import scattered_towards
from ..tracer.scene import is_on
from .scene import BakeScene

# Stretches a sample until its low digits serve as another.
_SCRAMBLE = 127


@dataclass(frozen=True, eq=False)
class Surroundings:
    """What those surfaces reflect of the light that falls straight on them."""

    scene: BakeScene

    def towards(self, point: mi.Point3f, sample: mi.Point2f) -> Incidence:
        direction = mi.warp.square_to_uniform_sphere(sample)
        ray = mi.Ray3f(point, -direction)
        hit = self.scene.scene.intersect(ray, mi.Bool(False), mi.Bool(True))
        on_light = sample * _SCRAMBLE - dr.floor(sample * _SCRAMBLE)
        radiance = either(
            is_on(hit, self.scene.matte),
            lambda: self._reflected(self.scene.scene.mesh_surface(hit, ray), on_light),
            mi.Color3f(0),
        )
        # Nothing is in its way, so its path may start here.
        return Incidence(direction, mi.Float(0), 4 * dr.pi * radiance)

    def portals(self, box: Box) -> list[Portal]:
        """All six faces, each as likely as it is large."""
        return [replace(face, power=face.area()) for face in ways_into(self, box)]

    def _reflected(self, si: mi.SurfaceInteraction3f, sample: mi.Point2f) -> mi.Color3f:
        total = mi.Color3f(0)
        for emitter in self.scene.emitters.values():
            light = emitter.towards(si.p, sample)
            ray = si.spawn_ray(-light.direction)
            ray.maxt = dr.minimum(light.distance - dr.norm(ray.o - si.p), dr.largest(mi.Float))
            radiance = light.irradiance * scattered_towards(si, -light.direction, True)
            shines = dr.sum(radiance) > 0
            is_seen = shines & ~self.scene.scene.is_blocked(ray, mi.Bool(False), shines)
            total += dr.select(is_seen, radiance, 0)
        return total
