"""The loop: trace, compare, take the gradient, step."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np

from ..fabricate.relief import Relief
from ..job.results import Progress
from ..picture.score import exposed_like, score_db
from ..scene.rig import Rig
from ..tracer.light_tracer import LightTracer
from .canvas import Canvas
from .losses import Loss
from .stages import Stage
from .surface import Surface

_SCORE_MEMORY = 0.9
_COMPILING_STEPS = 2


@dataclass(frozen=True)
class Glimpse:
    picture: np.ndarray
    caustic: np.ndarray
    relief: Callable[[], Relief]


def fit(
    rig: Rig, canvas: Canvas, surface: Surface, stages: Sequence[Stage], seed: int
) -> Iterator[tuple[Progress, Glimpse]]:
    """Shape `surface` in place, a step at a time."""
    seeds = np.random.default_rng(seed)
    meter = _Meter(canvas, sum(stage.steps * stage.step_cost() for stage in stages))
    for stage in stages:
        surface.refine(stage.cells_across, stage.wavenumber)
        loss, descent = stage.loss(canvas.target()), stage.descent(surface)
        for step in range(stage.steps):
            image, gradient = _trace(rig, canvas, surface, loss, stage.paths_across**2, seeds)
            descent.step(gradient, (step + 1) / stage.steps)
            progress = meter.after_step(stage, image)
            caustic = exposed_like(meter.mean, canvas.picture)
            yield progress, Glimpse(canvas.picture, caustic, surface.relief)


def _trace(
    rig: Rig, canvas: Canvas, surface: Surface, loss: Loss, paths: int, seeds: np.random.Generator
) -> tuple[mi.TensorXf, mi.TensorXf]:
    """The caustic, exposed like the picture, and the loss's gradient per unit of light."""
    heights = surface.heights()
    dr.enable_grad(heights)
    tracer = LightTracer(rig.transport(heights), canvas.detector)
    # Two seeds: noise that the image shared with its gradient would bias the step.
    image_seed, gradient_seed = seeds.integers(2**32, size=2).tolist()
    flux = tracer.render(paths, image_seed)[:, :, 0]
    per_flux = dr.rcp(dr.maximum(dr.sum(flux.array), 1e-30))
    image = flux * (per_flux * dr.opaque(mi.Float, float(canvas.picture.sum())))
    tracer.backward(loss.adjoint(image) * per_flux, paths, gradient_seed)
    return image, surface.amplitude_gradient(dr.grad(heights))


class _Meter:
    """The score so far, from a running mean that quiets the noise, and the time left."""

    def __init__(self, canvas: Canvas, total_cost: int) -> None:
        self._canvas, self._total = canvas, total_cost
        self.mean = np.zeros_like(canvas.picture)
        self._marks: list[tuple[float, int]] = [(time.monotonic(), 0)]

    def after_step(self, stage: Stage, image: mi.TensorXf) -> Progress:
        self.mean = _SCORE_MEMORY * self.mean + self._canvas.in_frame(image.numpy())
        now, done = time.monotonic(), self._marks[-1][1] + stage.step_cost()
        self._marks.append((now, done))
        seconds_left = None
        if len(self._marks) > 2 * _COMPILING_STEPS:
            then, done_then = self._marks[len(self._marks) // 2]
            seconds_left = (self._total - done) * (now - then) / (done - done_then)
        score = score_db(self.mean, self._canvas.picture)
        return Progress(stage.name, done / self._total, score, seconds_left)
