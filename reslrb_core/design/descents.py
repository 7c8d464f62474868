"""From a gradient to the next unknowns. A surface's steps are in pixels, so none needs tuning."""

from __future__ import annotations

import math
from typing import Protocol

import drjit as dr
import mitsuba as mi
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


class Dye:
    """Adam on each texel, with cosine decay."""

    def __init__(self, texels: Texels, rate: float) -> None:
        self._texels, self._rate = texels, rate
        self._adam = Adam(lr=1, beta_1=0.5, beta_2=0.9, epsilon=1e-15)
        self._adam["values"] = texels.values

    def step(self, progress: float) -> None:
        self._adam.set_learning_rate(self._rate * _decay(progress))
        dr.set_grad(self._adam["values"], self._texels.gradient())
        self._adam.step()
        self._texels.values = dr.clip(dr.detach(self._adam["values"]), DARKEST, 1)
        self._adam["values"] = self._texels.values


def _decay(progress: float) -> float:
    return (1 + math.cos(math.pi * progress)) / 2
