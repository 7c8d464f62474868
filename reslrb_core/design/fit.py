"""The loop: trace, compare, take the gradient, step."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .. import ensemble
from ..job.results import Progress, Timer
from ..storage import files
from ..storage.checkpoints import Checkpoints
from .attempt import Attempt
from .critics import Critic
from .descents import Flow
from .goal import Goal, Verdict
from .stages import ColorStage, ShapeStage, Stage

_RANKING_STEPS = 10
# Later stages have grids so fine that a second instance would cost more than its paths.
_MOST_PRUNINGS = 2


class Fit:
    """Instances take turns on the workpieces. Each stage is a phase of their schedule."""

    def __init__(
        self,
        goals: Sequence[Goal],
        new_attempt: Callable[[], Attempt],
        stages: Sequence[Stage],
        instances: int,
        seed: int,
    ) -> None:
        self._goals, self._stages, self._seed = goals, stages, seed
        self._shaping = [stage for stage in stages if isinstance(stage, ShapeStage)]
        # Only a fit that gathers its light can start from somewhere else.
        gathers = bool(self._shaping) and self._shaping[0].descent is Flow
        prunings = min(_MOST_PRUNINGS, len(self._shaping) - 1) if gathers else 0
        efforts = [(stage.steps, stage.paths_across**2) for stage in stages]
        self._phases = ensemble.plan(instances, efforts, prunings)
        self._attempts = [new_attempt() for _ in range(self._phases[0].instances)]
        random = np.random.default_rng(seed)
        for surface in (each for attempt in self._attempts[1:] for each in attempt.surfaces):
            surface.unsettle(random)
        self._exposures: list[float | None] = [None] * len(goals)
        self._critics: list[Critic] = []

    def run(self, checkpoints: Checkpoints) -> Iterator[tuple[Progress, Verdict | None]]:
        """Changes the workpieces a step at a time. Yields how the first goal then looks."""
        costs = np.cumsum([stage.step_cost() for stage in self._stages for _ in range(stage.steps)])
        fractions, done = [0.0, *(costs / costs[-1]).tolist()], 0
        if saved := checkpoints.load([self._phases, [s.signature() for s in self._stages]]):
            done = saved.steps
            self._restore(saved.arrays, done)
        timer = Timer()
        yield Progress("Resuming" if done else "Starting", fractions[done]), None
        for steps in ensemble.train(self, self._phases, _RANKING_STEPS, done):
            fraction, verdicts = fractions[steps], self._attempts[0].verdicts
            checkpoints.offer(steps, fraction, self._snapshot)
            name, score = (
                self._stages[self._phase_of(steps - 1).index].name,
                min(v.score_db for v in verdicts),
            )
            yield Progress(name, fraction, score, timer.seconds_left(fraction)), verdicts[0]

    def best(self) -> Attempt:
        return self._attempts[0]

    def step(self, phase: ensemble.Phase, step: int) -> None:
        count, paths = step + 1 - phase.steps.start, math.isqrt(phase.batch) ** 2
        if count == 1:
            self._enter(self._stages[phase.index])
        # The best goes last, and so stays on the workpieces.
        for attempt in reversed(self._attempts):
            attempt.step(self._critics, paths, [self._seed, step], count, count / len(phase.steps))

    def take_losses(self) -> list[float]:
        losses = [attempt.loss for attempt in self._attempts]
        for attempt in self._attempts:
            attempt.loss = 0
        return losses

    def keep(self, indices: Sequence[int]) -> None:
        self._attempts = [self._attempts[index] for index in dict.fromkeys(indices)]
        self._settle()

    def _settle(self) -> None:
        for attempt in reversed(self._attempts):
            attempt.settle()

    def _enter(self, stage: Stage) -> None:
        goals = list(zip(self._goals, self._exposures, strict=True))
        if isinstance(stage, ColorStage):
            self._exposures = [exposure or goal.exposure(self._seed) for goal, exposure in goals]
        for attempt in self._attempts:
            attempt.enter(stage)
        self._critics = [
            Critic(goal, stage.loss, exposure)
            for goal, exposure in zip(self._goals, self._exposures, strict=True)
        ]

    def _phase_of(self, step: int) -> ensemble.Phase:
        return next(phase for phase in self._phases if step in phase.steps)

    def _snapshot(self) -> dict[str, np.ndarray]:
        return files.flattened(
            attempt.snapshot() | {"loss": np.array(attempt.loss)} for attempt in self._attempts
        )

    def _restore(self, arrays: dict[str, np.ndarray], done: int) -> None:
        phase, saved = self._phase_of(done - 1), files.groups_of(arrays)
        self._attempts = self._attempts[: len(saved)]
        if self._shaping:
            self._enter(self._shaping[: phase.index + 1][-1])
            for attempt, each in zip(self._attempts, saved, strict=True):
                attempt.restore_shapes(each)
        if phase.index >= len(self._shaping):
            self._settle()
            self._enter(self._stages[phase.index])
        for attempt, each in zip(self._attempts, saved, strict=True):
            attempt.restore_the_rest(each)
            attempt.loss = float(each["loss"])
        if done == phase.steps.stop:
            self._settle()
