"""The squared error in sRGB at equal total light, which is what the score measures."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi
import numpy as np

from ...scene.opaque import number
from ..beam_image import Image, on_device
from .base import Reference, total

# Pixels alone cannot tell light the way out of a dark area that is evenly too bright.
_BLURS = ((1.5, 1), (5, 4), (14, 16))  # sigma in pixels, and weight
_SPILL = 0.005
_TOE = 0.002


class LightnessLoss:
    def __init__(self, reference: Reference) -> None:
        in_frame, weights = reference.raster.in_frame(), reference.weights
        (self._in_frame,), (self._weights,) = on_device(in_frame), on_device(weights)
        (self._emphasis,) = on_device(np.ones_like(in_frame) * reference.emphasis)
        self._weight = number(1 / (in_frame.sum() * reference.wanted.shape[2]))
        self._blurs = [_Blur(reference.raster.shape, *blur) for blur in _BLURS]
        self._amounts = list(
            map(number, np.sum(np.maximum(reference.wanted, 1e-9) * in_frame, axis=(0, 1)))
        )
        self._gains, self._adaptation = (
            list(map(number, reference.gain)),
            number(reference.adaptation),
        )
        rest = reference.fixed + reference.other
        self._rests, self._wanted = on_device(rest * weights), []
        for target in on_device(np.maximum(reference.wanted + rest, 0) * weights):
            self._wanted.append(
                [_lightness(x) for x in (target, *(b(target) for b in self._blurs))]
            )

    def __call__(self, image: Image, progress: mi.Float) -> mi.Float:
        loss = mi.Float(0)
        bands = zip(self.exposed(image), self._rests, self._wanted, strict=True)
        for light, rest, (sharp, *soft) in bands:
            counted = light * self._weights
            seen = counted + rest
            errors = self._emphasis * dr.square(_lightness(seen) - sharp)
            loss += total(errors + _SPILL * (light - counted))
            for blur, wanted in zip(self._blurs, soft, strict=True):
                loss += blur.weight * total(dr.square(_lightness(blur(seen)) - wanted))
        return loss * self._weight

    def exposed(self, image: Image) -> Image:
        """In the picture's units. As far as the frame is all that is lit, the eye adapts to it."""
        exposed = []
        for light, gain, amount in zip(image, self._gains, self._amounts, strict=True):
            lack = amount / dr.maximum(gain * total(light * self._in_frame), 1e-30)
            exposed.append(light * (gain * dr.exp(self._adaptation * dr.log(lack))))
        return exposed


class _Blur:
    """A Gaussian, sampled no more densely than it needs."""

    def __init__(self, shape: tuple[int, ...], sigma: float, weight: float) -> None:
        stride = round(sigma)
        self.weight, self._matrices = weight * stride**2, []
        for count in shape:
            offsets = np.subtract.outer(np.arange(0, count, stride), np.arange(count)) / sigma
            kernel = np.where(np.abs(offsets) < 4, np.exp(-(offsets**2) / 2), 0)
            self._matrices.append(mi.TensorXf(kernel / kernel.sum(axis=1, keepdims=True)))

    def __call__(self, image: mi.TensorXf) -> mi.TensorXf:
        along_y, along_x = self._matrices
        return dr.matmul(along_y @ image, along_x, Bt=True)


def _lightness(light: mi.TensorXf) -> mi.TensorXf:
    """sRGB's curve, with a smooth toe and no ceiling."""
    return (dr.maximum(light, -_TOE / 2) + _TOE) ** (1 / 2.2)
