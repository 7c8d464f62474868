"""Losses, each given by its adjoint image: how much light in a pixel costs, per unit of it.

Images and the target are in the picture's own range of 0 to 1.
"""

from __future__ import annotations

from typing import Protocol

import drjit as dr
import mitsuba as mi
import numpy as np

from .cosines import Filters

_GAMMA = 2.2
_BLACK = 1e-4


class Loss(Protocol):
    """Made from one channel of the target, and the width in pixels of the lights' blur."""

    is_long_range: bool

    def adjoint(self, image: mi.TensorXf) -> mi.TensorXf: ...


class LongRange:
    """The H^-1 distance. Its slope is the way that light has to go, in pixels, however far."""

    is_long_range = True
    _STRAY = 4.0
    # Light that is this much denser than the target's densest would overshoot at a full step.
    _DENSE, _DENSITY_BLUR = 3, 6

    def __init__(self, target: np.ndarray, blur: float) -> None:
        self._filters = Filters(target.shape)
        self._gains = self._filters.inverse_laplacian()
        self._density_gains = self._filters.blur(self._DENSITY_BLUR) / self._DENSE
        self._peak = dr.opaque(mi.Float, float(target.max()))
        self._target = mi.TensorXf(target)
        self._stray = mi.TensorXf(self._STRAY * distance_to_light(target))

    def adjoint(self, image: mi.TensorXf) -> mi.TensorXf:
        peak = dr.maximum(self._peak, dr.max(self._filters.apply(self._density_gains, image).array))
        return self._filters.apply(self._gains, image - self._target) / peak + self._stray


class Perceptual:
    """Squared error in lightness, pixel by pixel and again at several blurs.

    Pixels alone cannot tell light which way leads out of a dark area that is evenly too bright.
    """

    is_long_range = False
    _BLURS = ((1, 2), (3, 12), (9, 72))  # sigma in pixels, and weight
    _TOE = 0.004
    _PIXEL_TOE = 0.05
    _STRAY = 0.5

    def __init__(self, target: np.ndarray, blur: float) -> None:
        self._filters = Filters(target.shape)
        self._target = mi.TensorXf(target)
        # Weights from the target keep this term linear in the image, so noise cannot bias it.
        self._weights = dr.square(_lightness_slope(self._target + self._PIXEL_TOE))
        self._stray = mi.TensorXf(self._STRAY * distance_to_light(target))
        self._scales = []
        for sigma, weight in self._BLURS:
            gains = self._filters.blur(sigma)
            self._scales.append((gains, _lightness(self._blurred(gains, self._target)), weight))
        dr.eval(self._weights, self._scales)

    def adjoint(self, image: mi.TensorXf) -> mi.TensorXf:
        total = self._weights * (image - self._target) + self._stray
        for blur, wanted, weight in self._scales:
            seen = self._blurred(blur, image)
            error = (_lightness(seen) - wanted) * _lightness_slope(seen)
            total += weight * self._filters.apply(blur, error)
        return total

    def _blurred(self, blur: mi.TensorXf, image: mi.TensorXf) -> mi.TensorXf:
        return dr.maximum(self._filters.apply(blur, image), 0) + self._TOE


class Pixelwise:
    """Squared error, weighted as lightness would weigh it. Linear, so noise cannot bias it."""

    is_long_range = False
    _TOE = 0.02

    def __init__(self, target: np.ndarray, blur: float) -> None:
        self._target = mi.TensorXf(target)
        self._weights = dr.square(_lightness_slope(self._target + self._TOE))
        # The margin holds no wish: what it sees would darken the picture's border.
        self._weights *= mi.TensorXf(np.sign(target))

    def adjoint(self, image: mi.TensorXf) -> mi.TensorXf:
        return self._weights * (image - self._target)


def distance_to_light(target: np.ndarray) -> np.ndarray:
    """Pixels to the nearest lit pixel. As a cost, it drains the blacks from any distance."""
    squares = np.where(target > _BLACK * target.max(), 0, np.inf).astype(np.float32)
    for _ in range(2):
        places = np.arange(len(squares), dtype=np.float32)[:, None]
        squares = np.array([(squares + (places - place) ** 2).min(axis=0) for place in places]).T
    return np.asarray(np.sqrt(squares))


def _lightness(light: mi.TensorXf) -> mi.TensorXf:
    return light ** (1 / _GAMMA)


def _lightness_slope(light: mi.TensorXf) -> mi.TensorXf:
    return light ** (1 / _GAMMA - 1) / _GAMMA
