"""What each quality spends, and on what."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..job.description import Quality
from .descents import Descent, Flow, Polish
from .losses import LongRange, Loss, Perceptual
from .surface import Surface

_STEP_OVERHEAD_PATHS = 100_000


@dataclass(frozen=True)
class Stage:
    name: str
    loss: Callable[[np.ndarray], Loss]
    descent: Callable[[Surface], Descent]
    steps: int
    paths_across: int
    cells_across: int
    wavenumber: int

    def step_cost(self) -> int:
        return self.paths_across**2 + _STEP_OVERHEAD_PATHS


def _gather(steps: int, paths_across: int) -> Stage:
    return Stage("Gathering light", LongRange, Flow, steps, paths_across, 256, wavenumber=128)


def _detail(steps: int, cells_across: int, paths_per_cell_across: int = 1) -> Stage:
    # A whole number of paths to a cell: under parallel light, each cell then gets its exact share.
    paths_across = cells_across * paths_per_cell_across
    # Every mode that the grid can hold: a black gap needs a crease as sharp as one edge.
    wavenumber = cells_across
    return Stage("Adding detail", Perceptual, Polish, steps, paths_across, cells_across, wavenumber)


_STANDARD = (_gather(100, 362), _detail(200, 512), _detail(300, 1024))

STAGES: dict[Quality, tuple[Stage, ...]] = {
    "draft": (_gather(50, 256), _detail(50, 256), _detail(45, 724)),
    "standard": _STANDARD,
    "final": (*_STANDARD, _detail(250, 1024, 2)),
}


def stages_after(stages: tuple[Stage, ...], cells_across: int) -> tuple[Stage, ...]:
    """Those that can add to a design with this many cells: a coarser grid would lose its detail."""
    finer = tuple(stage for stage in stages[1:] if stage.cells_across >= 0.99 * cells_across)
    return finer or (_detail(stages[-1].steps, cells_across),)
