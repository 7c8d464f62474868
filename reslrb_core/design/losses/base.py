"""What a loss is made from, and what it does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import drjit as dr
import mitsuba as mi
import numpy as np

Image = Sequence[mi.TensorXf]
"""By channel, row and column."""


@dataclass(frozen=True)
class Reference:
    """The picture on the film of a stage, with its black margin."""

    bands: np.ndarray
    """By channel, row and column."""
    in_frame: np.ndarray
    """1 within the picture, and 0 in the margin."""
    pixel: float
    """The width of the film's pixels, in those of the picture."""


class Loss(Protocol):
    def __call__(self, image: Image, progress: mi.Float) -> mi.Float:
        """Dr.Jit differentiates it. `progress` runs from 0 to 1 over the stages that use it."""


def total(image: mi.TensorXf) -> mi.Float:
    return dr.sum(image.array)
