"""Losses, each given by its adjoint image: how much light in a pixel costs, per unit of it.

Images and the target are in the picture's own range of 0 to 1.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import drjit as dr
import mitsuba as mi
import numpy as np

from ..scene.values import number
from .canvas import MARGIN, without_margin
from .cosines import Filters

WIDE_BLUR = 3
"""In pixels. A light that blurs more hides the grain of the facets, and the picture's detail."""

_GAMMA = 2.2
_BLACK, _MUCH_BLACK = 1e-4, 0.25
_TOE = 0.004


@dataclass(frozen=True)
class Leeway:
    blur: float = 0
    """The width in pixels of the lights' blur."""
    spare: float = 0
    """The share of the light that may leave the frame."""


class Loss(Protocol):
    """Made from one channel of the target, and a `Leeway`."""

    is_long_range: bool

    def adjoint(self, image: mi.TensorXf) -> mi.TensorXf: ...


class LongRange:
    """The H^-1 distance. Its slope is the way that light has to go, in pixels, however far."""

    is_long_range = True
    _STRAY = 4.0
    # Light that is this much denser than the target's densest would overshoot at a full step.
    _DENSE, _DENSITY_BLUR = 3, 6

    def __init__(self, target: np.ndarray, leeway: Leeway) -> None:
        self._filters = Filters(target.shape)
        self._gains = self._filters.inverse_laplacian()
        self._density_gains = self._filters.blur(self._DENSITY_BLUR) / self._DENSE
        self._peak = number(target.max())
        self._target = mi.TensorXf(target)
        self._stray = mi.TensorXf(self._STRAY * distance_to_light(target))

    def adjoint(self, image: mi.TensorXf) -> mi.TensorXf:
        peak = dr.maximum(self._peak, dr.max(self._filters.apply(self._density_gains, image).array))
        return self._filters.apply(self._gains, image - self._target) / peak + self._stray


class Detail:
    """Squared error in lightness, within the picture's frame. Some light may leave that cheaply.

    It has to where a piece's side walls throw a second image, or where a large light blurs the rim.
    """

    is_long_range = False
    _STRAY, _SPILL = 0.5, 0.02
    _BLURS = ((1, 2), (3, 12), (9, 72))  # sigma in pixels, and weight
    _PIXEL_TOE = 0.05

    def __init__(self, target: np.ndarray, leeway: Leeway) -> None:
        picture = without_margin(target)
        in_frame = np.pad(np.ones_like(picture), MARGIN)
        stray = np.pad(np.maximum(distance_to_light(picture) - leeway.blur / 2, 0), MARGIN, "edge")
        self._stray = mi.TensorXf(self._STRAY * stray)
        self._outside, self._spare = mi.TensorXf(distance_to_light(in_frame)), number(leeway.spare)
        self._in_frame, self._total = mi.TensorXf(in_frame), number(picture.sum())
        self._errors = (
            _Overshooting(target)
            if leeway.blur > WIDE_BLUR
            else _AtSeveralBlurs(target, self._BLURS, self._PIXEL_TOE)
        )

    def adjoint(self, image: mi.TensorXf) -> mi.TensorXf:
        framed = image * self._in_frame
        gain = self._total / dr.maximum(dr.sum(framed.array), 1e-30)
        spill = dr.select(1 - 1 / gain > self._spare, self._STRAY, self._SPILL)
        errors = self._errors.adjoint(framed * gain) * self._in_frame
        return errors + self._stray + self._outside * spill


class Grain(Detail):
    """Once the picture stands, single dark pixels count in full."""

    _BLURS = ((1, 1), (3, 4), (9, 16))
    _PIXEL_TOE = 0.006


class _AtSeveralBlurs:
    """Pixels alone cannot tell light the way out of a dark area that is evenly too bright."""

    def __init__(self, target: np.ndarray, blurs: Sequence[tuple[int, int]], toe: float) -> None:
        self._filters, self._pixelwise = Filters(target.shape), Pixelwise(target, Leeway(), toe)
        self._scales = []
        for sigma, weight in blurs:
            gains = self._filters.blur(sigma)
            wanted = _lightness(self._blurred(gains, mi.TensorXf(target)))
            self._scales.append((gains, wanted, weight))
        dr.eval(self._scales)

    def adjoint(self, image: mi.TensorXf) -> mi.TensorXf:
        total = self._pixelwise.adjoint(image)
        for gains, wanted, weight in self._scales:
            seen = self._blurred(gains, image)
            error = (_lightness(seen) - wanted) * _lightness_slope(seen)
            total += weight * self._filters.apply(gains, error)
        return total

    def _blurred(self, gains: mi.TensorXf, image: mi.TensorXf) -> mi.TensorXf:
        return dr.maximum(self._filters.apply(gains, image), 0) + _TOE


class _Overshooting:
    """Under a large light the least error overshoots the edges, which blurs would only dilute."""

    def __init__(self, target: np.ndarray) -> None:
        self._wanted = _lightness(mi.TensorXf(target) + _TOE)

    def adjoint(self, image: mi.TensorXf) -> mi.TensorXf:
        seen = dr.maximum(image, 0) + _TOE
        return (_lightness(seen) - self._wanted) * _lightness_slope(seen)


class Pixelwise:
    """Squared error in the frame. Its weights come from the target, so noise cannot bias it."""

    is_long_range = False

    def __init__(self, target: np.ndarray, leeway: Leeway, toe: float = 0.02) -> None:
        self._target = mi.TensorXf(target)
        in_frame = mi.TensorXf(np.pad(np.ones_like(without_margin(target)), MARGIN))
        self._weights = dr.square(_lightness_slope(self._target + toe)) * in_frame
        dr.eval(self._weights)

    def adjoint(self, image: mi.TensorXf) -> mi.TensorXf:
        return self._weights * (image - self._target)


def is_line_art(picture: np.ndarray) -> bool:
    """Whether much of it is truly black, as around a logo."""
    return bool(np.mean(picture.max(axis=2) <= _BLACK * picture.max()) > _MUCH_BLACK)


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
