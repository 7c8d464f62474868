"""The loop: trace, compare, take the gradient, step."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

import numpy as np

from ..job.results import Progress
from .critics import Critic
from .descents import Descent, Dye
from .goal import Goal, Verdict
from .stages import ColorStage, Stage
from .surface import Sculpture
from .texels import Texels

_SCORE_MEMORY = 0.9
_COMPILING_STEPS = 2


def fit(
    goals: Sequence[Goal],
    sculptures: Sequence[Sculpture],
    colors: Sequence[Texels],
    stages: Sequence[Stage],
    seed: int,
) -> Iterator[tuple[Progress, Verdict]]:
    """Changes the workpieces a step at a time. Yields how the first goal then looks."""
    seeds = np.random.default_rng(seed)
    meter = _Meter(sum(stage.steps * stage.step_cost() for stage in stages))
    exposures: list[float | None] = [None] * len(goals)
    for stage in stages:
        moving: Sequence[Sculpture | Texels]
        descents: list[Descent]
        if isinstance(stage, ColorStage):
            exposures = [e or goal.exposure(seed) for e, goal in zip(exposures, goals, strict=True)]
            for texels in colors:
                texels.refine(stage.across)
            moving, descents = colors, [Dye(texels, stage.rate) for texels in colors]
        else:
            surfaces = [surface for each in sculptures for surface in each.surfaces]
            for surface in surfaces:
                surface.refine(stage.across, stage.wavenumber)
            moving, descents = sculptures, list(map(stage.descent, surfaces))
        critics = [Critic(g, stage.loss, e) for g, e in zip(goals, exposures, strict=True)]

        for step in range(stage.steps):
            for each in moving:
                each.install(is_attached=True)
            images = [c.backward(stage.paths_across**2, 1 / len(critics), seeds) for c in critics]
            for descent in descents:
                descent.step((step + 1) / stage.steps)
            yield meter.after_step(stage, images, [critic.wanted for critic in critics])
        for each in moving:
            each.install()


class _Meter:
    """The score so far, from a running mean that quiets the noise, and the time left."""

    def __init__(self, total_cost: int) -> None:
        self._total = total_cost
        self._means: dict[tuple[int, int], np.ndarray] = {}
        self._marks: list[tuple[float, int]] = [(time.monotonic(), 0)]

    def after_step(
        self, stage: Stage, images: list[np.ndarray], pictures: list[np.ndarray]
    ) -> tuple[Progress, Verdict]:
        verdicts = []
        for index, (image, picture) in enumerate(zip(images, pictures, strict=True)):
            key = index, image.shape[2]
            self._means[key] = _SCORE_MEMORY * self._means.get(key, 0) + image
            verdicts.append(Verdict.of(self._means[key], picture))
        now, done = time.monotonic(), self._marks[-1][1] + stage.step_cost()
        self._marks.append((now, done))
        seconds_left = None
        if len(self._marks) > 2 * _COMPILING_STEPS:
            then, done_then = self._marks[len(self._marks) // 2]
            seconds_left = (self._total - done) * (now - then) / (done - done_then)
        score = min(verdict.score_db for verdict in verdicts)
        return Progress(stage.name, done / self._total, score, seconds_left), verdicts[0]
