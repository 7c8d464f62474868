"""What the optimisers and the loop ask of a set of unknowns."""

from __future__ import annotations

from typing import Protocol, Self

import mitsuba as mi
import numpy as np


class Parameterization(Protocol):
    """Immutable. Each kind also has a pure, differentiable function from `values` to the scene."""

    @property
    def values(self) -> mi.TensorXf: ...

    def at(self, values: mi.TensorXf) -> Self: ...

    def refined(self, level: int) -> Self:
        """As nearly the same as it can be with about level^2 unknowns."""

    def preconditioner(self) -> np.ndarray:
        """For each unknown, about one over the loss's second derivative, up to a common factor."""
