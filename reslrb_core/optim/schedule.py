"""What each quality spends, and on what. One schedule serves every piece and every picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..job.description import Quality

# In widths of the piece. A finer polish leaves detail that only the finer stages can shape.
_FINE_POLISH = 0.001
# In pixels. A light that blurs more hides all that those stages could add, and then any polish.
_WIDE_BLUR, _HIDES_POLISH = 3, 5
_FINE_LEVEL = 384
_FEWEST_STEPS = 8
_LIMITS = 50


@dataclass(frozen=True)
class Needs:
    """What has been measured of a job, and what its schedule follows."""

    polish: float = 0
    """The sigma of the polish, in widths of the piece. Zero for a piece that is only rendered."""
    blur: float = 0
    """The width of the spot that the lights make of a point, in 256ths of the picture."""
    gathered: float = 1
    """The share of the piece's light that the picture takes."""
    unlit: float = 0
    """The share of the picture that lies outside that light."""
    pixel: float = 1
    """The width of the finest film's pixels, in 256ths of the picture."""
    finest_level: float = math.inf
    """The most half waves that the faces can hold."""
    has_shape: bool = True
    has_color: bool = False
    wavelengths: tuple[float, ...] = ()
    """Those that must all paint the picture, where the glass has dispersion."""


@dataclass(frozen=True)
class Variation:
    """One of the states in which a step traces the pictures."""

    cells: int
    """Across the lattice of paths, or the root of the number of random paths."""
    polish: float = 0.7
    """As a multiple of the job's."""
    weight: float = 1
    wavelength: float | None = None
    """In nanometres. None is that of the glass's own index."""


@dataclass(frozen=True)
class Stage:
    name: str
    fits: Literal["shape", "color"]
    loss: str
    optimizer: str
    steps: int
    level: int
    """The most half waves across the part of a face that moves, or the texels across a colour."""
    pixel: float
    """The width of the film's pixels, in 256ths of the picture's longer side."""
    variations: tuple[Variation, ...]
    span: tuple[float, float] = (0, 1)
    """The progress that its loss and its optimiser see, at its start and at its end."""
    folds: float = 0
    """This and the next two weigh penalties. A firm one would stall a fine stage."""
    roughness: float = 0
    limits: float = 0

    def step_cost(self) -> int:
        return sum(each.cells**2 + int(200 // self.pixel) ** 2 for each in self.variations)


def gather(steps: int, level: int, cells: int, span: tuple[float, float] = (0, 1)) -> Stage:
    variations = (Variation(cells, polish=0.5),)
    return Stage(
        "Gathering light",
        "shape",
        "sobolev",
        "momentum",
        steps,
        level,
        4,
        variations,
        span,
        limits=2,
    )


def detail(
    steps: int,
    level: int,
    pixel: float,
    folds: float = 0.03,
    roughness: float = 1e-7,
    *variations: Variation,
) -> Stage:
    """Without `variations`, it fits for one polish between half of the job's and all of it."""
    return Stage(
        "Adding detail", "shape", "lightness", "lbfgs", steps, level, pixel,
        variations or (Variation(level),), folds=folds, roughness=roughness, limits=_LIMITS,
    )  # fmt: skip


def color(steps: int, texels: int, paths: int, span: tuple[float, float] = (0, 1)) -> Stage:
    return Stage(
        "Colouring", "color", "weighted", "adam", steps, texels, 1, (Variation(paths),), span
    )


def schedule(quality: Quality, needs: Needs) -> tuple[Stage, ...]:
    shaping, pixel = _gathering(quality, needs) + _detailing(quality, needs), needs.pixel
    steps, paths = {"draft": (30, 512), "standard": (70, 1024), "final": (150, 1024)}[quality]
    # A shaped face spreads small parts of itself over much of the picture, so it needs more texels.
    texels = paths // 2 if needs.has_shape else 256
    coloring = color(25, texels // 4, 512, (0, 0.5)), color(steps, texels, paths, (0.5, 1))
    if pixel < 1:
        shaping = _finer(shaping, quality, pixel)
        coloring = coloring[0], _scaled(coloring[1], pixel)
    if needs.wavelengths:
        shaping[-1] = _dispersed(shaping[-1], needs.wavelengths)
    stages = (*(shaping if needs.has_shape else ()), *(coloring if needs.has_color else ()))
    return tuple(_scaled(each, pixel) if each.pixel < pixel else each for each in stages)


def refining(stages: Sequence[Stage]) -> list[Stage]:
    """Those that can add to a finished design. The coarser ones would lose its detail."""
    return [stage for stage in stages if stage.pixel <= max(1, min(each.pixel for each in stages))]


def _gathering(quality: Quality, needs: Needs) -> list[Stage]:
    """Light that comes from afar is gathered. Light from nearby needs only a coarse stage."""
    steps = 60 if quality == "draft" else 100
    afar = min(max(needs.gathered**2, 4 * needs.unlit), 1)
    far, near = round(steps * afar), round(steps * 0.6 * (1 - afar))
    # The lights are aimed anew in each stage, and while it gathers a face moves far.
    stages = [gather(far, 32 * n, 32 * (n + 1), ((n - 1) / 3, n / 3)) for n in (1, 2, 3)]
    stages = stages if far >= 4 * _FEWEST_STEPS else []
    return stages + [detail(near, 96, 4, 0.03, 1e-7, Variation(128))] * (near >= _FEWEST_STEPS)


def _detailing(quality: Quality, needs: Needs) -> list[Stage]:
    if quality == "draft":
        return [detail(40, 128, 4), detail(30, 224, 2, 0.012), detail(20, 320, 1, 0.012)]
    stages = [detail(100, 160, 4), detail(100, 254, 2, 0.012), detail(50, 360, 1, 0.003, 2e-7)]
    is_final = quality == "final"
    if needs.polish >= _FINE_POLISH and needs.blur < _HIDES_POLISH:
        # Nobody knows their polish exactly. A wider one needs fewer paths.
        # Dr.Jit rounds arrays up to a power of two, and these counts lie just below one.
        polishes = Variation(360, 0.5, 0.45), Variation(320, 1, 0.4), Variation(180, 2, 0.15)
        finer = (replace(each, cells=each.cells * 3 // 2) for each in polishes)
        stages.append(detail(60, 384, 1, 0.001, 1e-7, *polishes))
        return stages + [detail(200, 576, 1, 0.001, 1e-7, *finer)] * is_final
    if needs.blur >= _WIDE_BLUR or needs.finest_level < 640:
        as_polished = Variation(_FINE_LEVEL, polish=1)
        return [*stages, detail(200 if is_final else 70, _FINE_LEVEL, 1, 0.001, 1e-7, as_polished)]
    stages.append(detail(100, 640, 1, 3e-4, 2e-9, Variation(720)))
    return stages + [detail(200, 900, 1, 3e-4, 1e-9, Variation(1020))] * is_final


def _scaled(stage: Stage, pixel: float) -> Stage:
    """The same work for each pixel, on another film."""
    factor = stage.pixel / pixel
    variations = tuple(replace(each, cells=round(each.cells * factor)) for each in stage.variations)
    return replace(stage, pixel=pixel, level=round(stage.level * factor), variations=variations)


def _dispersed(stage: Stage, wavelengths: Sequence[float]) -> Stage:
    variations = tuple(
        replace(variation, weight=variation.weight / len(wavelengths), wavelength=each)
        for variation in stage.variations
        for each in wavelengths
    )
    return replace(stage, variations=variations, steps=min(stage.steps, 10 + stage.steps // 2))


def _finer(stages: list[Stage], quality: Quality, pixel: float) -> list[Stage]:
    """The stages that only perfect the usual film give way to ones on ever finer films."""
    kept = stages[: 1 + next(n for n, each in enumerate(stages) if each.pixel == 1)]
    steps, count = (
        {"draft": 30, "standard": 60, "final": 160}[quality],
        math.ceil(-math.log2(pixel)),
    )
    widths, level = (
        (pixel ** (n / count) for n in range(1, count + 1)),
        min(kept[-1].level, _FINE_LEVEL),
    )
    return kept + [detail(steps, round(level / each), each, 3e-4, 1e-8) for each in widths]
