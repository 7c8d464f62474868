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
    return Stage("Gathering light", LongRange, Flow, steps, paths_across, 256, 128)


def _detail(steps: int, paths_across: int, cells_across: int, wavenumber: int) -> Stage:
    return Stage("Adding detail", Perceptual, Polish, steps, paths_across, cells_across, wavenumber)


STAGES: dict[Quality, tuple[Stage, ...]] = {
    "draft": (_gather(60, 256), _detail(60, 256, 256, 256), _detail(60, 724, 724, 724)),
    "standard": (_gather(100, 362), _detail(200, 512, 512, 512), _detail(300, 1024, 1024, 1024)),
    "final": (_gather(200, 512), _detail(500, 2048, 1024, 768)),
}
