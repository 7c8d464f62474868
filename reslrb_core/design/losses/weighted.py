"""The squared error in linear light. Its weights come from the picture, so noise cannot bias it."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi

from .base import Image, Reference, total

_TOE, _GAMMA = 0.02, 2.2


class WeightedLoss:
    """Unlike the other losses, it also asks for the right amount of light."""

    def __init__(self, reference: Reference) -> None:
        share = reference.in_frame / (reference.in_frame.sum() * len(reference.bands))
        slopes = (reference.bands + _TOE) ** (1 / _GAMMA - 1) / _GAMMA
        self._targets = list(map(mi.TensorXf, reference.bands))
        self._weights = list(map(mi.TensorXf, share * slopes**2))

    def __call__(self, image: Image, progress: mi.Float) -> mi.Float:
        bands = zip(image, self._targets, self._weights, strict=True)
        return sum(total(weights * dr.square(light - target)) for light, target, weights in bands)
