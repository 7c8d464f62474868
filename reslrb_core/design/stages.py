"""What each quality spends, and on what."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..job.description import Quality
from .descents import Descent, Flow, Polish, SmoothPolish, Stipple
from .losses import WIDE_BLUR, Detail, Grain, Leeway, LongRange, Loss, Pixelwise
from .surface import Surface

_STEP_OVERHEAD_PATHS = 100_000
_MOST_BLURRED_CELLS = 512
_MOST_SMOOTH_WAVENUMBER = 500  # what a STEP file's spline can follow


@dataclass(frozen=True)
class _Effort:
    name: str
    loss: Callable[[np.ndarray, Leeway], Loss]
    steps: int
    paths_across: int
    across: int
    """Cells of a face, or texels of a colour."""

    def step_cost(self) -> int:
        return self.paths_across**2 + _STEP_OVERHEAD_PATHS

    def signature(self) -> list[object]:
        return [getattr(value, "__name__", value) for value in vars(self).values()]


@dataclass(frozen=True)
class ShapeStage(_Effort):
    descent: Callable[[Surface], Descent]
    wavenumber: int


@dataclass(frozen=True)
class ColorStage(_Effort):
    rate: float


Stage = ShapeStage | ColorStage


def _gather(steps: int, paths_across: int) -> ShapeStage:
    return ShapeStage("Gathering light", LongRange, steps, paths_across, 256, Flow, wavenumber=128)


def _detail(steps: int, cells: int, paths_per_cell_across: int = 1) -> ShapeStage:
    # A whole number of paths to a cell: under parallel light, each cell then gets its exact share.
    paths_across = cells * paths_per_cell_across
    # Every mode that the grid can hold: a black gap needs a crease as sharp as one edge.
    return ShapeStage("Adding detail", Detail, steps, paths_across, cells, Polish, cells)


def _stipple(steps: int, cells: int, paths_per_cell_across: int = 1) -> ShapeStage:
    detail = _detail(steps, cells, paths_per_cell_across)
    return replace(detail, name="Clearing grain", loss=Grain, descent=Stipple)


def _color(steps: int, paths_across: int, texels: int, rate: float) -> ColorStage:
    return ColorStage("Colouring", Pixelwise, steps, paths_across, texels, rate)


_STANDARD = (_gather(100, 362), _detail(200, 512), _detail(300, 1024))

_SHAPE_STAGES: dict[Quality, tuple[ShapeStage, ...]] = {
    "draft": (_gather(50, 256), _detail(50, 256), _detail(45, 724)),
    "standard": _STANDARD,
    "final": (*_STANDARD, _detail(100, 1024, 2), _stipple(200, 1024, 2)),
}


def shape_stages(quality: Quality, blur: float, is_smooth: bool) -> tuple[ShapeStage, ...]:
    stages = _SHAPE_STAGES[quality]
    if blur > WIDE_BLUR:
        return tuple(
            _detail(stage.steps, _MOST_BLURRED_CELLS, stage.paths_across // stage.across)
            if stage.across > _MOST_BLURRED_CELLS
            else stage
            for stage in stages
        )
    if quality == "final" and is_smooth:
        # Without creases to keep, it can go on to a finer grid.
        return *_STANDARD, _detail(100, 2048), _stipple(200, 2048)
    return stages


def smoothed(stages: tuple[ShapeStage, ...], is_polished: bool) -> tuple[ShapeStage, ...]:
    """They do not rely on single facets. A piece that is polished has none to place, either."""
    return tuple(
        replace(
            stage,
            descent=SmoothPolish if stage.descent is Polish else stage.descent,
            wavenumber=min(stage.wavenumber, 2 * stage.across // 3, _MOST_SMOOTH_WAVENUMBER),
        )
        for stage in stages
        if not (is_polished and stage.descent is Stipple)
    )


def color_stages(quality: Quality, is_shaped: bool) -> tuple[ColorStage, ...]:
    """A shaped face spreads small parts of itself over much of the picture, so it needs more."""
    steps, paths = {"draft": (30, 512), "standard": (70, 1024), "final": (150, 1024)}[quality]
    texels = paths // 2 if is_shaped else 256
    return _color(25, 512, texels // 4, rate=0.15), _color(steps, paths, texels, rate=0.04)


def stages_after(stages: tuple[ShapeStage, ...], cells: int) -> tuple[ShapeStage, ...]:
    """Those that can add to a design with this many cells: a coarser grid would lose its detail."""
    finer = tuple(stage for stage in stages[1:] if stage.across >= 0.99 * cells)
    return finer or (_detail(stages[-1].steps, cells),)
