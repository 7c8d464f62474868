"""All that is known of a fit's result."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.measures import Measures
from ..job.description import Placement
from ..job.results import Verdict
from ..optim.problem import Problem
from ..optim.variables import Variables
from ..sheet.facts import Facts
from ..storage.fitted import Coloring, Fitted
from .advice import advice_after
from .parts import export_pose, part_of
from .prediction import Evaluation, Prediction, Shot
from .tolerances import setting_of
from .verdict import verdict_on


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
    settings = tuple(
        setting_of(problem, result, state, *each, pose)
        for each in zip(paintings, predictions, strict=True)
    )
    shots, unshaped = (
        [Shot.of(bench, each, at, result.surfaces) for each in paintings]
        for at in (state, bench.state)
    )
    stray = max(map(Shot.stray, shots, unshaped)) if shapes else 0
    frames, evaluations = problem.plan.frames, [each.evaluation for each in predictions]
    parts = tuple(part_of(bench, name, shapes.get(name), pose, frames[0]) for name in names)
    worst = int(np.argmin([each.likeness()[0] for each in evaluations]))
    verdict = verdict_on(evaluations[worst], stray)
    return Design(
        fitted=fitted,
        evaluations=evaluations,
        shots=shots,
        unshaped=unshaped,
        measures=parts[0].measures
        if len(parts) == 1 and parts[0].measures
        else Measures.of(*shapes.values()),
        facts=Facts(
            parts, settings, bench.job.limits, bench.job.polish, (), bench.job.layer_height
        ),
        dropped_paths=sum(each.dropped for each in predictions),
        traced_paths=sum(each.paths for each in predictions),
        frames=frames,
        worst=evaluations[worst],
        stray=stray,
        verdict=verdict,
        advice=advice_after(bench, paintings[worst], result.surfaces, verdict, stray),
    )
