"""A stage's loss and its gradient, as one recorded step."""

from __future__ import annotations

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np

from ..scene.opaque import number
from .beam_image import Image
from .problem import Problem
from .recording import recorded
from .schedule import Stage
from .terms import terms_of
from .terms.base import Step
from .variables import Variables, Vector


@dataclass(frozen=True)
class Evaluated:
    loss: float
    """Not a number if the gradient is not finite."""
    gradient: Vector
    light: Image
    dropped: int


class Objective:
    """Made for the `variables` at the start of a stage, and good for values near them."""

    def __init__(self, problem: Problem, stage: Stage, variables: Variables) -> None:
        self._terms, self._seed = list(terms_of(problem, stage, variables)), problem.bench.job.seed
        self.paths = sum(term.paths for term in self._terms)
        """In one step."""
        # Nobody can tell which arrays somebody else's function reads.
        is_ours = not (problem.own_loss and stage.loss == "lightness")
        self._evaluate = recorded(self._evaluated, self._terms) if is_ours else self._evaluated

    def __call__(self, point: Vector, progress: float, step: int) -> Evaluated:
        seeds = np.random.default_rng([self._seed, step]).integers(2**32, size=2).tolist()
        seeds = [dr.opaque(mi.UInt32, seed) for seed in seeds]
        figures, gradient, light = self._evaluate(point, number(progress), seeds)
        loss, dropped = figures.numpy().tolist()
        return Evaluated(loss, gradient, light, int(dropped))

    def _evaluated(
        self, point: Vector, progress: mi.Float, seeds: list[mi.UInt32]
    ) -> tuple[mi.Float, Vector, Image]:
        point = [mi.TensorXf(each) for each in point]
        dr.enable_grad(point)
        outcomes = [term.backpropagate(Step(point, progress, seeds)) for term in self._terms]
        loss, gradient = sum(each.loss for each in outcomes), dr.grad(point)
        for each in gradient:
            loss = dr.select(dr.isfinite(dr.sum(each.array)), loss, dr.nan)
        dropped = mi.Float(sum(each.dropped for each in outcomes))
        # In one array, so that a step waits for the device once.
        figures = dr.select(dr.arange(mi.UInt32, 2) == 0, loss, dropped)
        return figures, gradient, outcomes[0].light or []
