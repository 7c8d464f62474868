"""Going on from the frame before: where the next fit starts, and the few steps that it takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..optim.problem import Problem
from ..optim.schedule import Stage
from ..optim.variables import Variables
from ..pieces.window import Window
from ..storage.fits import FrameFit

# Of the work of a fit from nothing.
_SHARE, _FEWEST_STEPS = 0.28, 14


def start_from(last: FrameFit, problem: Problem, rests: Sequence[np.ndarray]) -> Variables:
    """The last relief, on the surface as it now is.

    Waves would tear the picture, so where its light comes from, the relief also undoes their move.
    """
    surfaces = []
    for index, (surface, rest) in enumerate(zip(problem.start.surfaces, rests, strict=True)):
        rise, swell = last.rises[index], rest - last.rests[index]
        if swell.any():
            rise = rise - swell * _stillness(problem, index, (rest.shape[0], rest.shape[1]))
        surfaces.append(surface.through(rest + rise))
    return Variables(tuple(surfaces))


def following(stages: Sequence[Stage]) -> list[Stage]:
    """Only the finest, since a coarser one would lose the detail that the last frame has."""
    finest, whole = stages[-1], sum(each.steps * each.step_cost() for each in stages)
    steps = max(round(_SHARE * whole / finest.step_cost()), _FEWEST_STEPS)
    # A relief that undoes waves has to be as rough as they are.
    return [replace(finest, steps=steps, roughness=0)]


def _stillness(problem: Problem, index: int, grid: tuple[int, int]) -> np.ndarray | float:
    """From 0 to 1 over a face: how far the pictures win over the pattern of its own light."""
    paths = []
    for painting in problem.paintings:
        response, halo = painting.survey.responses[index], painting.halo
        where = halo.raster.indices(painting.frame.pixels_of(response.level.points))
        share = np.maximum(halo.ironing, halo.dimming**2)[where][:, 0]
        paths.append([each[response.crosses] for each in (response.uv, response.level.flux, share)])
    window = Window.of(*map(np.concatenate, zip(*paths, strict=True)))
    return window.on(grid) if window else 1.0
