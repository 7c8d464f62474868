"""What the loop asks of an optimiser."""

from __future__ import annotations

from typing import Protocol

import drjit as dr

from ...scene.opaque import number
from ..variables import Vector


class Optimizer(Protocol):
    """Made from the variables that it moves. A step evaluates `trial`, and updates."""

    trial: Vector
    best: Vector
    """What the fit leaves if it ends now. Never a point whose loss was not finite."""

    def update(self, loss: float, gradient: Vector, progress: float) -> bool:
        """With those of `trial`. Returns whether that was accepted."""


def copied(vector: Vector) -> Vector:
    """A recording depends on which of its inputs are the same array, so none may be."""
    copies = [each + number(0) for each in vector]
    dr.eval(copies)
    return copies
