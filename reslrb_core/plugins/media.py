"""Mitsuba's homogeneous media, as volumes for the tracer."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi


class MitsubaMedium:
    """As in Mitsuba, a path is in one medium: that on its side of the last boundary it met."""

    def __init__(self, medium: mi.Medium, scene: mi.Scene, sensor: mi.Sensor) -> None:
        self._medium, self._scene = medium, scene
        self._eye = dr.detach(mi.Point3f(sensor.world_transform().translation()))
        self.holds_camera = mi.Bool(sensor.get_medium() is medium)

    def coefficient(self, wavelengths: mi.Spectrum) -> mi.Spectrum:
        anywhere = dr.zeros(mi.MediumInteraction3f)
        anywhere.wavelengths = wavelengths
        return mi.Spectrum(self._medium.get_majorant(anywhere))

    def holds(self, emitted: mi.Ray3f) -> mi.Bool:
        """Scenes seldom name a lamp's medium. The first boundary towards the camera tells it."""

        def advance(ray: mi.Ray3f, _: mi.Bool, held: mi.Bool) -> tuple[mi.Ray3f, mi.Bool, mi.Bool]:
            hit = self._scene.ray_intersect_preliminary(ray)
            si = hit.compute_surface_interaction(ray)
            held = self.holds_after(hit, dr.dot(ray.d, si.n) > 0, held)
            goes_on = hit.is_valid() & ~si.is_medium_transition()
            return si.spawn_ray_to(self._eye), goes_on, held

        ray = mi.Ray3f(emitted.o, dr.normalize(self._eye - emitted.o), 0.0, emitted.wavelengths)
        ray.maxt = dr.norm(self._eye - emitted.o)
        start = dr.copy((ray, ray.maxt > 0, self.holds_camera))
        return dr.while_loop(start, lambda _, goes_on, __: goes_on, advance, mode="symbolic")[2]

    def holds_after(
        self, hit: mi.PreliminaryIntersection3f, goes_inward: mi.Bool, held: mi.Bool
    ) -> mi.Bool:
        shape = hit.shape
        entered = dr.select(goes_inward, shape.interior_medium(), shape.exterior_medium())
        is_boundary = hit.is_valid() & shape.is_medium_transition()
        return dr.select(is_boundary, entered == mi.MediumPtr(self._medium), held)
