"""The picture in the piece's own light: it takes the light around it, which dims softly.

With B the unshaped light, D the dimming and T the picture, a fit aims at B (1 - D) + c T, where c
keeps the total. One number, the halo's size, leads from the piece as it was modelled, through a
picture that lies lightly on its caustic, to a slab that gathers all its light.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .raster import Raster

EVERYTHING = 32.0
"""The size of a halo that takes all the light."""

# The sigma of the smallest halo in pixels, and what a pixel of the picture's strokes adds to it.
_LEAST_SIGMA, _SIGMA_A_STROKE = 11, 0.5
# Shares of the deepest dimming, between which the light is let go.
_UNNEEDED, _NEEDED = 0.015, 0.1
# In pixels: how far from the picture's light the piece's own pattern is ironed out, and how widely.
_IRONED_WITHIN, _IRONED_OVER = 14, 20


@dataclass(frozen=True)
class Halo:
    """Its images lie on `raster`, by [row, column, 1]."""

    raster: Raster
    size: float
    dimming: np.ndarray
    """The share of the movable light that the picture takes."""
    need: np.ndarray
    """From 0 to 1: whether the light there may move."""
    ironing: np.ndarray
    """From 0 to 1: how far the picture wins over the pattern of the light that stays."""

    @classmethod
    def around(cls, picture: np.ndarray, raster: Raster, size: float, floor: float = 0) -> Halo:
        """At least the share `floor` of the light stays everywhere."""
        # By lightness, so that a photograph's shadows count as picture, and a logo's ground not.
        support = np.sqrt(picture.mean(axis=2, keepdims=True) / max(picture.max(), 1e-30))
        support = np.maximum(support - 0.05, 0)
        placed = raster.painted(support) + 1e-30
        sigma = (_LEAST_SIGMA + _SIGMA_A_STROKE * _stroke_width(support[..., 0])) * (1 + size)
        near = raster.blurred(placed, sigma)
        dimming = 1 - np.exp(-size * near / near.max())
        if size >= EVERYTHING:
            dimming = np.ones_like(dimming)
        need = smoothstep((dimming / max(dimming.max(), 1e-30) - _UNNEEDED) / (_NEEDED - _UNNEEDED))
        close = raster.blurred(placed, _IRONED_WITHIN)
        ironing = (1 - np.exp(-4 * close / close.max())) * min(2 * size, 1) * need
        return cls(raster, size, dimming * need * (1 - floor), need, ironing)

    def ground(self, raster: Raster, movable: np.ndarray, fixed: np.ndarray) -> np.ndarray:
        """The piece's light that stays, beside the picture and under it."""
        dimming, ironing = (
            self.raster.resampled(each, raster) for each in (self.dimming, self.ironing)
        )
        ground = fixed + movable * (1 - dimming)
        weights = ironing + 1e-6
        coarse = [raster.resampled(each, self.raster) for each in (ground * weights, weights)]
        light, weight = (self.raster.resampled(each, raster, _IRONED_OVER) for each in coarse)
        return np.asarray(ground + ironing * (light / weight - ground))


def painted_over(
    ground: np.ndarray, light: np.ndarray, picture: np.ndarray, in_frame: np.ndarray
) -> np.ndarray:
    """The picture's part of so much `light` by channel, on a `ground` that it does not pay for.

    A picture that is nowhere black needs only what it has above that ground.
    """
    level = np.sum(ground * in_frame, axis=(0, 1))
    darkest = (
        np.percentile(picture[in_frame[..., 0] > 0.99], 2, axis=0) if in_frame.max() > 0.99 else 0
    )
    matched = picture.sum(axis=(0, 1)) / in_frame.sum() * level / (light + level + 1e-30)
    # A trace of light, so that a channel that is all black still has a place for it.
    above = np.maximum(picture - np.minimum(darkest, matched) * in_frame, 0) + 1e-9 * in_frame
    return np.asarray(above * light / above.sum(axis=(0, 1)))


def smoothstep(x: np.ndarray) -> np.ndarray:
    x = np.clip(x, 0, 1)
    return np.asarray(x * x * (3 - 2 * x))


def _stroke_width(support: np.ndarray) -> float:
    """Twice the area over the perimeter, in pixels."""
    padded = np.pad(support, 1)
    perimeter = np.hypot(np.diff(padded, axis=0)[:, 1:], np.diff(padded, axis=1)[1:]).sum()
    return float(2 * support.sum() / max(perimeter, 1e-30))
