"""Gradient descent with momentum, for a loss whose slope says how far the light has to move."""

from __future__ import annotations

import math
from collections.abc import Sequence

import drjit as dr
import mitsuba as mi

from ...pieces.surface import Surface
from ...scene.opaque import number
from ..recording import recorded
from ..variables import Vector
from .base import copied

_RATE, _MOMENTUM = 0.3, 0.7
# Broad modes move first. These are the wavenumbers of the low-pass filter.
_FIRST_CUTOFF, _LAST_CUTOFF = 12, 60


class Momentum:
    def __init__(self, surfaces: Sequence[Surface]) -> None:
        self.trial = self.best = copied([surface.values for surface in surfaces])
        self._rate, self._velocity = _RATE, self._at_rest()
        self._modes = [(mi.TensorXf(s.compliance()), mi.TensorXf(s.squares())) for s in surfaces]
        self._advance = recorded(self._advanced, self._modes)

    def update(self, loss: float, gradient: Vector, progress: float) -> bool:
        if not math.isfinite(loss):
            self.trial, self._rate, self._velocity = self.best, self._rate / 2, self._at_rest()
            return False
        cutoff = _FIRST_CUTOFF * (_LAST_CUTOFF / _FIRST_CUTOFF) ** progress
        rate = self._rate * min(1, 0.1 + 3 * (1 - progress))
        self.best = self.trial
        self.trial, self._velocity = self._advance(
            self.trial, self._velocity, gradient, number(rate), number(cutoff**-2)
        )
        return True

    def _advanced(
        self, point: Vector, velocity: Vector, gradient: Vector, rate: mi.Float, blur: mi.Float
    ) -> tuple[Vector, Vector]:
        velocity = [
            _MOMENTUM * v + g * compliance * dr.exp(-dr.minimum(squares * blur, 30))
            for v, g, (compliance, squares) in zip(velocity, gradient, self._modes, strict=True)
        ]
        return [x - rate * v for x, v in zip(point, velocity, strict=True)], velocity

    def _at_rest(self) -> Vector:
        return [dr.opaque(mi.TensorXf, 0, each.shape) for each in self.best]
