"""The faces of a mesh that shine."""

from __future__ import annotations

from dataclasses import replace

import drjit as dr
import mitsuba as mi

from ...errors import ReslrbError
from ...job.lights import Glow
from ..materials import to_texture
from ..meshes import to_shape
from ..opaque import color
from .base import Incidence, Surroundings

_LIFT = 2e-4


class GlowEmitter:
    def __init__(self, glow: Glow, around: Surroundings) -> None:
        owner = around.assets.objects[glow.object]
        mesh = around.assets.meshes[owner.name]
        faces = mesh.with_material(glow.material, len(owner.materials))
        placed = replace(faces, normals=None).placed(around.from_job)
        if not placed.mesh().area_vectors().any():
            raise ReslrbError(
                f'"{owner.name}" has no faces for the light "{glow.name}". Remove that light.'
            )
        self._texture = to_texture(glow.texture, around.assets) if glow.texture else None
        self._faces, self._radiance = to_shape(placed), color(glow.radiance)
        self._faces.surface_area()  # builds the table that sampling needs, which a kernel cannot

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
