"""The squared error in linear light. Its weights come from the picture, so noise cannot bias it."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi

from ..beam_image import Image, on_device
from .base import Reference, total

_TOE, _GAMMA = 0.02, 2.2


class WeightedLoss:
    """Unlike the other losses, it also asks for the right amount of light."""

    def __init__(self, reference: Reference) -> None:
        share = reference.weights / (reference.weights.sum() * reference.wanted.shape[2])
        slopes = (reference.wanted + _TOE) ** (1 / _GAMMA - 1) / _GAMMA
        self._targets, self._weights = on_device(reference.wanted), on_device(share * slopes**2)

    def __call__(self, image: Image, progress: mi.Float) -> mi.Float:
        bands = zip(image, self._targets, self._weights, strict=True)
        return sum(total(weights * dr.square(light - target)) for light, target, weights in bands)
