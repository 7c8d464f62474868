"""What a loss is made from, and what it does."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import drjit as dr
import mitsuba as mi
import numpy as np

from ...image.color import to_srgb
from ...plan.halo import painted_over, smoothstep
from ...plan.painting import Painting
from ...plan.raster import Raster
from ..beam_image import Image

# In pixels beyond the frame: where stray light starts to count, and where it counts in full.
_FREE_RIM, _FULL_RIM = 6, 18
_FAR_WEIGHT = 0.3
# Of the picture's mean. The piece's own light counts in full wherever it has more.
_VISIBLE = 0.01
# In pixels: the spots between which ringing sets in. And the detail that hides it, in sRGB.
_LEAST_RINGING, _FULL_RINGING, _HIDING_DETAIL = 2, 5, 0.006
_CALM_WEIGHT = 8


@dataclass(frozen=True)
class Reference:
    """What a stage aims at, on its film. Images are by [row, column, channel], in the units of
    the picture.
    """

    raster: Raster
    wanted: np.ndarray
    """Of the light that moves."""
    start: np.ndarray
    """The same light before it takes the picture's shape."""
    fixed: np.ndarray
    """The piece's light that does not move."""
    other: np.ndarray
    """The light that passes the piece."""
    weights: np.ndarray
    """From 0 to 1: how much each pixel counts."""
    gain: np.ndarray
    """By channel, from the film's units to the picture's."""
    adaptation: float = 0
    """From 0 to 1: how far the exposure follows the light that the frame really gets."""
    emphasis: np.ndarray | float = 1
    """Multiplies each pixel's own error."""

    @classmethod
    def of_picture(cls, picture: np.ndarray, raster: Raster) -> Reference:
        """The picture itself, and nothing around it."""
        wanted = raster.painted(picture) + 1e-9
        return cls(
            raster,
            wanted,
            wanted,
            0 * wanted,
            0 * wanted,
            raster.in_frame(),
            np.ones(picture.shape[2]),
        )

    @classmethod
    def of_shot(
        cls,
        painting: Painting,
        picture: np.ndarray,
        raster: Raster,
        moving: np.ndarray,
        fixed: np.ndarray,
        focus: float = 1,
    ) -> Reference:
        """The picture, painted over the light of the unshaped piece.

        That light must come from the fit's own renderer, or the fit would chase the difference.
        """
        halo, in_frame, placed = painting.halo, raster.in_frame(), raster.painted(picture)
        other = painting.other_light_on(raster, picture.shape[2])
        # Sunlight beside the shadow would hide any rubbish that is put there.
        other = np.minimum(other, (other * (in_frame > 0.99)).max(axis=(0, 1)))
        ground = halo.ground(raster, moving, fixed)
        light = np.maximum(
            np.sum(moving + fixed - ground, axis=(0, 1)), 1e-6 * moving.sum() + 1e-30
        )
        wanted = ground - fixed + painted_over(ground + other, light, placed, in_frame)
        start = moving + painting.gathered**4 * (
            ground - fixed + light * in_frame / in_frame.sum() - moving
        )
        gain = (placed.sum(axis=(0, 1)) + 1e-6) / np.sum(
            (wanted + fixed + other) * in_frame, axis=(0, 1)
        )

        has_light = raster.blurred(ground.mean(axis=2, keepdims=True), 6) * gain.mean()
        y, x = (np.maximum(-c, c - n) for c, n in zip(raster.centres(), raster.frame, strict=True))
        beyond = np.maximum.outer(y, x)[..., None]
        far = _FAR_WEIGHT * smoothstep((beyond - _FREE_RIM) / (_FULL_RIM - _FREE_RIM))
        weights = np.maximum(
            in_frame, np.maximum(far, smoothstep(has_light / _VISIBLE / picture.mean()))
        )
        # Light from beyond the film piles up in its border.
        weights *= beyond < raster.margin - 2 * raster.pixel - painting.blur.width / 2 * (
            beyond > 0
        )
        wanted, start, fixed, other = (gain * each for each in (wanted, start, fixed, other))
        adaptation, spot = painting.gathered**8, painting.blur.width / raster.pixel
        ringing = smoothstep(np.array((spot - _LEAST_RINGING) / (_FULL_RINGING - _LEAST_RINGING)))
        emphasis = 1 + _CALM_WEIGHT * ringing * adaptation * _calm(raster, placed)
        emphasis += (focus - 1) * (1 - adaptation) * in_frame
        return cls(raster, wanted, start, fixed, other, weights, gain, adaptation, emphasis)


def _calm(raster: Raster, picture: np.ndarray) -> np.ndarray:
    """From 0 to 1. Making up for a wide light rings, and the eye sees that in even areas."""
    lightness = to_srgb(picture.mean(axis=2, keepdims=True))
    detail = raster.blurred((lightness - raster.blurred(lightness, 1.5)) ** 2, 1.5)
    return np.asarray(raster.in_frame() / (1 + detail / _HIDING_DETAIL**2))


class Loss(Protocol):
    def __call__(self, image: Image, progress: mi.Float) -> mi.Float:
        """Of the light that moves. Dr.Jit differentiates it.

        `progress` runs from 0 to 1 over the stages that use it.
        """


def total(image: mi.TensorXf) -> mi.Float:
    return dr.sum(image.array)
