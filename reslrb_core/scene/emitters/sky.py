"""Light from all around: even, or from an environment map."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi
import numpy as np

from ...job.lights import Sky
from ..opaque import color, transform
from .base import Incidence, Surroundings


class SkyEmitter:
    def __init__(self, sky: Sky, around: Surroundings) -> None:
        self._radiance, self._from_job = color(sky.radiance), transform(around.from_job)
        self._map = None
        if sky.texture:
            image = around.assets.images[sky.texture.file]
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
