"""A design job from start to end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import ReslrbError
from ..job.description import FACE_ARRAYS, DesignJob
from ..job.fitted import Fitted
from ..job.folder import JobFolder
from ..job.results import Progress
from ..picture.files import read_picture, resized
from ..picture.score import score_db
from ..scene.pieces import Piece
from ..scene.workpieces import Workpieces
from . import advice
from .canvas import PIXELS
from .fit import fit
from .goal import Goal, Verdict
from .lighting import lit_rigs
from .stages import Stage, color_stages, shape_stages, stages_after
from .start import start_heights
from .surface import Sculpture, Surface
from .survey import leverage
from .texels import Texels

_PREDICTION_PATHS, _GLANCE_PATHS = 4096**2, 1024**2
_CLEARLY_BETTER_DB = 2
# A start whose light is this well spread over a few broad tiles only lacks detail.
_TILES, _GATHERED_DB = 16, 30


@dataclass(frozen=True)
class Glimpse:
    verdict: Verdict
    fitted: Callable[[], list[Fitted]]


@dataclass(frozen=True)
class Design:
    fitted: list[Fitted]
    verdicts: list[Verdict]
    efficiencies: list[float]
    warnings: tuple[str, ...] = ()


def design(
    job: DesignJob, folder: JobFolder, on_step: Callable[[Progress, Glimpse | None], None]
) -> Design:
    warnings: dict[str, None] = {}
    warn: Callable[[str], None] = warnings.setdefault
    goals = _goals(job, folder, warn)
    work = goals[0].rig.work
    sculptures = [_sculpture(piece, goals, work) for piece in work.pieces.values()]
    colors = [Texels(t, job.object_named(name).materials[0]) for name, t in work.tints.items()]

    def go_to_start() -> None:
        for sculpture in sculptures:
            sculpture.piece.set_heights(sculpture.start())
        for tint in work.tints.values():
            tint.set_texels(None)

    go_to_start()
    glances = [goal.verdict(_GLANCE_PATHS, job.seed) for goal in goals]
    stages = _stages(job, sculptures, glances, min(goal.blur.width() for goal in goals))
    for progress, verdict in fit(goals, sculptures, colors, stages, job.seed):
        on_step(replace(progress, warnings=tuple(warnings)), Glimpse(verdict, work.fitted))

    on_step(Progress("Checking the result", 1.0, warnings=tuple(warnings)), None)
    result = _judged(goals, job.seed)
    after = [goal.verdict(_GLANCE_PATHS, job.seed) for goal in goals]
    if not _mean_db(after) > _mean_db(glances) + _CLEARLY_BETTER_DB:
        go_to_start()
        if not _mean_db(result.verdicts) > _mean_db((start := _judged(goals, job.seed)).verdicts):
            result = start
            warn(f'"{work.names[0]}" is left as it was, since the fit found nothing better.')
    for goal, verdict, efficiency in zip(goals, result.verdicts, result.efficiencies, strict=True):
        advice.on_efficiency(goal.rig, efficiency, warn)
        advice.on_balance(goal.rig, verdict.picture, verdict.caustic, warn)
    return replace(result, warnings=tuple(warnings))


def _goals(job: DesignJob, folder: JobFolder, warn: Callable[[str], None]) -> list[Goal]:
    pictures = [
        read_picture(folder.input_file(target.picture.file), target.picture.name, PIXELS)
        for target in job.targets
    ]
    goals: list[Goal] = []
    rigs = lit_rigs(job, folder, warn)
    for target, picture in zip(job.targets, pictures, strict=True):
        try:
            goals.append(Goal(next(rigs), target, picture, warn))
        except ReslrbError as error:
            which = f'For "{target.picture.name}": ' if len(job.targets) > 1 else ""
            raise ReslrbError(f"{which}{error}") from None
    return goals


def _sculpture(piece: Piece, goals: Sequence[Goal], work: Workpieces) -> Sculpture:
    # Faces in series each take a share of a step.
    crowding = sum(len(each.faces) for each in work.pieces.values()) ** 0.5
    surfaces = [
        Surface(
            piece, index, crowding * max(leverage(g.rig, g.canvas, piece, index) for g in goals)
        )
        for index in range(len(piece.faces))
    ]
    free = next(free for free in work.job.free_shapes() if free.object == piece.name)
    if free.start:
        for index, surface in enumerate(surfaces):
            points = work.folder.read_grid(free.start, FACE_ARRAYS[index])
            surface.start = start_heights(piece.name, piece.faces[index], points)
    return Sculpture(piece, surfaces)


def _stages(
    job: DesignJob, sculptures: Sequence[Sculpture], start: list[Verdict], blur: float
) -> list[Stage]:
    shaping = shape_stages(job.quality, blur) if sculptures else ()
    grids = [each.shape for sculpture in sculptures for each in sculpture.start() or ()]
    if grids and all(map(_is_gathered, start)):
        shaping = stages_after(
            shaping, round(max(np.prod(np.subtract(g, 1)) for g in grids) ** 0.5)
        )
    tinting = color_stages(job.quality, bool(sculptures)) if job.free_colors() else ()
    return [*shaping, *tinting]


def _is_gathered(verdict: Verdict) -> bool:
    tiles = (resized(each, _TILES, _TILES) for each in (verdict.caustic, verdict.picture))
    return score_db(*(each.max(axis=2) for each in tiles)) > _GATHERED_DB


def _judged(goals: Sequence[Goal], seed: int) -> Design:
    verdicts = [goal.verdict(_PREDICTION_PATHS, seed) for goal in goals]
    return Design(goals[0].rig.work.fitted(), verdicts, [goal.efficiency() for goal in goals])


def _mean_db(verdicts: Sequence[Verdict]) -> float:
    return float(np.mean([verdict.score_db for verdict in verdicts]))
