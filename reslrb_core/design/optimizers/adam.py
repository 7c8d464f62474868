"""Adam for colours, whose gradients are noisy. Each step is projected into the colours' range."""

from __future__ import annotations

import math
from collections.abc import Sequence

import drjit as dr
import mitsuba as mi
from drjit.opt import Adam

from ...scene.opaque import number
from ..parameters.texture import DARKEST, TintTexture
from .base import Vector, copied

_FIRST_RATE, _LAST_RATE = 0.15, 0.001
_DRIFT, _MOST_DRIFT = 3.0, 0.125  # of a step: for a unit of difference, and at most
# With more, a chequer of texels would flip at each step.
_STABLE_PULL = 1 / 8


class ProjectedAdam:
    def __init__(self, textures: Sequence[TintTexture]) -> None:
        self.trial = self.best = copied([texture.values for texture in textures])
        self._adam = Adam(_FIRST_RATE, beta_1=0.5, beta_2=0.9, epsilon=1e-18)

    def update(self, loss: float, gradient: Vector, progress: float) -> bool:
        if not math.isfinite(loss):
            self.trial = self.best
            return False
        rate = _LAST_RATE + (_FIRST_RATE - _LAST_RATE) * (1 - progress) ** 2
        # An array of its own, since Dr.Jit's Adam changes it in place.
        self._adam.set_learning_rate(number(rate))
        for key, (values, slope) in enumerate(zip(self.trial, gradient, strict=True)):
            self._adam[str(key)] = values
            dr.set_grad(self._adam[str(key)], slope)
        self._adam.step()
        stepped = (dr.detach(values) for values in self._adam.values())
        self.best = self.trial
        self.trial = [dr.clip(each + _drift(each, rate), DARKEST, 1) for each in stepped]
        dr.eval(self.trial)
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
