"""The loop: instances take the stages' steps, and the best of them go on."""

from __future__ import annotations

import gc
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import drjit as dr
import mitsuba as mi
import numpy as np

from .. import ensemble
from ..image.files import resized
from ..storage import files
from ..storage.checkpoints import Checkpoints
from .frame import MARGIN, without_margin
from .objective import Objective
from .optimizers import OPTIMIZERS
from .optimizers.base import Optimizer
from .problem import Parameters, Problem
from .schedule import Stage
from .targets import Evaluation

# How far the random waves of a start move the light: the first instance's, and the others'.
_FIRST_PIXELS, _OTHER_PIXELS = 0.1, 10


class Instance:
    """One start of a fit, and where it has got to."""

    def __init__(self, problem: Problem, parameters: Parameters) -> None:
        self._problem, self.parameters = problem, parameters
        self.loss, self.paths, self.dropped = math.inf, 0, 0
        self.light: list[mi.TensorXf] = []
        """The first target's latest image, by channel."""
        self._current: tuple[Stage, Objective, Optimizer] | None = None

    def step(self, stage: Stage, step: int, progress: float) -> None:
        field = "surfaces" if stage.fits == "shape" else "textures"
        if not self._current or self._current[0] is not stage:
            self.leave_stage()
            self._current = self._enter(stage, field)
        _, objective, optimizer = self._current
        result = objective(optimizer.trial, progress, step)
        self.paths, self.dropped = self.paths + objective.paths, self.dropped + result.dropped
        if optimizer.update(result.loss, result.gradient, progress):
            self.loss, self.light = result.loss, result.light
            moved = zip(getattr(self.parameters, field), optimizer.best, strict=True)
            self.parameters = replace(self.parameters, **{field: tuple(p.at(x) for p, x in moved)})

    def leave_stage(self) -> None:
        """Frees its arrays. Recordings refer to themselves, and Dr.Jit pools what is freed."""
        self._current = None
        gc.collect()
        dr.flush_malloc_cache()

    def _enter(self, stage: Stage, field: str) -> tuple[Stage, Objective, Optimizer]:
        if stage.fits == "color":
            self.parameters = self._problem.projected(self.parameters)
        refined = tuple(each.refined(stage.level) for each in getattr(self.parameters, field))
        self.parameters = replace(self.parameters, **{field: refined})
        objective = Objective(self._problem, stage, self.parameters)
        return stage, objective, OPTIMIZERS[stage.optimizer](refined)


class Fit:
    """Each stage is a phase of the instances' schedule."""

    def __init__(self, problem: Problem, stages: Sequence[Stage], instances: int) -> None:
        self._problem, self._stages = problem, stages
        # Only a fit that gathers its light can start from somewhere else.
        gathers = stages[0].optimizer == "momentum"
        coarse = sum(stage.fits == "shape" and stage.pixel > 1 for stage in stages)
        prunings = min(coarse, len(stages) - 1) if gathers else 0
        self._phases = ensemble.plan(instances, [(stage.steps, 0) for stage in stages], prunings)
        random, start = np.random.default_rng(problem.seed), problem.start
        self._instances = []
        for index in range(self._phases[0].instances):
            pixels = _OTHER_PIXELS if index else _FIRST_PIXELS
            surfaces = tuple(each.disturbed(random, pixels) for each in start.surfaces)
            self._instances.append(Instance(problem, replace(start, surfaces=surfaces)))
        self.activity = "Starting"

    @property
    def best(self) -> Instance:
        return self._instances[0]

    def run(self, checkpoints: Checkpoints) -> Iterator[float]:
        """Yields the share of the work that is done: at the start, and after each step."""
        costs = np.cumsum(
            [
                stage.step_cost() * phase.instances
                for stage, phase in zip(self._stages, self._phases, strict=True)
                for _ in phase.steps
            ]
        )
        fractions, done = [0.0, *(costs / costs[-1]).tolist()], 0
        if saved := checkpoints.load([self._phases, list(self._stages)]):
            done, self.activity = saved.steps, "Resuming"
            self._restore(saved.arrays)
        yield fractions[done]
        for steps in ensemble.train(self, self._phases, ranking_steps=1, done=done):
            checkpoints.offer(steps, fractions[steps], self._snapshot)
            yield fractions[steps]

    def finish(self) -> tuple[Parameters, int, int]:
        """The result within the limits, the paths that were dropped, and all that were traced."""
        self.best.leave_stage()
        return self._problem.projected(self.best.parameters), self.best.dropped, self.best.paths

    def evaluation(self) -> Evaluation | None:
        """Of the first target, from the fit's own latest image."""
        if not self.best.light:
            return None
        light, target = np.dstack(self.best.light), self._problem.targets[0]
        picture = target.wanted(of_shape=light.shape[2] == 1)
        rows, columns = (side + 2 * MARGIN for side in picture.shape[:2])
        return Evaluation.of(without_margin(resized(light, columns, rows)), picture)

    def step(self, phase: ensemble.Phase, step: int) -> None:
        stage = self._stages[phase.index]
        (first, last), self.activity = stage.span, stage.name
        progress = first + (last - first) * (step - phase.steps.start) / len(phase.steps)
        for instance in self._instances:
            instance.step(stage, step, progress)

    def take_losses(self) -> list[float]:
        # One that has found no finite loss still holds its start, and only ranks last.
        return [min(instance.loss, np.finfo(float).max) for instance in self._instances]

    def keep(self, indices: Sequence[int]) -> None:
        self._instances = [self._instances[index] for index in dict.fromkeys(indices)]

    def _snapshot(self) -> dict[str, np.ndarray]:
        """The unknowns alone. An optimiser soon regains what it had learnt of the loss."""
        return files.flattened(
            {
                f"{field}{n}": np.array(each.values)
                for field, group in vars(instance.parameters).items()
                for n, each in enumerate(group)
            }
            for instance in self._instances
        )

    def _restore(self, arrays: dict[str, np.ndarray]) -> None:
        def restored(saved: dict[str, np.ndarray]) -> Instance:
            groups = {
                field: tuple(p.at(mi.TensorXf(saved[f"{field}{n}"])) for n, p in enumerate(group))
                for field, group in vars(self._problem.start).items()
            }
            return Instance(self._problem, Parameters(**groups))

        self._instances = list(map(restored, files.groups_of(arrays)))
