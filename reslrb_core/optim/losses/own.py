"""Somebody's own loss on the picture's frame. Around the frame, the usual one goes on counting."""

from __future__ import annotations

from dataclasses import replace

import drjit as dr
import mitsuba as mi

from ...errors import ReslrbError
from ...plan.raster import Raster
from ..beam_image import Image, on_device
from ..problem import OwnLoss
from .base import Reference
from .lightness import LightnessLoss


class FramedLoss:
    """The function always sees an image of this `shape`, however coarse the stage's film is."""

    def __init__(self, reference: Reference, shape: tuple[int, ...], function: OwnLoss) -> None:
        outside = reference.weights * (1 - reference.raster.in_frame())
        self._usual = LightnessLoss(reference)
        self._around = LightnessLoss(replace(reference, weights=outside))
        film = reference.raster
        along_y, along_x = (
            film.weights_for(Raster(film.frame, 0, film.frame[n] / shape[n]))[n] for n in range(2)
        )
        self._y, self._x = mi.TensorXf(along_y), mi.TensorXf(along_x)
        self._rest, self._function = on_device(reference.fixed + reference.other), function
        self._scale = 0.0

    def __call__(self, image: Image, progress: mi.Float) -> mi.Float:
        pairs = zip(self._usual.exposed(image), self._rest, strict=True)
        bands = [dr.matmul(self._y @ (light + rest), self._x, Bt=True) for light, rest in pairs]
        seen = mi.TensorXf(
            dr.ravel(mi.ArrayXf([b.array for b in bands])), (*bands[0].shape, len(bands))
        )
        loss = _scalar(self._function(seen))
        # As large as the usual loss at first, so that the penalties keep their weight against it.
        self._scale = self._scale or self._usual(image, progress)[0] / (abs(loss[0]) or 1)
        return self._scale * loss + self._around(image, progress)


def check_loss(function: OwnLoss | None, shape: tuple[int, ...]) -> None:
    """Tries it on an even image, so that a fault shows before any long work."""
    image = dr.full(mi.TensorXf, 0.2, shape)
    dr.enable_grad(image)
    if function:
        _scalar(function(image))


def _scalar(loss: object) -> mi.Float:
    array = loss.array if isinstance(loss, mi.TensorXf) else loss
    if not (isinstance(array, mi.Float) and dr.width(array) == 1 and dr.grad_enabled(array)):
        raise ReslrbError(
            "The loss must return one Dr.Jit number that depends on the image, such as "
            "dr.mean(dr.square(image - wanted), axis=None)."
        )
    return array
