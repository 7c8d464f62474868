"""A design job from start to end: plan it, fit it, and report on it."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .errors import ReslrbError
from .geometry.carving import Shape
from .geometry.measures import Measures
from .image.files import resized
from .job.description import AsItIs, DesignJob, Placement, Quality
from .job.results import Progress, Report, Timer
from .optim.loop import Fit, Instance, new_instances, restored_instances
from .optim.losses.own import check_loss
from .optim.problem import OwnLoss, Problem
from .optim.schedule import Needs, Stage, refining, schedule
from .optim.variables import Variables
from .plan.bench import naming
from .plan.plan import Plan, Planner
from .report import warnings as warn_of
from .report.advice import cause_of_failure
from .report.check import Forecast, forecast
from .report.outcome import Design, outcome
from .report.prediction import Evaluation, Prediction, Shot, has_fringes
from .scene.dispersion import CHANNEL_WAVELENGTHS
from .storage import files, sizes
from .storage.checkpoints import Checkpoints, Warn
from .storage.fitted import Coloring, Fitted
from .storage.folder import JobFolder

_PREDICTION_PATHS: dict[Quality, int] = {"draft": 3072**2, "standard": 4096**2, "final": 4096**2}
_PREVIEW_SECONDS = 0.5
_CLEARLY_BETTER_DB, _GATHERED = 2, 0.9
# A start with no more than this share of its light in the wrong tiles only lacks detail.
_TILES, _MISPLACED = 8, 0.05
# The same for an unshaped piece, in tiles that are as fine as the coarse stages' pixels.
_FINE_TILES, _FAINT = 64, 0.02


@dataclass(frozen=True)
class Preview:
    """The fit as it stands."""

    shot: Shot
    """Of the first picture, on the fit's own film."""
    frame: Placement
    fitted: Callable[[], list[Fitted]]


def design(
    job: DesignJob,
    folder: JobFolder,
    checkpoints: Checkpoints,
    on_step: Callable[[Progress, Preview | None], None],
    stages: Sequence[Stage] | None = None,
    prediction_paths: int | None = None,
    loss: OwnLoss | None = None,
) -> Design:
    """`stages` take the place of the schedule for the job's quality."""
    warnings: dict[str, None] = {}
    warn: Warn = warnings.setdefault

    def tell(
        stage: str, fraction: float, preview: Preview | None = None, **more: float | None
    ) -> None:
        on_step(Progress(stage, fraction, warnings=tuple(warnings), **more), preview)

    planned = partial(Problem.of, Planner(job, folder, warn), folder=folder, own_loss=loss)
    saved, paths = checkpoints.load(warn), prediction_paths or _PREDICTION_PATHS[job.quality]
    instances = restored_instances(saved.arrays, planned) if saved else []
    problem = _examined(instances[0].problem if saved else planned(Plan()), warn)
    result, dropped, traced = problem.start, 0, 0
    for painting in problem.paintings if loss else ():
        check_loss(loss, painting.painted.shape)
    if (result.surfaces and job.strength) or result.textures:
        stages, done = stages or _stages(problem), saved.fraction if saved else 0
        memory = _expected_memory_mb(problem, stages)
        tell("Starting", done, expected_memory_mb=memory)
        fit = Fit(instances or new_instances(problem, planned), stages)
        timer, due, score = Timer(), 0.0, None
        for fraction in fit.run(checkpoints, done, warn):
            preview = None
            # Not at every step, since it reads the image back from the device.
            if time.monotonic() >= due and (preview := preview_of(fit.best)):
                due, score = time.monotonic() + _PREVIEW_SECONDS, preview.shot.evaluation().score_db
            left = timer.seconds_left(fraction)
            tell(
                fit.activity,
                fraction,
                preview,
                score_db=score,
                seconds_left=left,
                expected_memory_mb=memory,
            )
        problem, dropped, traced = fit.best.problem, fit.best.dropped, fit.best.paths
        result = problem.projected(fit.best.variables)
    tell("Checking the result", 1.0)
    found = outcome(problem, result, paths)
    if traced and not loss and _is_no_better(problem, found, paths):
        name, bench = problem.paintings[0].rig.piece_name, problem.bench
        if not problem.is_refining:
            files.remove(folder.checkpoint_file)
            raise ReslrbError(
                f'The fit found nothing better than "{name}" as it is, which is left as it was. '
                f"{cause_of_failure(bench, problem.paintings)}"
            )
        warn(f'"{name}" is left as it was, since the fit found nothing better.')
        found = outcome(problem, problem.start, paths)
    return _with_warnings(problem, found, dropped, traced, warnings)


def predict(job: DesignJob, folder: JobFolder, fitted: Sequence[Fitted]) -> Design:
    """A finished design's light and figures, from what its fit found."""
    warnings: dict[str, None] = {}
    report = folder.read_report()
    plan = Plan(
        report.frames if isinstance(report, Report) else (), has_windows=False, frees_rims=True
    )
    problem = problem_of(job, folder, warnings.setdefault, plan)
    names = (free.object for free in job.free if not isinstance(free, AsItIs))
    entries = list(zip(names, fitted, strict=True))
    reliefs = (r for _, each in entries if not isinstance(each, Coloring) for r in each.reliefs)
    surfaces = (
        replace(
            surface, export_cells=round(math.prod(np.subtract(heights.shape, 1)) ** 0.5)
        ).through(heights)
        for surface, heights in zip(
            problem.start.surfaces, (r.heights for r in reliefs), strict=True
        )
    )
    colors = {name: each for name, each in entries if isinstance(each, Coloring)}
    result = Variables(
        tuple(surfaces), tuple(t.through(colors[t.name]) for t in problem.start.textures)
    )
    found = outcome(problem, result, _PREDICTION_PATHS[job.quality], list(fitted))
    return _with_warnings(problem, found, 0, 0, warnings)


def check(job: DesignJob, folder: JobFolder) -> Forecast:
    warnings: dict[str, None] = {}
    problem = problem_of(job, folder, warnings.setdefault)
    return forecast(problem, planned_stages(problem), tuple(warnings))


def problem_of(job: DesignJob, folder: JobFolder, warn: Warn, plan: Plan | None = None) -> Problem:
    return _examined(Problem.of(Planner(job, folder, warn), plan or Plan(), folder), warn)


def planned_stages(problem: Problem) -> Sequence[Stage]:
    surfaces, paintings, job = problem.start.surfaces, problem.paintings, problem.bench.job
    is_fringed = all(has_fringes(each, problem.bench.state) for each in paintings)
    needs = Needs(
        polish=job.polish / min((s.face.side / s.zoom for s in surfaces), default=math.inf),
        blur=min(each.blur.width for each in paintings),
        gathered=min(each.gathered for each in paintings),
        unlit=max(each.unlit for each in paintings),
        pixel=paintings[0].finest_pixel,
        finest_level=min((s.face.most_cells / s.zoom for s in surfaces), default=math.inf),
        has_shape=bool(surfaces and job.strength),
        has_color=bool(problem.start.textures),
        wavelengths=CHANNEL_WAVELENGTHS if is_fringed else (),
    )
    return schedule(job.quality, needs)


def _examined(problem: Problem, warn: Warn) -> Problem:
    for painting in problem.paintings:
        with naming(problem.bench.job, painting.target):
            warn_of.before_fit(problem.bench, painting, warn)
    return problem


def _with_warnings(
    problem: Problem, found: Design, dropped: int, traced: int, warnings: dict[str, None]
) -> Design:
    found = replace(found, dropped_paths=found.dropped_paths + dropped)
    warn_of.after_fit(problem, found, traced + found.traced_paths, warnings.setdefault)
    return replace(found, facts=replace(found.facts, warnings=tuple(warnings)))


def preview_of(instance: Instance) -> Preview | None:
    if not (seen := instance.seen()):
        return None
    (light, raster), problem, variables = seen, instance.problem, instance.variables
    picture = problem.paintings[0].picture
    picture = raster.painted(picture if light.shape[2] == 3 else picture.max(axis=2, keepdims=True))
    other = problem.paintings[0].other_light_on(raster, light.shape[2])
    shot, frame = Shot(raster, picture, light - other, other), problem.plan.frames[0]
    return Preview(shot, frame, lambda: problem.fitted(problem.projected(variables)))


def _stages(problem: Problem) -> Sequence[Stage]:
    """Without the coarse ones where the light is in place already, and only lacks detail."""
    stages = planned_stages(problem)
    if not problem.start.surfaces:
        return stages
    if min(each.gathered for each in problem.paintings) < _GATHERED:
        return refining(stages) if problem.is_refining else stages
    tiles, most = (_TILES, _MISPLACED) if problem.is_refining else (_FINE_TILES, _FAINT)
    is_in_place = all(_misplaced(each, tiles) < most for each in _start_shots(problem))
    return refining(stages) if is_in_place else stages


def _misplaced(shot: Shot, tiles: int) -> float:
    """The share of the light that lies in the wrong one of so many tiles across the frame."""
    seen = shot.evaluation()
    light, wanted = (
        resized(x.max(axis=2), tiles, tiles) + 1e-30 for x in (seen.caustic, seen.picture)
    )
    return float(np.abs(light / light.sum() - wanted / wanted.sum()).sum() / 2)


def _is_no_better(problem: Problem, found: Design, paths: int) -> bool:
    """Than the start. A start that breaks a limit is worse than any result."""
    before = _start_shots(problem) if problem.is_refining else found.unshaped
    new, old = ([each.evaluation() for each in shots] for shots in (found.shots, before))
    gain = _mean_db(new) - _mean_db(old)
    # The shots have no noise, so they show even a faint picture, but they are coarse.
    if gain > (_CLEARLY_BETTER_DB if problem.is_refining else 0):
        return False
    shapes: list[Shape] = [f for f in problem.fitted(problem.start) if not isinstance(f, Coloring)]
    if max(problem.bench.job.limits.shares_used(Measures.of(*shapes)).values(), default=0) > 1:
        return False
    state = problem.state(Variables(problem.start.surfaces))
    old = [Prediction(each, state, paths).evaluation for each in problem.paintings]
    return not _mean_db(found.evaluations) > _mean_db(old)


def _start_shots(problem: Problem) -> list[Shot]:
    surfaces = problem.start.surfaces
    state = problem.state(Variables(surfaces)) if problem.is_refining else problem.bench.state
    return [Shot.of(problem.bench, each, state, surfaces) for each in problem.paintings]


def _expected_memory_mb(problem: Problem, stages: Sequence[Stage]) -> float:
    cells = max(stage.level**2 for stage in stages) * max(len(problem.start.surfaces), 1)
    meshes = problem.bench.scene.assets.meshes.values()
    return sizes.expected_memory_mb(cells, sum(len(m.faces) * len(m.poses) for m in meshes))


def _mean_db(evaluations: Sequence[Evaluation]) -> float:
    return float(np.mean([each.score_db for each in evaluations]))
