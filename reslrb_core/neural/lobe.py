"""What a learnt material is sampled by: a cosine and two skewed and tilted GGX lobes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np

from ..storage.learnt import LOBE
from .decoder import dot

_LEAST_COSINE_SHARE = 0.05
_LEAST_LOG_ALPHA, _GREATEST_LOG_ALPHA = -6, 1
_TILT = 0.1  # of a slope, for a unit of its parameter


def initial_lobe() -> np.ndarray:
    """A broad and a narrow one, whatever the texel."""
    matrix = np.zeros(LOBE)
    matrix[[2, 3, 7, 8], -1] = np.log([0.4, 0.4, 0.08, 0.08])
    return matrix


def inputs_of(latent: Sequence[mi.Float], wi: mi.Vector3f) -> list[mi.Float]:
    return [*latent, wi.z, mi.Float(1)]


@dataclass(frozen=True)
class _Slopes:
    """Of half vectors: those of unit roughness, under an affine map."""

    alpha: mi.Vector2f
    shear: mi.Float
    centre: mi.Vector2f

    @classmethod
    def of(cls, params: Sequence[mi.Float]) -> _Slopes:
        logs = dr.clip(mi.Vector2f(params[:2]), _LEAST_LOG_ALPHA, _GREATEST_LOG_ALPHA)
        return cls(dr.exp(logs), params[2], mi.Vector2f(params[3:]) * _TILT)

    def half_vector(self, sample: mi.Point2f) -> mi.Vector3f:
        disk = mi.Vector2f(mi.warp.square_to_uniform_disk_concentric(sample))
        x, y = self.alpha * disk * dr.rsqrt(dr.maximum(1 - dr.squared_norm(disk), 1e-12))
        return dr.normalize(mi.Vector3f(x + self.centre.x, y + self.shear * x + self.centre.y, 1))

    def pdf(self, half: mi.Vector3f) -> mi.Float:
        x, y = mi.Vector2f(half.x, half.y) / half.z - self.centre
        spread = 1 + dr.squared_norm(mi.Vector2f(x, y - self.shear * x) / self.alpha)
        return dr.rcp(dr.pi * dr.prod(self.alpha) * dr.square(spread) * half.z**3)


class Lobe:
    """Of the directions that light may take, for one `wi` direction above the surface."""

    def __init__(self, params: Sequence[mi.Float], wi: mi.Vector3f) -> None:
        weights = dr.exp(dr.clip(mi.Vector2f(params[:2]), -20, 20))
        self._shares = weights * ((1 - _LEAST_COSINE_SHARE) / (1 + dr.sum(weights)))
        self._slopes, self._given = (_Slopes.of(params[2:7]), _Slopes.of(params[7:])), wi

    @classmethod
    def of(cls, matrix: np.ndarray, latent: Sequence[mi.Float], wi: mi.Vector3f) -> Lobe:
        return cls([dot(row, inputs_of(latent, wi)) for row in matrix.tolist()], wi)

    def sample(self, choice: mi.Float, sample: mi.Point2f) -> mi.Vector3f:
        """It may lie below the surface."""
        first, second = (each.half_vector(sample) for each in self._slopes)
        glossy = mi.reflect(self._given, dr.select(choice < self._shares.x, first, second))
        matte = mi.warp.square_to_cosine_hemisphere(sample)
        return dr.select(choice < dr.sum(self._shares), glossy, matte)

    def pdf(self, wo: mi.Vector3f) -> mi.Float:
        """For a direction above the surface."""
        half = dr.normalize(self._given + wo)
        of_half = dr.dot(self._shares, mi.Vector2f([each.pdf(half) for each in self._slopes]))
        matte = (1 - dr.sum(self._shares)) * wo.z * dr.inv_pi
        return of_half / (4 * dr.dot(self._given, half)) + matte
