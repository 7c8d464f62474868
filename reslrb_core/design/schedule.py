"""What each quality spends, and on what. A schedule is plain data, and depends on no picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..job.description import Quality

# In widths of the piece. A finer polish leaves detail that only the finer stages can shape.
_FINE_POLISH = 0.001
# In pixels. A light that blurs more hides all that those stages could add.
_WIDE_BLUR = 3
_TIGHT = 50
_UNSEEN_POLISH = 0.0005  # in widths of the piece
_FINE_LEVEL = 384


@dataclass(frozen=True)
class Finish:
    polish: float
    """The sigma of the polish, in widths of the piece. Zero for a piece that is only rendered."""
    has_shape: bool = True
    has_color: bool = False
    is_confined: bool = False
    """Whether limits keep the light from being gathered into the frame."""
    cells: int | None = None
    """Across a displaced face's grid."""
    is_tangled: bool = False
    """Whether the unshaped piece folds its light already, as modelled glass does."""
    wavelengths: tuple[float, ...] = ()
    """Those that must all paint the picture, where the glass has dispersion."""
    is_hollow: bool = False
    """Whether many paths cross four surfaces, which makes a step two or three times as costly."""


@dataclass(frozen=True)
class Render:
    """One of the images whose losses a step adds up."""

    cells: int
    """Across the lattice of paths, or the root of the number of random paths."""
    polish: float = 1
    """As a multiple of the job's."""
    weight: float = 1
    wavelength: float = 0
    """In nanometres. Zero is that of the glass's own index."""


@dataclass(frozen=True)
class Penalties:
    """Weights. Firm ones lead a coarse fit away from folds, and would stall a fine one."""

    folds: float
    roughness: float = 1e-7
    limits: float = 10


_FIRM, _MIDDLE, _WEAK = Penalties(0.03), Penalties(0.012), Penalties(0.003, 2e-7)
_SLIGHT = Penalties(3e-4, 1e-8)


@dataclass(frozen=True)
class Stage:
    name: str
    fits: Literal["shape", "color"]
    loss: str
    optimizer: str
    steps: int
    level: int
    """The greatest wavenumber of a face, or the texels across a colour."""
    pixel: float
    """The width of the film's pixels, in 256ths of the picture's longer side."""
    renders: tuple[Render, ...]
    penalties: Penalties | None = None
    """With them comes that on the workshop's limits."""
    span: tuple[float, float] = (0, 1)
    """The progress that its loss and its optimiser see, at its start and at its end."""
    contrast: float = 1
    """The share of the contrast within reach that it aims at."""

    def step_cost(self) -> int:
        return sum(render.cells**2 + int(200 // self.pixel) ** 2 for render in self.renders)


def gather(steps: int, level: int, cells: int, span: tuple[float, float] = (0, 1)) -> Stage:
    renders = (Render(cells, polish=0.5),)
    return Stage(
        "Gathering light", "shape", "sobolev", "momentum", steps, level, 4, renders, None, span
    )


def detail(
    steps: int, level: int, pixel: float, penalties: Penalties = _FIRM, *renders: Render
) -> Stage:
    """Without `renders`, it fits for one polish between half of the job's and all of it."""
    renders = renders or (Render(level, polish=0.7),)
    return Stage(
        "Adding detail", "shape", "lightness", "lbfgs", steps, level, pixel, renders, penalties
    )


def color(steps: int, texels: int, paths: int, span: tuple[float, float] = (0, 1)) -> Stage:
    renders = (Render(paths),)
    return Stage("Colouring", "color", "weighted", "adam", steps, texels, 1, renders, None, span)


def schedule(quality: Quality, blur: float, finish: Finish, pixel: float = 1) -> tuple[Stage, ...]:
    """`blur` is the width of the spot that the lights make of a point, and `pixel` that of the
    finest film's pixels, both in 256ths of the picture.
    """
    shaping = _shaping(quality, finish.polish < _FINE_POLISH and blur < _WIDE_BLUR)
    if finish.is_confined:
        shaping = _confined(quality, finish)
    steps, paths = {"draft": (30, 512), "standard": (70, 1024), "final": (150, 1024)}[quality]
    # A shaped face spreads small parts of itself over much of the picture, so it needs more texels.
    texels = paths // 2 if finish.has_shape else 256
    coloring = color(25, texels // 4, 512, (0, 0.5)), color(steps, texels, paths, (0.5, 1))
    if pixel < 1:
        shaping = _finer(shaping, quality, pixel, finish.cells)
        coloring = coloring[0], _scaled(coloring[1], pixel)
    if finish.wavelengths:
        shaping[-1] = _dispersed(shaping[-1], finish.wavelengths)
    stages = (*(shaping if finish.has_shape else ()), *(coloring if finish.has_color else ()))
    return tuple(_scaled(each, pixel) if each.pixel < pixel else each for each in stages)


def refining(stages: Sequence[Stage]) -> list[Stage]:
    """Those that can add to a finished design. The coarser ones would lose its detail."""
    return [stage for stage in stages if stage.pixel <= max(1, min(each.pixel for each in stages))]


def _scaled(stage: Stage, pixel: float) -> Stage:
    """The same work for each pixel, on another film."""
    factor = stage.pixel / pixel
    renders = tuple(replace(each, cells=round(each.cells * factor)) for each in stage.renders)
    return replace(stage, pixel=pixel, level=round(stage.level * factor), renders=renders)


def _dispersed(stage: Stage, wavelengths: Sequence[float]) -> Stage:
    renders = tuple(
        replace(render, weight=render.weight / len(wavelengths), wavelength=each)
        for render in stage.renders
        for each in wavelengths
    )
    return replace(stage, renders=renders, steps=min(stage.steps, 10 + stage.steps // 2))


def _finer(stages: list[Stage], quality: Quality, pixel: float, cells: int | None) -> list[Stage]:
    """The stages that only perfect the usual film give way to ones on ever finer films."""
    if cells:
        return [*stages, replace(stages[-1], pixel=pixel)]
    kept = stages[: 1 + next(n for n, each in enumerate(stages) if each.pixel == 1)]
    steps, count = (
        {"draft": 30, "standard": 60, "final": 160}[quality],
        math.ceil(-math.log2(pixel)),
    )
    widths = (pixel ** (n / count) for n in range(1, count + 1))
    level, penalties = min(kept[-1].level, _FINE_LEVEL), kept[-1].penalties or _SLIGHT
    penalties = replace(_SLIGHT, limits=penalties.limits)
    return kept + [detail(steps, round(level / each), each, penalties) for each in widths]


def _confined(quality: Quality, finish: Finish) -> list[Stage]:
    """The limits hold from the first step, and the contrast grows as it does while gathering."""
    steps = {"draft": 35, "standard": 60, "final": 120}[quality]
    # No displacement can undo the folds of a tangled piece, and trying would stall the fit.
    firm, middle, weak = (
        replace(each, folds=0 if finish.is_tangled else each.folds, limits=_TIGHT)
        for each in (_FIRM, _MIDDLE, _WEAK)
    )
    cells = finish.cells or {"draft": 320, "standard": 420, "final": 640}[quality]
    # A modelled piece is also rendered as it is, so it must not be sharpened for a wide polish.
    polish = min(0.7, _UNSEEN_POLISH / finish.polish) if finish.cells and finish.polish else 0.7
    broad_steps, fine_steps, fine_cells = steps, steps, cells * 7 // 8
    if finish.cells and not finish.is_hollow and quality != "draft":
        # Without gathering, light comes slowly from afar. Cheap steps give it the time.
        broad_steps, fine_steps, fine_cells = steps * 5, steps * 3 // 2, cells * 5 // 4
    return [
        replace(detail(steps, 32, 4, firm, Render(96, polish)), contrast=0.6),
        replace(detail(broad_steps, 64, 4, firm, Render(128, polish)), contrast=0.9),
        detail(steps, cells // 2, 2, middle, Render(cells * 5 // 8, polish)),
        detail(fine_steps, cells * 3 // 4, 1, weak, Render(fine_cells, polish)),
    ]


def _shaping(quality: Quality, is_sharp: bool) -> list[Stage]:
    # The lights are aimed anew in each stage, and while it gathers a face moves far.
    steps = 60 if quality == "draft" else 100
    stages = [gather(steps, 32 * n, 32 * (n + 1), ((n - 1) / 3, n / 3)) for n in (1, 2, 3)]
    if quality == "draft":
        return [
            *stages,
            detail(40, 128, 4),
            detail(30, 224, 2, _MIDDLE),
            detail(20, 320, 1, _MIDDLE),
        ]
    stages += [detail(100, 160, 4), detail(100, 256, 2, _MIDDLE), detail(50, 384, 1, _WEAK)]
    if is_sharp:
        stages.append(detail(70, 640, 1, _SLIGHT))
        steps = 200 if quality == "final" else 20
        return [*stages, detail(steps, 1024, 1, Penalties(3e-4, 1e-9))]
    # Nobody knows their polish exactly. A wider one needs fewer paths.
    polishes = Render(384, 0.5, 0.45), Render(320, 1, 0.4), Render(256, 2, 0.15)
    stages.append(detail(80, 384, 1, Penalties(0.001), *polishes))
    finer = (replace(each, cells=each.cells * 3 // 2) for each in polishes)
    return stages + [detail(200, 576, 1, Penalties(0.001), *finer)] * (quality == "final")
