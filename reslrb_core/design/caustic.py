"""A design job from start to end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import ReslrbError
from ..geometry.measures import Measures
from ..image.files import resized
from ..image.reading import read_picture
from ..image.score import score_db
from ..job.description import FACE_ARRAYS, DesignJob
from ..job.results import Progress
from ..scene.pieces import Piece
from ..scene.workpieces import Workpieces
from ..sheet.facts import Facts
from ..storage import sizes
from ..storage.checkpoints import Checkpoints
from ..storage.fitted import Fitted
from ..storage.folder import JobFolder
from . import advice
from .attempt import Attempt
from .canvas import PIXELS
from .dossier import part_of, setting_of
from .fit import Fit
from .goal import Goal, Verdict
from .lighting import lit_rigs
from .losses import is_line_art
from .stages import Stage, color_stages, shape_stages, smoothed, stages_after
from .start import start_heights
from .surface import Sculpture, Surface
from .survey import leverage
from .texels import Texels

_PREDICTION_PATHS, _GLANCE_PATHS = 4096**2, 1024**2
_CLEARLY_BETTER_DB = 2
# In widths of the piece. With less, even the steepest face would hardly move the light.
_LEAST_LEVERAGE = 0.1
# A start whose light is this well spread over a few broad tiles only lacks detail.
_TILES, _GATHERED_DB = 16, 30
_SHARP_PIXELS = 0.5


@dataclass(frozen=True)
class Glimpse:
    verdict: Verdict
    fitted: Callable[[], list[Fitted]]


@dataclass(frozen=True)
class Design:
    fitted: list[Fitted]
    verdicts: list[Verdict]
    measures: Measures
    facts: Facts


def design(
    job: DesignJob,
    folder: JobFolder,
    checkpoints: Checkpoints,
    on_step: Callable[[Progress, Glimpse | None], None],
) -> Design:
    warnings = checkpoints.warnings
    warn: Callable[[str], None] = warnings.setdefault
    goals = _goals(job, folder, warn)
    work = goals[0].rig.work
    leverages = {
        piece: [_leverage(goals, piece, index) for index in range(len(piece.faces))]
        for piece in work.pieces.values()
    }

    def new_sculptures() -> list[Sculpture]:
        return [_sculpture(piece, each, work) for piece, each in leverages.items()]

    sculptures = new_sculptures()
    colors = [Texels(t, job.object_named(name).materials[0]) for name, t in work.tints.items()]

    def go_to_start() -> None:
        for sculpture in sculptures:
            sculpture.piece.set_heights(sculpture.start())
        for tint in work.tints.values():
            tint.set_texels(None)

    go_to_start()
    may_stay = max(job.limits.shares_used(_measures(work)).values(), default=0) <= 1
    glances = _verdicts(goals, _GLANCE_PATHS, job.seed)
    stages = _stages(job, goals, sculptures, glances)
    memory = _expected_memory_mb(job, folder, stages, work)
    if stages:
        fit = Fit(goals, lambda: Attempt(new_sculptures(), colors), stages, job.instances, job.seed)
        for progress, seen in fit.run(checkpoints):
            progress = replace(progress, warnings=tuple(warnings), expected_memory_mb=memory)
            on_step(progress, Glimpse(seen, work.fitted) if seen else None)

    on_step(Progress("Checking the result", 1.0, warnings=tuple(warnings)), None)
    verdicts = _verdicts(goals, _PREDICTION_PATHS, job.seed)
    gain = _mean_db(_verdicts(goals, _GLANCE_PATHS, job.seed)) - _mean_db(glances)
    if stages and may_stay and not gain > _CLEARLY_BETTER_DB:
        go_to_start()
        if _mean_db(verdicts) > _mean_db(start := _verdicts(goals, _PREDICTION_PATHS, job.seed)):
            fit.best().install()
        else:
            verdicts = start
            warn(f'"{work.names[0]}" is left as it was, since the fit found nothing better.')

    measures, scenes = _measures(work), []
    advice.on_limits(job, measures, min(verdict.score_db for verdict in verdicts), warn)
    for goal, verdict in zip(goals, verdicts, strict=True):
        scenes.append(setting_of(goal, verdict, max(map(max, leverages.values()), default=0)))
        advice.on_efficiency(goal.rig, scenes[-1].efficiency, warn)
        advice.on_balance(goal.rig, verdict.picture, verdict.caustic, warn)
    parts = tuple(part_of(work, name) for name in work.names)
    facts = Facts(parts, tuple(scenes), job.limits, tuple(warnings))
    return Design(work.fitted(), verdicts, measures, facts)


def _goals(job: DesignJob, folder: JobFolder, warn: Callable[[str], None]) -> list[Goal]:
    pictures = [
        read_picture(folder.input_file(each.file), each.name, PIXELS, each.invert)
        for each in (target.picture for target in job.targets)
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


def _leverage(goals: Sequence[Goal], piece: Piece, index: int) -> float:
    """For the goal whose light this face moves most."""
    pixels = {goal: leverage(goal.rig, goal.canvas, piece, index) for goal in goals}
    goal = max(goals, key=pixels.__getitem__)
    if pixels[goal] * goal.canvas.pixel_mm < _LEAST_LEVERAGE * min(piece.faces[index].size):
        raise ReslrbError(
            f'"{piece.name}" cannot move its light far enough on "{goal.rig.receiver_name}" to '
            "paint a picture. Use a longer throw, a smaller size or a higher index (ior)."
        )
    return pixels[goal]


def _sculpture(piece: Piece, leverages: list[float], work: Workpieces) -> Sculpture:
    # Faces in series each take a share of a step.
    crowding = sum(len(each.faces) for each in work.pieces.values()) ** 0.5
    surfaces = [
        Surface(piece, i, crowding * each, work.job.limits) for i, each in enumerate(leverages)
    ]
    free = next(free for free in work.job.free_shapes() if free.object == piece.name)
    if free.start:
        for index, surface in enumerate(surfaces):
            points = work.folder.read_grid(free.start, FACE_ARRAYS[index])
            surface.start = start_heights(piece.name, piece.faces[index], points)
    return Sculpture(piece, surfaces)


def _stages(
    job: DesignJob, goals: Sequence[Goal], sculptures: Sequence[Sculpture], start: list[Verdict]
) -> list[Stage]:
    is_polished = bool(job.limits.cutter_radius)
    is_smooth = is_polished or (job.quality != "draft" and _needs_no_creases(goals))
    blur = min(goal.blur.width() for goal in goals)
    shaping = shape_stages(job.quality, blur, is_smooth) if sculptures else ()
    grids = [each.shape for sculpture in sculptures for each in sculpture.start() or ()]
    if grids and all(map(_is_gathered, start)):
        shaping = stages_after(
            shaping, round(max(np.prod(np.subtract(g, 1)) for g in grids) ** 0.5)
        )
    if is_smooth:
        shaping = smoothed(shaping, is_polished)
    tinting = color_stages(job.quality, bool(sculptures)) if job.free_colors() else ()
    return [*shaping, *tinting]


def _needs_no_creases(goals: Sequence[Goal]) -> bool:
    """One photograph, from a clear slab in sharp light, loses little by a smooth face."""
    work, (goal, *others) = goals[0].rig.work, goals
    are_slabs = all(type(piece) is Piece for piece in work.pieces.values())
    is_plain = are_slabs and not (others or work.tints or is_line_art(goal.picture))
    return is_plain and goal.blur.width() < _SHARP_PIXELS


def _expected_memory_mb(
    job: DesignJob, folder: JobFolder, stages: Sequence[Stage], work: Workpieces
) -> float:
    faces = sum(len(piece.faces) for piece in work.pieces.values())
    cells = max((stage.across**2 for stage in stages), default=0) * (faces or 1)
    return sizes.expected_memory_mb(cells, sizes.triangles_of(job, folder) * len(job.targets))


def _is_gathered(verdict: Verdict) -> bool:
    tiles = (resized(each, _TILES, _TILES) for each in (verdict.caustic, verdict.picture))
    return score_db(*(each.max(axis=2) for each in tiles)) > _GATHERED_DB


def _verdicts(goals: Sequence[Goal], paths: int, seed: int) -> list[Verdict]:
    return [goal.verdict(paths, seed) for goal in goals]


def _measures(work: Workpieces) -> Measures:
    return Measures.of(*(piece.fitted() for piece in work.pieces.values()))


def _mean_db(verdicts: Sequence[Verdict]) -> float:
    return float(np.mean([verdict.score_db for verdict in verdicts]))
