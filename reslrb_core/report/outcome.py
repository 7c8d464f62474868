"""All that is known of a fit's result."""

from __future__ import annotations

from dataclasses import dataclass, replace

import drjit as dr
import numpy as np

from ..geometry.measures import Measures
from ..job.description import Placement
from ..job.materials import Metal
from ..job.results import Verdict
from ..optim.problem import Problem
from ..optim.variables import Variables
from ..plan.bench import Bench
from ..sheet.facts import Facts, Part, Setting
from ..sheet.shade import mask_size
from ..storage.fitted import Coloring, Fitted
from .accuracy import Accuracy
from .advice import advice_after, advice_on_making
from .parts import export_pose, part_of
from .prediction import Evaluation, Prediction, Shot
from .setting import setting_of
from .tolerances import Tolerances
from .verdict import verdict_as_made, verdict_on


@dataclass(frozen=True)
class Design:
    fitted: list[Fitted]
    evaluations: list[Evaluation]
    shots: list[Shot]
    unshaped: list[Shot]
    """The same shots, before the pieces were shaped."""
    measures: Measures
    facts: Facts
    dropped_paths: int
    traced_paths: int
    frames: tuple[Placement, ...]
    worst: Evaluation
    """That of the target which shows least well. The verdict and the advice are on it."""
    stray: float
    verdict: Verdict
    advice: str


def outcome(
    problem: Problem, result: Variables, paths: int, fitted: list[Fitted] | None = None
) -> Design:
    """Predicted with so many `paths`. `fitted` is what the `result` stands for, if it is known."""
    bench, paintings, state = problem.bench, problem.paintings, problem.state(result)
    fitted, names = fitted or problem.fitted(result), paintings[0].rig.pieces
    shapes = dict(
        zip(bench.pieces, (f for f in fitted if not isinstance(f, Coloring)), strict=True)
    )
    pose = export_pose(bench, names[0], shapes.get(names[0]))
    predictions = [Prediction(each, state, paths) for each in paintings]
    evaluations, is_made = [each.evaluation for each in predictions], shapes and bench.job.polish
    settings, accuracies = [], []
    for painting, prediction in zip(paintings, predictions, strict=True):
        setting, seen = setting_of(state, painting, prediction, pose), prediction.evaluation
        if shapes:
            setting = replace(setting, trials=Tolerances(problem, result, state, painting).trials())
        if is_made:
            accuracies.append(Accuracy.of(bench, painting, state, result.surfaces, seen))
            setting = replace(setting, as_made=accuracies[-1].trials)
        settings.append(setting)
    dr.flush_malloc_cache()
    shots, unshaped = (
        [Shot.of(bench, each, at, result.surfaces) for each in paintings]
        for at in (state, bench.state)
    )
    del state
    dr.flush_malloc_cache()
    stray = max(map(Shot.stray, shots, unshaped)) if shapes else 0
    frames = problem.plan.frames
    is_floor = settings[0].receiver == "Floor"
    parts = tuple(
        part_of(bench, name, shapes.get(name), pose, frames[0], is_floor) for name in names
    )
    worst = int(np.argmin([each.likeness()[0] for each in evaluations]))
    verdict = verdict_on(evaluations[worst], stray)
    advice = advice_after(bench, paintings[worst], result.surfaces, verdict, stray)
    strictest = max(accuracies, key=lambda each: 1 / (each.needed or np.inf), default=None)
    made = verdict_as_made(verdict, strictest) if strictest else verdict
    if strictest and (made != verdict or strictest.shortfall > 1):
        making = advice_on_making(bench.job, strictest)
        advice = making if verdict == "clear" else f"{advice} {making}"
    return Design(
        fitted=fitted,
        evaluations=evaluations,
        shots=shots,
        unshaped=unshaped,
        measures=parts[0].measures
        if len(parts) == 1 and parts[0].measures
        else Measures.of(*shapes.values()),
        facts=_facts(bench, parts, tuple(settings), strictest),
        dropped_paths=sum(each.dropped for each in predictions),
        traced_paths=sum(each.paths for each in predictions),
        frames=frames,
        worst=evaluations[worst],
        stray=stray,
        verdict=made,
        advice=advice,
    )


def _facts(
    bench: Bench, parts: tuple[Part, ...], settings: tuple[Setting, ...], accuracy: Accuracy | None
) -> Facts:
    job, first = bench.job, parts[0]
    is_shaded = bool(job.polish) and not job.counts_other_light
    return Facts(
        *(parts, settings, job.limits, job.polish, (), job.layer_height),
        accuracy=accuracy.needed if accuracy else None,
        waviness=accuracy.held if accuracy else None,
        has_dark_edges=job.dark_edges,
        mask=mask_size(first, settings) if is_shaded and first.is_glass else None,
        needs_shade=is_shaded and isinstance(bench.material_of(first.name), Metal),
    )
