"""From a gradient to the next unknowns. A surface's steps are in pixels, so none needs tuning."""

from __future__ import annotations

from typing import Protocol

import drjit as dr
import mitsuba as mi
import numpy as np

from ..adam import Adam, decay
from ..scene.values import number
from .surface import Surface
from .texels import DARKEST, Texels

_WARM_UP = 0.1


class Descent(Protocol):
    memory: list[mi.TensorXf]
    """All that it carries from one step to the next."""

    def step(self, count: int, progress: float) -> None:
        """`count` steps, or a share `progress` of the stage, are done once this one is."""


class Flow:
    """Moves light a share of the way that the loss asks, with broad modes first."""

    _SHARE = 0.3
    _MOMENTUM = 0.7
    _FIRST_CUTOFF, _LAST_CUTOFF = 12, 72

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._squares = mi.TensorXf(surface.squared_wavenumbers())
        self._compliance = mi.TensorXf(surface.compliance())
        self.memory = [dr.zeros(mi.TensorXf, surface.amplitudes.shape)]

    def step(self, count: int, progress: float) -> None:
        cutoff = self._FIRST_CUTOFF * (self._LAST_CUTOFF / self._FIRST_CUTOFF) ** progress
        low_pass = dr.exp(self._squares * number(-1 / cutoff**2))
        push = self._surface.gradient() * self._compliance * low_pass
        (velocity,) = self.memory = [self._MOMENTUM * self.memory[0] + push]
        share = number(self._SHARE * min(1, 0.1 + 3 * (1 - progress)))
        self._surface.amplitudes = self._surface.amplitudes - share * velocity
        dr.eval(velocity, self._surface.amplitudes)


class _ByAdam:
    _ADAM = Adam(beta_2=0.99)

    def __init__(self, unknowns: mi.TensorXf) -> None:
        self.memory = [dr.opaque(mi.TensorXf, 0, unknowns.shape) for _ in range(2)]

    def _change(self, gradient: mi.TensorXf, count: int, rate: float) -> mi.TensorXf:
        mean, square = self.memory
        change, *self.memory = self._ADAM.step(gradient, mean, square, number(count))
        change *= number(-rate)
        dr.eval(change, self.memory)
        return change


class Polish(_ByAdam):
    """With a step for each mode that falls with its wavenumber."""

    _RATE = 0.2
    _KNEE = 8

    def __init__(self, surface: Surface) -> None:
        super().__init__(surface.amplitudes)
        self._surface = surface
        self._reach = mi.TensorXf(self._RATE / (self._KNEE**2 + surface.squared_wavenumbers()))

    def step(self, count: int, progress: float) -> None:
        change = self._change(self._surface.gradient(), count, _rate_at(progress))
        self._surface.amplitudes = self._surface.amplitudes + self._reach * change


class SmoothPolish(Polish):
    """Fine ripples also fade, unless the picture keeps asking for them."""

    _FADING, _AT_WAVENUMBER = 0.015, 300

    def __init__(self, surface: Surface) -> None:
        super().__init__(surface)
        squares = surface.squared_wavenumbers() / self._AT_WAVENUMBER**2
        self._fading = mi.TensorXf(self._FADING * squares)

    def step(self, count: int, progress: float) -> None:
        kept = 1 - self._fading * number(decay(progress))
        self._surface.amplitudes = self._surface.amplitudes * kept
        super().step(count, progress)


class Stipple(_ByAdam):
    """Moves each vertex by itself, so that the specks which single facets throw spread evenly."""

    _ADAM = Adam(beta_1=0.8, beta_2=0.99)
    _PIXELS = 0.15

    def __init__(self, surface: Surface) -> None:
        super().__init__(surface.base)
        self._surface = surface

    def step(self, count: int, progress: float) -> None:
        rate = self._PIXELS * _rate_at(progress)
        change = self._change(self._surface.vertex_gradient(), count, rate)
        self._surface.base = self._surface.base + change * self._surface.rise_for_a_pixel()


class Dye(_ByAdam):
    """Texels also drift towards their neighbours.

    That clears noise, and is too slow to blur an edge.
    """

    _ADAM = Adam(beta_1=0.5, beta_2=0.9)
    _DRIFT, _MOST_DRIFT = 0.25, 0.25  # of the difference, and of a step

    def __init__(self, texels: Texels, rate: float) -> None:
        super().__init__(texels.values)
        self._texels, self._rate = texels, rate

    def step(self, count: int, progress: float) -> None:
        rate = self._rate * decay(progress)
        values = np.array(self._texels.values + self._change(self._texels.gradient(), count, rate))
        around = np.pad(values, ((1, 1), (1, 1), (0, 0)), "edge")
        for other in (around[2:, 1:-1], around[:-2, 1:-1], around[1:-1, 2:], around[1:-1, :-2]):
            pull = np.clip(
                self._DRIFT * (other - around[1:-1, 1:-1]) / self._rate,
                -self._MOST_DRIFT,
                self._MOST_DRIFT,
            )
            values += rate * pull / 2
        self._texels.values = mi.TensorXf(np.clip(values, DARKEST, 1))


def _rate_at(progress: float) -> float:
    return min(1, progress / _WARM_UP) * decay(progress)
