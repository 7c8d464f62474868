"""What a design would reach and how long it would take, without a fit."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..job.description import Placement
from ..optim.problem import Problem
from ..optim.schedule import Stage
from ..plan.raster import Raster
from ..plan.resolution import blurs_of
from .advice import advice_on
from .prediction import Shot

_PATHS = 512**2
# In plain paths through one face: a step's path is traced three times, differentiated and splatted.
_STEP_COST, _FIXED_PATHS = 10.0, 5 * 10**7
_FRAME_COLOR = (1, 0.3, 0)


@dataclass(frozen=True)
class Forecast:
    frames: tuple[Placement, ...]
    finest_detail_mm: float
    contrast: float
    expected_seconds: float
    advice: str
    warnings: tuple[str, ...]
    picture: np.ndarray
    light: np.ndarray
    """All that of the unshaped piece, with the first frame drawn on it."""


def forecast(problem: Problem, stages: Sequence[Stage], warnings: Sequence[str]) -> Forecast:
    bench, paintings = problem.bench, problem.paintings
    first, steps = paintings[0], sum(stage.steps * stage.step_cost() for stage in stages)
    shot = Shot.of(bench, first, problem.state(problem.start), problem.start.surfaces)
    sensor, source = (
        first.frame.sensor(Raster(first.frame.shape), 1),
        first.rig.aim(bench.state).source(),
    )
    # The first render compiles its kernel, so the second is timed.
    for seed in range(2):
        started = time.monotonic()
        first.rig.render(bench.state, sensor, _PATHS, seed, source)
    lit = first.survey.sharp
    # A step skips the surfaces before the face.
    surfaces_met = max(float(lit.flux @ lit.depths / lit.flux.sum()) - 2, 1) ** 1.5
    pace = (time.monotonic() - started) / _PATHS * len(paintings) / surfaces_met
    worst = min(paintings, key=lambda each: each.contrast.total)
    picture, light = shot.shown()
    return Forecast(
        problem.plan.frames,
        max(max(p.finest_pixel, *blurs_of(p)) * p.frame.pixel_mm for p in paintings),
        worst.contrast.total,
        pace * (_STEP_COST * steps * bench.job.instances**0.5 + _FIXED_PATHS),
        advice_on(bench, worst),
        tuple(warnings),
        picture,
        _framed(light, shot.raster.cropped(shot.light).shape),
    )


def _framed(light: np.ndarray, frame: tuple[int, ...]) -> np.ndarray:
    light = np.repeat(light.mean(axis=2, keepdims=True), 3, axis=2)
    y, x = ((outer - inner) // 2 - 1 for outer, inner in zip(light.shape[:2], frame, strict=False))
    middle = light[y : len(light) - y, x : light.shape[1] - x]
    light *= 0.3 / max(np.percentile(middle, 90), light.mean(), 1e-30)
    middle[[0, -1]] = middle[:, [0, -1]] = _FRAME_COLOR
    return light
