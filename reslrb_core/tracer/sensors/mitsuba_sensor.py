"""A Mitsuba camera as one of the tracer's sensors. Pixels hold radiance in linear RGB."""

from __future__ import annotations

import math
from dataclasses import replace

import drjit as dr
import mitsuba as mi

from .. import volumes
from ..branching import either
from ..film import Film, Filter
from ..path import Transport, Vertex
from ..scene import Scene
from ..sightline import look
from .base import Connection

# A black surface gives no light but has a derivative, so its connections need a chance too.
LEAST_IMPORTANCE = 0.01


class MitsubaSensor:
    """It projects by itself, since Mitsuba connects to no point beyond the border of the view.

    Where it `sees_through`, a connection crosses masks, thin panes and the transport's volumes.
    """

    def __init__(self, sensor: mi.Sensor, transport: Transport, sees_through: bool = False) -> None:
        self.sensor, self._transport, self.sees_through = sensor, transport, sees_through
        film, rfilter = sensor.film(), sensor.film().rfilter()
        filter = None if rfilter.is_box_filter() else Filter(rfilter.radius(), rfilter.eval)
        self.is_cut = filter is not None and not film.sample_border()
        """Whether the filter takes no light from beyond the border."""
        reach = 1 if self.is_cut else max(1, math.ceil(rfilter.radius() - 0.5))
        width, height = film.crop_size()
        self.film = Film(width, height, 3, filter, reach)

        with dr.suspend_grad():
            params = mi.traverse(sensor)
            self._to_world = dr.detach(dr.copy(sensor.world_transform()))
            self._corner = self._slope_at(mi.Point2f(0))
            self._pixel = (self._slope_at(mi.Point2f(1)) - self._corner) / [width, height]
            self._lens = None
            if "aperture_radius" in params:
                self._lens = mi.Vector2f(params["aperture_radius"], params["focus_distance"])
            dr.make_opaque(self._corner, self._pixel, self._lens)

    def accepts(self, vertex: Vertex, scene: Scene) -> mi.Bool:
        position, way = self._project(vertex)
        in_view = self.film.catches(position)
        in_view &= (way.z >= self.sensor.near_clip()) & (way.z <= self.sensor.far_clip())
        is_candidate = in_view & mi.has_flag(vertex.si.bsdf().flags(), mi.BSDFFlags.Smooth)
        if self.sees_through:
            return is_candidate

        def is_seen() -> mi.Bool:
            ray = self._ray_back(vertex, way)
            return ~scene.is_blocked(ray, vertex.arrival.is_coherent, mi.Bool(True))

        return either(is_candidate, is_seen, mi.Bool(False))

    def connect(self, vertex: Vertex) -> Connection:
        position, way = self._project(vertex)
        # One over the squared distance, and over the pixel's solid angle.
        weight = dr.norm(way) / (way.z**3 * dr.abs(dr.prod(self._pixel)))
        direction = self._to_world @ -dr.normalize(way)
        share = self._transport.scattered_towards(vertex.si, direction, mi.Bool(True))
        response = weight * share * self.admits(position)
        found = Connection(position, response, weight * dr.sum(dr.abs(share) + LEAST_IMPORTANCE))
        return self._dimmed(found, vertex, way) if self.sees_through else found

    def admits(self, position: mi.Point2f) -> mi.Float:
        """One where the film takes light. The derivative of its edge is spread over a pixel."""
        if not self.is_cut:
            return mi.Float(1)
        inset = dr.minimum(position, mi.Point2f(self.film.width, self.film.height) - position)
        step = dr.select(dr.all(inset >= 0), mi.Float(1), 0)
        return dr.replace_grad(step, dr.prod(dr.clip(inset + 0.5, 0, 1)))

    def channels(self, value: mi.Spectrum, wavelengths: mi.Spectrum) -> list[mi.Float]:
        if mi.is_spectral:
            return list(mi.spectrum_to_srgb(value, wavelengths))
        return list(value) * (3 // len(value))

    def _slope_at(self, sample: mi.Point2f) -> mi.Vector2f:
        ray, _ = self.sensor.sample_ray(0.0, 0.5, sample, mi.Point2f(0.5))
        way = self._to_world.inverse() @ ray.d
        return mi.Vector2f(way.xy / way.z)

    def _project(self, vertex: Vertex) -> tuple[mi.Point2f, mi.Vector3f]:
        """The position in pixels, and the way from the lens in the camera's coordinates."""
        way, shift = mi.Vector3f(self._to_world.inverse() @ vertex.si.p), mi.Vector2f(0)
        if self._lens is not None:
            radius, focus = self._lens
            on_lens = mi.warp.square_to_uniform_disk_concentric(vertex.sample.aperture) * radius
            way, shift = way - mi.Vector3f(*on_lens, 0), mi.Vector2f(on_lens / focus)
        return mi.Point2f((way.xy / way.z + shift - self._corner) / self._pixel), way

    def _ray_back(self, vertex: Vertex, way: mi.Vector3f) -> mi.Ray3f:
        """From the vertex to the near plane."""
        si = vertex.si
        return si.spawn_ray_to(si.p - self._to_world @ way * (1 - self.sensor.near_clip() / way.z))

    def _dimmed(self, connection: Connection, vertex: Vertex, way: mi.Vector3f) -> Connection:
        ray, arrival = self._ray_back(vertex, way), vertex.arrival
        goes_inward = dr.dot(ray.d, vertex.si.n) < 0
        start = volumes.turned(self._transport.volumes, arrival.passages, arrival.hit, goes_inward)
        # The pivot's number is free: no connection depends on a pivot at its own vertex.
        sight = look(self._transport, ray, start, arrival.depth, vertex.sample.pivot)
        is_seen, passed = ~sight.end.is_valid(), sight.up_to(ray.maxt)
        importance = connection.importance * (dr.max(passed) + LEAST_IMPORTANCE)
        return replace(
            connection,
            response=dr.select(is_seen, connection.response * passed, 0),
            importance=dr.select(is_seen, importance, 0),
        )
