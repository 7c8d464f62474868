"""What a design would reach and how long it would take, in a few seconds and without a fit."""

from __future__ import annotations

import time
from dataclasses import dataclass

import numpy as np

from ..image.color import luminance
from ..job.description import DesignJob, Placement
from ..storage.folder import JobFolder
from .caustic import planned_stages
from .frame import MARGIN, with_margin
from .problem import Problem
from .targets import TargetImage
from .verdict import advice_on, blurs_of

_PATHS = 1024**2
# In plain paths: a step's path is traced three times, and is differentiated and splatted.
_STEP_COST = 4.0
_FIXED_PATHS = 10**8


@dataclass(frozen=True)
class Outlook:
    frames: tuple[Placement, ...]
    finest_detail_mm: float
    contrast: float
    expected_seconds: float
    advice: str
    warnings: tuple[str, ...]
    picture: np.ndarray
    light: np.ndarray
    """That of the unshaped piece in and around the first frame, which is drawn on it."""


def check(job: DesignJob, folder: JobFolder) -> Outlook:
    warnings: dict[str, None] = {}
    problem = Problem(job, folder, warnings.setdefault)
    first, values = problem.targets[0], problem.values(problem.start)
    # The first render compiles its kernel, so the second is timed.
    for seed in range(2):
        started = time.monotonic()
        light, _ = first.rig.render(values, first.frame.sensor(1), _PATHS, seed)
    pace = (time.monotonic() - started) / _PATHS * len(problem.targets)
    steps = sum(stage.steps * stage.step_cost() for stage in planned_stages(problem))
    worst = min(problem.targets, key=lambda target: target.contrast.total)
    return Outlook(
        tuple(target.frame.placement for target in problem.targets),
        max(
            max(each.finest_pixel, *blurs_of(each)) * each.frame.pixel_mm
            for each in problem.targets
        ),
        worst.contrast.total,
        pace * (_STEP_COST * steps + _FIXED_PATHS),
        advice_on(worst),
        tuple(warnings),
        with_margin(first.picture),
        _framed(first, light),
    )


def _framed(target: TargetImage, light: np.ndarray) -> np.ndarray:
    light = light + luminance(target.other_light)
    light = np.repeat(light / max(2 * np.percentile(light, 90), light.mean(), 1e-30), 3, axis=2)
    frame = light[MARGIN - 1 : 1 - MARGIN, MARGIN - 1 : 1 - MARGIN]
    frame[[0, -1]] = frame[:, [0, -1]] = (1, 0.3, 0)
    return light
