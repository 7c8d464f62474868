"""A stage's loss is the sum of its terms. A new one is a class like `Term`, and a line here."""

from __future__ import annotations

from collections.abc import Iterator

from ...pieces.constraints import LimitPenalty, Roughness
from ...plan.raster import PIXELS
from ..problem import Problem
from ..schedule import Stage
from ..variables import Variables
from .base import Term
from .caustic import CausticTerm
from .color import ColorTerm
from .penalty import PenaltyTerm

_LIMIT_CELLS = 2  # for each half wave of the finest mode


def terms_of(problem: Problem, stage: Stage, variables: Variables) -> Iterator[Term]:
    """The first is the one whose light is shown."""
    for variation in stage.variations:
        for painting in problem.paintings:
            if stage.fits == "color":
                yield ColorTerm(problem, painting, variables, stage, variation)
            else:
                yield CausticTerm(problem, painting, variables.surfaces, stage, variation)
    for index, surface in enumerate(variables.surfaces):
        if stage.roughness:
            # A coarse film cannot see fine ripples, so they must not form there.
            yield PenaltyTerm(index, Roughness(surface, stage.roughness * stage.pixel**3, PIXELS))
        bounds, is_soft = surface.face.bounds, stage.optimizer == "momentum"
        if stage.limits and (bounds.any(but_curvature=is_soft)):
            cells = min(round(_LIMIT_CELLS * stage.level * surface.zoom), surface.export_cells)
            yield PenaltyTerm(index, LimitPenalty(surface, stage.limits, cells, is_soft))
