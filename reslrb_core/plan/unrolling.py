"""Laying a picture on a curved receiver as a label is laid on a bottle."""

from __future__ import annotations

from collections.abc import Callable

import mitsuba as mi
import numpy as np

from .raster import WIDEST_MARGIN, Raster

_PIXEL, _LEAST_SHIFT = 4, 0.1
# Anything steeper is a step from one surface to another, which the picture jumps.
_STEEPEST = 6


def unrolling(
    frame: tuple[int, int], depth_at: Callable[[np.ndarray], np.ndarray]
) -> mi.Texture2f | None:
    """Over the widest film: how much further from the middle each place lies along the surface.

    None if it is flat. `depth_at` takes places in the picture, and answers in pixels.
    """
    raster = Raster(frame, WIDEST_MARGIN, _PIXEL)
    depth = depth_at(raster.places()).reshape(raster.shape) / _PIXEL
    shifts = _PIXEL * np.dstack([_extra_length(depth.T).T, _extra_length(depth)])
    if np.abs(shifts).max() < _LEAST_SHIFT:
        return None
    return mi.Texture2f(mi.TensorXf(shifts), use_accel=False)


def _extra_length(depth: np.ndarray) -> np.ndarray:
    """Down the columns, from the middle row."""
    slope = np.abs(np.diff(depth, axis=0, prepend=depth[:1]))
    extra = np.cumsum(np.where(slope < _STEEPEST, np.hypot(1, slope) - 1, 0), axis=0)
    return np.asarray(extra - (extra[len(extra) // 2] + extra[(len(extra) - 1) // 2]) / 2)
