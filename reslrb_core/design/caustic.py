"""A design job from start to end."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..geometry.carving import Shape
from ..geometry.measures import Measures
from ..image.files import resized
from ..job.description import DesignJob, Placement, Quality
from ..job.results import Progress, Timer, Verdict
from ..scene.dispersion import CHANNEL_WAVELENGTHS
from ..sheet.facts import Facts
from ..storage import files, sizes
from ..storage.checkpoints import Checkpoints
from ..storage.fitted import Coloring, Fitted
from ..storage.folder import JobFolder
from . import diagnostics
from .loop import Fit
from .parameters.displacement import DisplacedSurface
from .parts import export_pose, part_of
from .problem import Parameters, Problem
from .schedule import Finish, Stage, refining, schedule
from .targets import Evaluation
from .tolerancing import setting_of
from .verdict import advice_after, cause_of_failure, verdict_on

_PREDICTION_PATHS: dict[Quality, int] = {"draft": 3072**2, "standard": 4096**2, "final": 4096**2}
_GLANCE_PATHS = 1024**2
_PREVIEW_SECONDS = 0.5
_CLEARLY_BETTER_DB = 2
# A start with no more than this share of its light in the wrong tiles only lacks detail.
_TILES, _MISPLACED = 8, 0.05
# The same for an unshaped piece, in tiles that are as fine as the coarse stages' pixels.
_FINE_TILES, _FAINT = 64, 0.02


@dataclass(frozen=True)
class Preview:
    """The fit as it stands."""

    evaluation: Evaluation
    fitted: Callable[[], list[Fitted]]


@dataclass(frozen=True)
class Design:
    fitted: list[Fitted]
    evaluations: list[Evaluation]
    measures: Measures
    facts: Facts
    dropped_paths: int
    frames: tuple[Placement, ...]
    worst: Evaluation
    """That of the target which shows least well. The verdict and the advice are on it."""
    verdict: Verdict
    advice: str


def design(
    job: DesignJob,
    folder: JobFolder,
    checkpoints: Checkpoints,
    on_step: Callable[[Progress, Preview | None], None],
    stages: Sequence[Stage] | None = None,
    prediction_paths: int | None = None,
) -> Design:
    """`stages` take the place of the schedule for the job's quality."""
    warnings, paths = checkpoints.warnings, prediction_paths or _PREDICTION_PATHS[job.quality]
    warn: Callable[[str], None] = warnings.setdefault
    problem = Problem(job, folder, warn)
    result = start = Parameters(problem.start.surfaces if problem.earlier else ())
    dropped = traced = 0
    if problem.start.surfaces or problem.start.textures:
        before = _evaluations(problem, start, _GLANCE_PATHS)
        stages = stages or _stages(problem, before)
        memory = _expected_memory_mb(problem, stages)
        done = checkpoints.fraction() or 0.0
        on_step(Progress("Starting", done, None, None, tuple(warnings), memory), None)
        fit, timer, due, score = Fit(problem, stages, job.instances), Timer(), 0.0, None
        for fraction in fit.run(checkpoints):
            preview = None
            # Not at every step, since it reads the image back from the device.
            if time.monotonic() >= due and (seen := fit.evaluation()):
                due, score = time.monotonic() + _PREVIEW_SECONDS, seen.score_db
                preview = Preview(seen, partial(_fitted, problem, fit.best.parameters))
            left = timer.seconds_left(fraction)
            on_step(Progress(fit.activity, fraction, score, left, tuple(warnings), memory), preview)
        on_step(Progress("Checking the result", 1.0, warnings=tuple(warnings)), None)
        result, dropped, traced = fit.finish()
        if _is_no_better(problem, result, start, before, paths):
            if not problem.earlier:
                files.remove(folder.checkpoint_file)
                raise diagnostics.nothing_better(
                    problem.targets[0].rig, cause_of_failure(problem.targets)
                )
            result = start
            warn(
                f'"{problem.work.names[0]}" is left as it was, since the fit found nothing better.'
            )
    else:
        on_step(Progress("Checking the result", 1.0, warnings=tuple(warnings)), None)

    values, fitted = problem.values(result), problem.fitted(result)
    work, shapes = problem.work, dict(zip(problem.work.pieces, _shapes(fitted), strict=True))
    pose = export_pose(work, work.names[0], shapes.get(work.names[0]))
    evaluations, settings = [], []
    for target in problem.targets:
        seen, lost = target.predict(values, paths, job.seed)
        dropped, traced = dropped + lost, traced + target.paths_for(paths)
        evaluations.append(seen)
        settings.append(setting_of(problem, result, values, target, seen, pose))
        if not target.is_confined:
            diagnostics.on_efficiency(target.rig, settings[-1].efficiency, warn)
        diagnostics.on_balance(target.rig, seen.picture, seen.caustic, warn)
    measures = _measures(fitted)
    if not problem.work.is_displaced:
        diagnostics.on_limits(job, measures, min(each.score_db for each in evaluations), warn)
    diagnostics.on_dropped(dropped, traced, warn)
    diagnostics.on_making(problem.work, measures, warn)
    frame = problem.targets[0].frame.placement
    parts = tuple(part_of(work, name, shapes.get(name), pose, frame) for name in work.names)
    facts = Facts(
        parts, tuple(settings), job.limits, work.polish, tuple(warnings), job.layer_height
    )
    worst = int(np.argmin([each.likeness()[0] for each in evaluations]))
    verdict, frames = verdict_on(evaluations[worst]), (t.frame.placement for t in problem.targets)
    advice = advice_after(problem.targets[worst], verdict)
    return Design(
        fitted,
        evaluations,
        measures,
        facts,
        dropped,
        (*frames,),
        evaluations[worst],
        verdict,
        advice,
    )


def planned_stages(problem: Problem) -> Sequence[Stage]:
    surfaces, textures = problem.start.surfaces, problem.start.textures
    side = min((surface.side for surface in surfaces), default=math.inf)
    grids = [each.grid(0) for each in surfaces if isinstance(each, DisplacedSurface)]
    finish = Finish(
        problem.work.polish / side,
        bool(surfaces),
        bool(textures),
        any(target.is_confined for target in problem.targets),
        min((math.isqrt(math.prod(grid)) for grid in grids), default=None),
        any(target.is_tangled for target in problem.targets),
        CHANNEL_WAVELENGTHS if all(target.has_fringes for target in problem.targets) else (),
        any(target.is_hollow for target in problem.targets),
    )
    blur = min(target.blur.width for target in problem.targets)
    return schedule(problem.work.job.quality, blur, finish, problem.targets[0].finest_pixel)


def _stages(problem: Problem, before: Sequence[Evaluation]) -> Sequence[Stage]:
    stages, pairs = planned_stages(problem), zip(problem.targets, before, strict=True)
    if problem.earlier:
        is_gathered = all(
            t.is_confined or _misplaced(seen, _TILES) < _MISPLACED for t, seen in pairs
        )
    else:
        # The coarse stages would disturb such light by more than the picture does.
        is_gathered = all(_misplaced(seen, _FINE_TILES) < _FAINT for seen in before)
    return refining(stages) if is_gathered and problem.start.surfaces else stages


def _misplaced(evaluation: Evaluation, tiles: int) -> float:
    """The share of the light that lies in the wrong one of so many tiles across."""
    light, wanted = (
        resized(each.max(axis=2), tiles, tiles) + 1e-30
        for each in (evaluation.caustic, evaluation.picture)
    )
    return float(np.abs(light / light.sum() - wanted / wanted.sum()).sum() / 2)


def _is_no_better(
    problem: Problem,
    result: Parameters,
    start: Parameters,
    before: Sequence[Evaluation],
    paths: int,
) -> bool:
    """Never where the start breaks a limit."""
    shares = problem.limits.shares_used(_measures(problem.fitted(start)))
    if max(shares.values(), default=0) > 1:
        return False
    gain = _mean_db(_evaluations(problem, result, _GLANCE_PATHS)) - _mean_db(before)
    if gain > _CLEARLY_BETTER_DB:
        return False
    new, old = (_evaluations(problem, each, paths) for each in (result, start))
    if not problem.earlier:
        # Paths through a flat face land with no noise, which would outweigh a faint picture.
        new, old = (list(map(_in_tiles, each)) for each in (new, old))
    return not _mean_db(new) > _mean_db(old)


def _in_tiles(seen: Evaluation) -> Evaluation:
    return Evaluation.of(
        *(resized(x, _FINE_TILES, _FINE_TILES) for x in (seen.caustic, seen.picture))
    )


def _expected_memory_mb(problem: Problem, stages: Sequence[Stage]) -> float:
    work = problem.work
    cells = max(stage.level**2 for stage in stages) * max(len(problem.start.surfaces), 1)
    triangles = sizes.triangles_of(work.job, work.folder) * len(problem.targets)
    return sizes.expected_memory_mb(cells, triangles)


def _fitted(problem: Problem, parameters: Parameters) -> list[Fitted]:
    return problem.fitted(problem.projected(parameters))


def _evaluations(problem: Problem, parameters: Parameters, paths: int) -> list[Evaluation]:
    values = problem.values(parameters)
    return [target.evaluate(values, paths, problem.seed) for target in problem.targets]


def _shapes(fitted: Sequence[Fitted]) -> list[Shape]:
    return [each for each in fitted if not isinstance(each, Coloring)]


def _measures(fitted: Sequence[Fitted]) -> Measures:
    return Measures.of(*_shapes(fitted))


def _mean_db(evaluations: Sequence[Evaluation]) -> float:
    return float(np.mean([each.score_db for each in evaluations]))
