"""A term that looks at one surface alone, and traces nothing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import mitsuba as mi

from .base import Outcome, Step, backward


@dataclass
class PenaltyTerm:
    index: int
    penalty: Callable[[mi.TensorXf], mi.Float]
    paths: int = 0

    def backpropagate(self, step: Step) -> Outcome:
        return Outcome(backward(self.penalty(step.point[self.index])))
