"""From a gradient to the next unknowns. A surface's steps are in pixels, so none needs tuning."""

from __future__ import annotations

import math
from typing import Protocol

import drjit as dr
import mitsuba as mi
import numpy as np
from drjit.opt import Adam

from .surface import Surface
from .texels import DARKEST, Texels


class Descent(Protocol):
    def step(self, progress: float) -> None:
        """`progress` is the share of the stage that is done once this step is."""


class Flow:
    """Moves light a share of the way that the loss asks, with broad modes first."""

    _SHARE = 0.3
    _MOMENTUM = 0.7
    _FIRST_CUTOFF, _LAST_CUTOFF = 12, 72

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._squares = mi.TensorXf(surface.squared_wavenumbers())
        self._compliance = mi.TensorXf(surface.compliance())
        self._velocity = dr.zeros(mi.TensorXf, surface.amplitudes.shape)

    def step(self, progress: float) -> None:
        cutoff = self._FIRST_CUTOFF * (self._LAST_CUTOFF / self._FIRST_CUTOFF) ** progress
        low_pass = dr.exp(self._squares * dr.opaque(mi.Float, -1 / cutoff**2))
        push = self._surface.gradient() * self._compliance * low_pass
        self._velocity = self._MOMENTUM * self._velocity + push
        share = dr.opaque(mi.Float, self._SHARE * min(1, 0.1 + 3 * (1 - progress)))
        self._surface.amplitudes = self._surface.amplitudes - share * self._velocity
        dr.eval(self._velocity, self._surface.amplitudes)


class Polish:
    """Adam, with a step for each mode that falls with its wavenumber, and cosine decay."""

    _RATE = 0.2
    _KNEE = 8
    _WARM_UP = 0.1

    def __init__(self, surface: Surface) -> None:
        self._surface, self._start = surface, surface.amplitudes
        squares = surface.squared_wavenumbers()
        self._reach = mi.TensorXf(self._RATE / (self._KNEE**2 + squares))
        self._adam = Adam(lr=1, beta_2=0.99, epsilon=1e-15)
        self._adam["offset"] = dr.zeros(mi.TensorXf, squares.shape)

    def step(self, progress: float) -> None:
        self._adam.set_learning_rate(min(1, progress / self._WARM_UP) * _decay(progress))
        dr.set_grad(self._adam["offset"], self._surface.gradient())
        self._adam.step()
        self._surface.amplitudes = self._start + self._reach * dr.detach(self._adam["offset"])


class SmoothPolish(Polish):
    """Fine ripples also fade, unless the picture keeps asking for them."""

    _FADING, _AT_WAVENUMBER = 0.015, 300

    def __init__(self, surface: Surface) -> None:
        super().__init__(surface)
        squares = surface.squared_wavenumbers() / self._AT_WAVENUMBER**2
        self._fading = mi.TensorXf(self._FADING * squares)

    def step(self, progress: float) -> None:
        fading = self._fading * dr.opaque(mi.Float, _decay(progress))
        self._start = self._start - fading * self._surface.amplitudes
        dr.eval(self._start)
        super().step(progress)


class Dye:
    """Adam on each texel, with cosine decay.

    Texels also drift towards their neighbours. That clears noise, and is too slow to blur an edge.
    """

    _DRIFT, _MOST_DRIFT = 0.25, 0.25  # of the difference, and of a step

    def __init__(self, texels: Texels, rate: float) -> None:
        self._texels, self._rate = texels, rate
        self._adam = Adam(lr=1, beta_1=0.5, beta_2=0.9, epsilon=1e-15)
        self._adam["values"] = texels.values

    def step(self, progress: float) -> None:
        rate = self._rate * _decay(progress)
        self._adam.set_learning_rate(rate)
        dr.set_grad(self._adam["values"], self._texels.gradient())
        self._adam.step()
        values = np.array(self._adam["values"])
        around = np.pad(values, ((1, 1), (1, 1), (0, 0)), "edge")
        for other in (around[2:, 1:-1], around[:-2, 1:-1], around[1:-1, 2:], around[1:-1, :-2]):
            pull = np.clip(
                self._DRIFT * (other - around[1:-1, 1:-1]) / self._rate,
                -self._MOST_DRIFT,
                self._MOST_DRIFT,
            )
            values += rate * pull / 2
        self._texels.values = mi.TensorXf(np.clip(values, DARKEST, 1))
        self._adam["values"] = self._texels.values


def _decay(progress: float) -> float:
    return (1 + math.cos(math.pi * progress)) / 2
