"""The loop: instances take the stages' steps, and the best of them go on."""

from __future__ import annotations

import gc
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import drjit as dr
import mitsuba as mi
import numpy as np

from .. import ensemble
from ..image.score import score_db
from ..plan.plan import Plan
from ..plan.raster import Raster
from ..storage import codec
from ..storage.checkpoints import Checkpoints, Warn
from ..storage.saved_fit import SavedInstance, pack_instances, unpack_instances
from .beam_image import Image
from .objective import Objective
from .optimizers import OPTIMIZERS
from .optimizers.base import Optimizer
from .problem import Problem
from .schedule import Stage
from .variables import Variables

# How far the random waves of a start move the light: the first instance's, and the others'.
_FIRST_PIXELS, _OTHER_PIXELS = 0.1, 10
_SHIFT, _FIRMNESS = 0.06, 3
# A stage ends when so many steps gain less than this share of the loss and of an unseen error.
_PATIENCE, _LEAST_GAIN, _UNSEEN_LOSS = 10, 0.004, 1e-3


@dataclass(frozen=True)
class _Descent:
    stage: Stage
    objective: Objective
    optimizer: Optimizer
    losses: list[float]
    """After each step, the least so far."""

    def has_converged(self) -> bool:
        if self.stage.optimizer != "lbfgs" or len(self.losses) <= 2 * _PATIENCE:
            return False
        earlier, last = self.losses[-1 - _PATIENCE], self.losses[-1]
        return earlier - last < _LEAST_GAIN * (abs(last) + _UNSEEN_LOSS)


class Instance:
    """One plan and one start of a fit, and where it has got to."""

    def __init__(self, problem: Problem, variables: Variables) -> None:
        self.problem, self.variables = problem, variables
        self.paths = self.dropped = 0
        self._descent: _Descent | None = None
        self._seen: tuple[Image, float] | None = None

    def step(self, stage: Stage, step: int, progress: float) -> None:
        field = "surfaces" if stage.fits == "shape" else "textures"
        if not self._descent or self._descent.stage is not stage:
            self.leave_stage()
            self._descent = self._enter(stage, field)
        descent = self._descent
        if descent.has_converged():
            return
        result = descent.objective(descent.optimizer.trial, progress, step)
        self.paths, self.dropped = (
            self.paths + descent.objective.paths,
            self.dropped + result.dropped,
        )
        descent.losses.append(min([*descent.losses[-1:], result.loss]))
        if descent.optimizer.update(result.loss, result.gradient, progress):
            self._seen = result.light, stage.pixel
            moved = zip(getattr(self.variables, field), descent.optimizer.best, strict=True)
            self.variables = replace(self.variables, **{field: tuple(v.at(x) for v, x in moved)})

    def seen(self) -> tuple[np.ndarray, Raster] | None:
        """The first picture's latest light, and its film."""
        if self._seen is None:
            return None
        return np.dstack(self._seen[0]), self.problem.paintings[0].film(self._seen[1])

    def error(self) -> float:
        """Its own loss would not do for a ranking, since instances aim at different light."""
        if not (seen := self.seen()):
            return float(np.finfo(float).max)
        light, raster = seen
        picture = self.problem.paintings[0].picture
        wanted = raster.painted(
            picture if light.shape[2] == 3 else picture.max(axis=2, keepdims=True)
        )
        return -score_db(raster.cropped(light), raster.cropped(wanted))

    def leave_stage(self) -> None:
        """Frees its arrays. Recordings refer to themselves, and Dr.Jit pools what is freed."""
        self._descent = None
        gc.collect()
        dr.flush_malloc_cache()

    def saved(self) -> SavedInstance:
        """The unknowns alone. An optimiser soon regains what it had learnt of the loss."""
        surfaces, textures = (
            [np.array(v.values) for v in g] for g in vars(self.variables).values()
        )
        return SavedInstance(codec.parse_json(codec.to_json(self.problem.plan)), surfaces, textures)

    def _enter(self, stage: Stage, field: str) -> _Descent:
        if stage.fits == "color":
            self.variables = self.problem.projected(self.variables)
        refined = tuple(each.refined(stage.level) for each in getattr(self.variables, field))
        self.variables = replace(self.variables, **{field: refined})
        objective = Objective(self.problem, stage, self.variables)
        dr.flush_malloc_cache()
        return _Descent(stage, objective, OPTIMIZERS[stage.optimizer](refined), [])


def new_instances(first: Problem, problem_of: Callable[[Plan], Problem]) -> list[Instance]:
    """They differ in the place of an automatic frame, in how firmly they avoid folds, and in
    their start.
    """
    random, instances = np.random.default_rng(first.bench.job.seed), []
    for index in range(first.bench.job.instances):
        problem, pixels = first, _FIRST_PIXELS
        if index:
            x, y = (_SHIFT * random.uniform(-1, 1, 2)).tolist()
            firmness = _FIRMNESS ** ((-1) ** index * random.uniform(0.5, 1))
            problem = problem_of(Plan(shift=(x, y), firmness=float(firmness)))
            # Only light that is gathered finds its way back from far off.
            pixels = _FIRST_PIXELS + _OTHER_PIXELS * problem.paintings[0].gathered ** 4 * (
                not first.is_refining
            )
        surfaces = tuple(each.disturbed(random, pixels) for each in problem.start.surfaces)
        instances.append(Instance(problem, replace(problem.start, surfaces=surfaces)))
    return instances


def restored_instances(
    arrays: dict[str, np.ndarray], problem_of: Callable[[Plan], Problem]
) -> list[Instance]:
    instances = []
    for saved in unpack_instances(arrays):
        problem = problem_of(codec.from_data(Plan, saved.plan))
        start, surfaces = problem.start, list(problem.start.surfaces)
        for index, amplitudes in enumerate(saved.surfaces):
            surfaces[index] = surfaces[index].at(mi.TensorXf(amplitudes))
            if index in saved.bases:
                surfaces[index] = surfaces[index].raised_on(saved.bases[index])
        textures = (
            v.at(mi.TensorXf(x)) for v, x in zip(start.textures, saved.textures, strict=False)
        )
        variables = Variables(tuple(surfaces), tuple(textures) or start.textures)
        instances.append(Instance(problem, variables))
    return instances


class Fit:
    """Each stage is a phase of the instances' schedule."""

    def __init__(self, instances: list[Instance], stages: Sequence[Stage]) -> None:
        self._instances, self._stages, self.activity = instances, stages, "Starting"
        coarse = sum(stage.pixel > 1 for stage in stages)
        prunings = max(min(coarse, len(stages) - 1), 1)
        count = instances[0].problem.bench.job.instances
        self._phases = ensemble.plan(count, [(stage.steps, 0) for stage in stages], prunings)

    @property
    def best(self) -> Instance:
        return self._instances[0]

    def run(self, checkpoints: Checkpoints, done: float, warn: Warn) -> Iterator[float]:
        """Goes on from the share of the work that is `done`, and yields it after each step."""
        pairs = zip(self._stages, self._phases, strict=True)
        costs = np.cumsum(
            [s.step_cost() * phase.instances for s, phase in pairs for _ in phase.steps]
        )
        fractions = [0.0, *(costs / costs[-1]).tolist()]
        first = int(np.searchsorted(fractions, done - 1e-9))
        if done:
            self.activity = "Resuming"
        yield fractions[first]
        for steps in ensemble.train(self, self._phases, ranking_steps=1, done=first):
            checkpoints.offer(steps, fractions[steps], self._snapshot, warn)
            yield fractions[steps]
        self.best.leave_stage()

    def step(self, phase: ensemble.Phase, step: int) -> None:
        stage = self._stages[phase.index]
        (first, last), self.activity = stage.span, stage.name
        progress = first + (last - first) * (step - phase.steps.start) / len(phase.steps)
        for instance in self._instances:
            instance.step(stage, step, progress)

    def take_losses(self) -> list[float]:
        if len(self._instances) == 1:
            return [0.0]
        errors = (instance.error() for instance in self._instances)
        return [each if math.isfinite(each) else float(np.finfo(float).max) for each in errors]

    def keep(self, indices: Sequence[int]) -> None:
        self._instances = [self._instances[index] for index in dict.fromkeys(indices)]

    def _snapshot(self) -> dict[str, np.ndarray]:
        return pack_instances([each.saved() for each in self._instances])
