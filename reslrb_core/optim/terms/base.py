"""What the fit asks of a term of its loss."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import drjit as dr
import mitsuba as mi

from ..beam_image import Image
from ..variables import Vector


@dataclass
class Step:
    point: Vector
    """The unknowns, attached."""
    progress: mi.Float
    seeds: list[mi.UInt32]
    """Two of them: noise that an image shared with its gradient would bias the step."""


@dataclass
class Outcome:
    loss: mi.Float
    dropped: mi.UInt32 | int = 0
    """The paths that were left out because they turned non-finite."""
    light: Image | None = None
    """All that is seen, on the stage's film."""


class Term(Protocol):
    """Made at the start of a stage, and good for the unknowns near that start.

    A step is recorded, so it may read nothing from the device, and only what the term holds.
    """

    paths: int
    """Those that it traces in a step."""

    def backpropagate(self, step: Step) -> Outcome:
        """Adds its gradient to that of the unknowns."""


def backward(loss: mi.Float) -> mi.Float:
    value = dr.detach(loss)
    dr.backward_from(loss)
    return value
