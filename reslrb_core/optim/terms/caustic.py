"""A picture and its surroundings, as the shaped faces paint them under one variation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import drjit as dr
import numpy as np

from ...errors import ReslrbError
from ...pieces.surface import Surface
from ...plan.painting import Painting
from ...scene.opaque import number
from ...scene.state import SceneState
from ..beam_image import BeamImage, on_device
from ..losses import LOSSES
from ..losses.base import Reference
from ..losses.own import FramedLoss
from ..problem import Problem
from ..schedule import Stage, Variation
from ..variables import Vector
from .base import Outcome, Step, backward
from .folds import Folds


class CausticTerm:
    def __init__(
        self,
        problem: Problem,
        painting: Painting,
        surfaces: Sequence[Surface],
        stage: Stage,
        variation: Variation,
    ) -> None:
        self._bench = bench = problem.bench
        self._weight = number(variation.weight / len(problem.paintings))
        polish = bench.job.polish * variation.polish
        self._samplers = [each.sampler(polish, variation.cells) for each in surfaces]
        fields = [s.evaluate(each.values) for s, each in zip(self._samplers, surfaces, strict=True)]
        self._state = replace(bench.shaped(fields), wavelength=variation.wavelength)

        raster, picture = (
            painting.film(stage.pixel),
            painting.painted if stage.pixel < 1 else painting.picture,
        )
        if problem.start.textures:
            # A tint can only take light away, so the shape brings that of the strongest channel.
            picture = picture.max(axis=2, keepdims=True)
        film = raster, picture.shape[2], painting.reach
        self._image = image = BeamImage(
            bench, painting, self._state, surfaces, variation.cells, *film
        )
        if image.moving is None:
            raise ReslrbError(
                f'No light for "{painting.name}" passes the part of "{painting.rig.piece_name}" '
                "that may be shaped. Move the frame to where that light falls."
            )
        self.paths = dr.width(image.moving.nodes.time)
        self._folds, self._fold_weight = None, number(stage.folds * problem.plan.firmness)
        with image.tracing(self._at([each.at_rest().values for each in surfaces])) as at_rest:
            moving = np.maximum(np.dstack(dr.detach(image.of(at_rest.beams))), 0)
            if stage.folds:
                pixels = math.prod(raster.frame) / stage.pixel**2
                self._folds = Folds(at_rest.beams, math.sqrt(pixels / self.paths))
        fixed = image.fixed_light(self._state)
        reference = Reference.of_shot(painting, picture, raster, moving, fixed, problem.plan.focus)
        self._rest = on_device(fixed + painting.other_light_on(raster, picture.shape[2]))
        self._loss = LOSSES[stage.loss](reference)
        if problem.own_loss and stage.loss == "lightness":
            self._loss = FramedLoss(reference, painting.painted.shape, problem.own_loss)

    def backpropagate(self, step: Step) -> Outcome:
        state = self._at(step.point)
        # The gradient waits in the faces until the tracer has added to it.
        with dr.isolate_grad(), self._image.tracing(state) as tracer:
            light = self._image.of(tracer.beams)
            loss = self._loss(light, step.progress)
            if self._folds:
                loss += self._fold_weight * self._folds(tracer.beams)
            seen = [dr.detach(band) + rest for band, rest in zip(light, self._rest, strict=True)]
            return Outcome(backward(loss * self._weight), tracer.backward(), seen)

    def _at(self, point: Vector) -> SceneState:
        fields = [each.evaluate(x) for each, x in zip(self._samplers, point, strict=True)]
        return self._bench.reshaped(self._state, fields)
