"""Limited-memory BFGS (Nocedal 1980), for a loss without noise.

Its line search only backtracks, so the pairs are damped (Powell 1978) to keep a least curvature.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import drjit as dr
import mitsuba as mi

from ...scene.opaque import number
from ..recording import recorded
from ..variables import Variable, Vector
from .base import copied

# Each pair is two copies of the unknowns, so a fit with many keeps fewer.
_PAIRS, _FEWER_PAIRS, _MANY_UNKNOWNS = 8, 4, 2**18
# The loss has tiny jumps, where a beam changes its number of points or a path its route.
_TOLERANCE = 0.002
_BACKTRACK, _MOST_TRIES = 0.3, 3
_FIRST_DECREASE = 0.2
# Of the curvature that was expected. Where the loss is straight, each step is 5 times the last.
_LEAST_CURVATURE = 0.2

Pair = tuple[Vector, Vector, mi.Float]
"""A step s, the gradient's change y, and 1 / (s . y), which is zero for a pair that is unused."""


class Lbfgs:
    def __init__(self, variables: Sequence[Variable]) -> None:
        self.trial = self.best = copied([each.values for each in variables])
        self._preconditioner = [mi.TensorXf(each.preconditioner()) for each in variables]
        self._least, self._tries = math.inf, 0
        self._gradient: Vector = []
        self._pairs: list[Pair] = []
        self._scale = number(0)
        self._advance = recorded(self._advanced, self._preconditioner)

    def update(self, loss: float, gradient: Vector, progress: float) -> bool:
        if not loss < self._least + abs(self._least) * _TOLERANCE:
            self._backtrack()
            return False
        if not self._gradient:
            self._gradient, slope = gradient, self._slope(gradient)
            self._forget(_FIRST_DECREASE * abs(loss) / slope if slope > 0 else 0)
        self._step(self.trial, gradient)
        self._least, self._tries = min(loss, self._least), 0
        return True

    def _step(self, point: Vector, gradient: Vector) -> None:
        taken = number(_BACKTRACK ** (self._tries % _MOST_TRIES))
        self.trial, pair, self._scale = self._advance(
            point, gradient, self.best, self._gradient, taken, self._pairs, self._scale
        )
        self.best, self._gradient, self._pairs = point, gradient, [*self._pairs[1:], pair]

    def _backtrack(self) -> None:
        self._tries += 1
        if self._tries % _MOST_TRIES:
            self.trial = _plus(self.best, _BACKTRACK, _plus(self.trial, -1, self.best))
            dr.eval(self.trial)
        elif self._gradient:
            # The line search has failed. Start again from the best point, with a shorter step.
            self._forget(self._scale[0] * _BACKTRACK)
            self._step(self.best, self._gradient)

    def _forget(self, scale: float) -> None:
        def zeros() -> Vector:
            return [dr.opaque(mi.TensorXf, 0, each.shape) for each in self.best]

        is_large = sum(len(each.array) for each in self.best) > _MANY_UNKNOWNS
        count = _FEWER_PAIRS if is_large else _PAIRS
        self._pairs = [(zeros(), zeros(), number(0)) for _ in range(count - 1)]
        self._scale = number(scale)
        self.best, self._gradient = copied(self.best), copied(self._gradient)

    def _advanced(
        self,
        point: Vector,
        gradient: Vector,
        previous: Vector,
        previous_gradient: Vector,
        taken: mi.Float,
        pairs: list[Pair],
        scale: mi.Float,
    ) -> tuple[Vector, Pair, mi.Float]:
        """The two-loop recursion. Returns the next trial, the newest pair and the new scale."""
        s, y = _plus(point, -1, previous), _plus(gradient, -1, previous_gradient)
        dr.eval(s, y)
        y = _damped(s, y, previous_gradient, taken)
        curvature = _dot(s, y)
        is_convex = curvature > 1e-30
        newest = s, y, dr.select(is_convex, dr.rcp(curvature), 0)
        scale = dr.select(is_convex, curvature / _dot(y, self._preconditioned(y)), scale)

        direction, alphas = gradient, []
        for s, y, rho in reversed([*pairs, newest]):
            alphas.append(rho * _dot(s, direction))
            direction = _plus(direction, -alphas[-1], y)
            dr.schedule(direction)
        direction = [scale * each for each in self._preconditioned(direction)]
        for (s, y, rho), alpha in zip([*pairs, newest], reversed(alphas), strict=True):
            dr.schedule(direction)
            direction = _plus(direction, alpha - rho * _dot(y, direction), s)
        return _plus(point, -1, direction), newest, scale

    def _preconditioned(self, vector: Vector) -> Vector:
        return [p * each for p, each in zip(self._preconditioner, vector, strict=True)]

    def _slope(self, gradient: Vector) -> float:
        return float(_dot(gradient, self._preconditioned(gradient))[0])


def _damped(s: Vector, y: Vector, gradient: Vector, taken: mi.Float) -> Vector:
    """`s` is the share `taken` of a full step, which was expected to cancel the `gradient`."""
    descent = -_dot(s, gradient)
    lack = dr.maximum(_LEAST_CURVATURE * taken - _dot(s, y) / descent, 0)
    damped = _plus(y, -dr.select(descent > 0, lack, 0), gradient)
    dr.eval(damped)
    return damped


def _dot(a: Vector, b: Vector) -> mi.Float:
    return sum(dr.sum(x.array * y.array) for x, y in zip(a, b, strict=True))


def _plus(a: Vector, factor: mi.Float | float, b: Vector) -> Vector:
    pairs = zip(a, b, strict=True)
    return [mi.TensorXf(dr.fma(y.array, factor, x.array), x.shape) for x, y in pairs]
