"""The squared error in sRGB at equal total light, which is what the score measures."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi
import numpy as np

from ...scene.opaque import number
from .base import Image, Reference, total

# Pixels alone cannot tell light the way out of a dark area that is evenly too bright.
_BLURS = ((1.5, 1), (5, 4), (14, 16))  # sigma in pixels, and weight
_SPILL = 0.005
_TOE = 0.002


class LightnessLoss:
    def __init__(self, reference: Reference) -> None:
        in_frame = reference.in_frame
        self._in_frame = mi.TensorXf(in_frame)
        self._weight = number(1 / (in_frame.sum() * len(reference.bands)))
        self._blurs = [_Blur(in_frame.shape, *blur) for blur in _BLURS]
        self._bands = []
        for band in reference.bands:
            target = mi.TensorXf(band)
            wanted = [_lightness(each) for each in (target, *(b(target) for b in self._blurs))]
            self._bands.append((number(band.sum()), wanted))

    def __call__(self, image: Image, progress: mi.Float) -> mi.Float:
        loss = mi.Float(0)
        for light, (amount, (sharp, *soft)) in zip(image, self._bands, strict=True):
            light = light * (amount / dr.maximum(total(light * self._in_frame), 1e-30))
            seen = light * self._in_frame
            loss += total(dr.square(_lightness(seen) - sharp) + _SPILL * (light - seen))
            for blur, wanted in zip(self._blurs, soft, strict=True):
                loss += blur.weight * total(dr.square(_lightness(blur(seen)) - wanted))
        return loss * self._weight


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
