"""A picture as free colours paint it. Its paths are random, since matte surfaces bounce light."""

from __future__ import annotations

from dataclasses import replace

import drjit as dr
import numpy as np

from ...errors import ReslrbError
from ...image.files import resized
from ...plan.painting import Painting
from ...plan.raster import Raster
from ...scene.opaque import number
from ...scene.state import SceneState
from ...tracer.light_tracer import LightTracer
from ..beam_image import Spot, bands_of
from ..losses import LOSSES
from ..losses.base import Reference
from ..problem import Problem
from ..schedule import Stage, Variation
from ..variables import Variables
from .base import Outcome, Step, backward

_EXPOSURE_PATHS = 1024**2
# The share of the picture's light that may be out of reach, for the rest to be brighter.
_CLIPPED = 0.03


class ColorTerm:
    def __init__(
        self,
        problem: Problem,
        painting: Painting,
        variables: Variables,
        stage: Stage,
        variation: Variation,
    ) -> None:
        self._rig, self._textures = painting.rig, variables.textures
        self._white = replace(problem.state(variables), tints={})
        self._count, self.paths = variation.cells**2, 2 * variation.cells**2
        raster = painting.film(stage.pixel)
        self._sensor = painting.frame.sensor(raster, 3)
        self._source = self._rig.aim(self._white).source(is_sharp=not self._rig.is_photograph)
        # A slide is also looked at, and making up for the blur would spoil that.
        self._blurred = Spot(painting, raster) if variables.surfaces else bands_of
        self._exposure = number(exposure_of(painting, self._white))
        picture = painting.painted if stage.pixel < 1 else painting.picture
        self._loss = LOSSES[stage.loss](Reference.of_picture(picture, raster))

    def backpropagate(self, step: Step) -> Outcome:
        tints = {t.name: t.tint(x) for t, x in zip(self._textures, step.point, strict=True)}
        dr.eval([each.texels for each in tints.values()])
        state = replace(self._white, tints=tints)
        with self._rig.transport(state, self._source) as transport, dr.isolate_grad():
            tracer = LightTracer(transport, self._sensor)
            image = tracer.render(self._count, step.seeds[0])
            dr.enable_grad(image)
            light = self._blurred(image * self._exposure)
            loss = backward(self._loss(light, step.progress))
            tracer.backward(dr.grad(image), self._count, step.seeds[1])
        return Outcome(loss, tracer.dropped, dr.detach(light))


def exposure_of(painting: Painting, white: SceneState) -> float:
    """The picture's value for a unit on the film, in a state that has no tint."""
    frame, rig = painting.frame, painting.rig
    if painting.target.exposure is not None:
        return painting.target.exposure / frame.unit
    raster = Raster(frame.shape, 0, 4)
    light, _ = rig.render(white, frame.sensor(raster, 3), _EXPOSURE_PATHS, rig.job.seed)
    light += painting.other_light_on(raster, 3)
    wanted, is_lit = resized(painting.picture, *raster.shape[::-1]), light > 1e-3 * light.mean()
    if not wanted[is_lit].any():
        raise out_of_reach(painting)
    needs, weights = (wanted / np.where(is_lit, light, 1))[is_lit], wanted[is_lit]
    order = np.argsort(needs)
    rank = np.searchsorted(np.cumsum(weights[order]), (1 - _CLIPPED) * weights.sum())
    return float(needs[order[rank]])


def out_of_reach(painting: Painting) -> ReslrbError:
    return ReslrbError(
        f'No light from "{painting.rig.piece_name}" can reach the frame of "{painting.name}". '
        "Move the frame to where the light falls, with nothing in between."
    )
