"""The H^-1 distance. Its slope is the way that light has to go, in pixels, however far that is."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi
import numpy as np

from ...image.score import is_black
from ...scene.opaque import number
from ..beam_image import Image
from ..filters import Filters
from .base import Reference, total

_STRAY = 2.0
# Light that is this much denser than the picture's densest would overshoot at a full step.
_DENSE, _DENSITY_BLUR = 3, 3


class SobolevLoss:
    """The target's contrast grows from none. At full contrast, folds form beside the darks."""

    def __init__(self, reference: Reference) -> None:
        self._filters = Filters(reference.raster.shape)
        self._gains = self._filters.inverse_laplacian()
        self._density_gains = self._filters.blur(_DENSITY_BLUR) / _DENSE
        self._weight = number(reference.raster.pixel**2 / reference.wanted.shape[2])
        wanted, start = (
            (each / each.sum(axis=(0, 1))).transpose(2, 0, 1).astype(np.float32, order="C")
            for each in (np.maximum(reference.wanted, 0), np.maximum(reference.start, 0))
        )
        self._bands = [
            (*map(mi.TensorXf, (band, first, _STRAY * distance_to_light(band))), number(band.max()))
            for band, first in zip(wanted, start, strict=True)
        ]

    def __call__(self, image: Image, progress: mi.Float) -> mi.Float:
        loss = mi.Float(0)
        for light, (target, start, stray, peak) in zip(image, self._bands, strict=True):
            light = light / dr.maximum(dr.detach(total(light)), 1e-30)
            error = light - dr.lerp(target, start, dr.square(1 - progress))
            density = self._filters.apply(self._density_gains, dr.detach(light))
            peak = dr.maximum(peak, dr.max(density.array))
            loss += self._filters.energy(self._gains, error) / (2 * peak)
            loss += progress * total(stray * light)
        return loss * self._weight


def distance_to_light(band: np.ndarray) -> np.ndarray:
    """Pixels to the nearest lit pixel. As a cost, it drains the blacks from any distance."""
    squares = np.where(is_black(band), np.inf, 0).astype(np.float32)
    for _ in range(2):
        places = np.arange(len(squares), dtype=np.float32)[:, None]
        squares = np.array([(squares + (places - place) ** 2).min(axis=0) for place in places]).T
    return np.asarray(np.sqrt(squares))
