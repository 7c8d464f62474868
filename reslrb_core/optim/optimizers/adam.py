"""Adam for colours, whose gradients are noisy. Each step is projected into the colours' range."""

from __future__ import annotations

import math
from collections.abc import Sequence

import drjit as dr
import mitsuba as mi

from ...scene.opaque import number
from ..variables import DARKEST, Texture, Vector
from .base import copied

_FIRST_RATE, _LAST_RATE = 0.15, 0.001
_BETA_1, _BETA_2, _EPSILON = 0.5, 0.9, 1e-18
_DRIFT, _MOST_DRIFT = 3.0, 0.125  # of a step: for a unit of difference, and at most
# With more, a chequer of texels would flip at each step.
_STABLE_PULL = 1 / 8


class ProjectedAdam:
    """Dr.Jit's own Adam bakes its step count into each kernel, and so compiles one a step."""

    def __init__(self, textures: Sequence[Texture]) -> None:
        self.trial = self.best = copied([texture.values for texture in textures])
        self._moments = [[dr.opaque(mi.TensorXf, 0, x.shape) for _ in range(2)] for x in self.best]
        self._steps = 0

    def update(self, loss: float, gradient: Vector, progress: float) -> bool:
        if not math.isfinite(loss):
            self.trial = self.best
            return False
        self._steps += 1
        rate = _LAST_RATE + (_FIRST_RATE - _LAST_RATE) * (1 - progress) ** 2
        stride = number(rate * math.sqrt(1 - _BETA_2**self._steps) / (1 - _BETA_1**self._steps))
        self._moments = [
            [dr.lerp(slope, mean, _BETA_1), dr.lerp(dr.square(slope), square, _BETA_2)]
            for slope, (mean, square) in zip(gradient, self._moments, strict=True)
        ]
        stepped = (
            values - stride * mean / (dr.sqrt(square) + _EPSILON)
            for values, (mean, square) in zip(self.trial, self._moments, strict=True)
        )
        self.best = self.trial
        self.trial = [dr.clip(each + _drift(each, rate), DARKEST, 1) for each in stepped]
        dr.eval(self.trial, self._moments)
        return True


def _drift(texels: mi.TensorXf, rate: float) -> mi.TensorXf:
    """Towards the four neighbours. That clears noise, and is too slow to blur an edge."""
    rows, columns, channels = texels.shape
    pull, most = number(min(_DRIFT * rate, _STABLE_PULL)), number(_MOST_DRIFT * rate)
    index, total = dr.arange(mi.Int32, rows * columns * channels), mi.Float(0)
    for stride, count in ((channels, columns), (channels * columns, rows)):
        place = index // stride % count
        for way in (-1, 1):
            neighbour = index + (dr.clip(place + way, 0, count - 1) - place) * stride
            difference = dr.gather(mi.Float, texels.array, neighbour) - texels.array
            total += dr.clip(pull * difference, -most, most)
    return mi.TensorXf(total, texels.shape)
