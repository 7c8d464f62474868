"""What the loop asks of an optimiser."""

from __future__ import annotations

from typing import Protocol

import mitsuba as mi

Vector = list[mi.TensorXf]
"""A tensor for each parameterization."""


class Optimizer(Protocol):
    """Made from the parameterizations that it moves. A step evaluates `trial`, and updates."""

    trial: Vector
    best: Vector
    """What the fit leaves if it ends now. Never a point whose loss was not finite."""

    def update(self, loss: float, gradient: Vector, progress: float) -> bool:
        """With those of `trial`. Returns whether that was accepted."""
