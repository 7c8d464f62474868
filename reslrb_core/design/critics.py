"""From a goal's light to the gradient of a stage's loss."""

from __future__ import annotations

from collections.abc import Callable

import drjit as dr
import mitsuba as mi
import numpy as np

from ..tracer.light_tracer import LightTracer
from .canvas import MARGIN, with_margin, without_margin
from .cosines import Filters
from .goal import Goal
from .losses import Leeway, Loss

_LEAST_BLUR, _BLUR_SAMPLES = 0.5, 2**14


class Critic:
    """Without an `exposure`, only the spread of each channel's light counts, not its amount."""

    def __init__(
        self, goal: Goal, loss: Callable[[np.ndarray, Leeway], Loss], exposure: float | None
    ) -> None:
        self.wanted = goal.wanted_of_shape() if exposure is None else goal.picture
        self._goal, self._exposure = goal, exposure
        # A trace of light, so that a channel that is all black still has a place for it.
        bands = with_margin(self.wanted + 1e-9).transpose(2, 0, 1)
        width, self._filters = goal.blur.width(), Filters(bands.shape[1:])
        self._losses = [loss(band, Leeway(width, goal.spare)) for band in bands]
        # Sampling a light's size would drown the gradient in noise. Blurring the image adds none.
        self._spread = None
        if goal.rig.work.pieces and _LEAST_BLUR < width < MARGIN:
            offsets = np.random.default_rng(0).choice(goal.blur.offsets, _BLUR_SAMPLES)
            self._spread = self._filters.spread(offsets)
        # A slide is also looked at, and making up for the blur would spoil that.
        is_slide = not (goal.rig.work.pieces or goal.rig.work.is_matte)
        self._is_sharp = is_slide or self._spread is not None
        self._totals = [dr.opaque(mi.Float, float(band.sum())) for band in bands]
        reach = goal.reach if self._losses[0].is_long_range else 0
        self._detector = goal.canvas.counting(len(bands), reach)

    def backward(self, paths: int, weight: float, seeds: np.random.Generator) -> np.ndarray:
        """Adds `weight` times the gradient, per unit of light. Returns the light in the frame."""
        tracer = LightTracer(self._goal.rig.transport(self._is_sharp), self._detector)
        # Two seeds: noise that the image shared with its gradient would bias the step.
        image_seed, gradient_seed = seeds.integers(2**32, size=2).tolist()
        flux, images, adjoints = tracer.render(paths, image_seed), [], []
        for channel, (loss, total) in enumerate(zip(self._losses, self._totals, strict=True)):
            band = self._blurred(flux[:, :, channel])
            if self._exposure is None:
                gain = total / dr.maximum(dr.sum(band.array), 1e-30)
            else:
                gain = dr.opaque(mi.Float, self._exposure)
            images.append(band * gain)
            adjoints.append(self._blurred(loss.adjoint(images[-1]) * (gain / total)).array)
        adjoint = dr.ravel(mi.Color3f(adjoints)) if len(adjoints) > 1 else adjoints[0]
        adjoint *= dr.opaque(mi.Float, weight / len(adjoints))
        tracer.backward(mi.TensorXf(adjoint, flux.shape), paths, gradient_seed)
        return without_margin(np.dstack(images))

    def _blurred(self, image: mi.TensorXf) -> mi.TensorXf:
        return image if self._spread is None else self._filters.apply(self._spread, image)
