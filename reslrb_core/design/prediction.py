"""A finished design's light and figures, from what its fit found."""

import math
from collections.abc import Sequence
from dataclasses import replace

import mitsuba as mi
import numpy as np

from ..geometry.measures import Measures
from ..job.description import AsItIs, DesignJob
from ..sheet.facts import Facts
from ..storage.fitted import Coloring, Fitted
from ..storage.folder import JobFolder
from .caustic import _PREDICTION_PATHS, Design
from .parts import export_pose, part_of
from .problem import Parameters, Problem
from .tolerancing import setting_of
from .verdict import advice_after, verdict_on


def predict(job: DesignJob, folder: JobFolder, fitted: Sequence[Fitted]) -> Design:
    warnings: dict[str, None] = {}
    problem = Problem(job, folder, warnings.setdefault)
    names = (free.object for free in job.free if not isinstance(free, AsItIs))
    entries = list(zip(names, fitted, strict=True))
    shapes = {name: each for name, each in entries if not isinstance(each, Coloring)}
    colors = {name: each.rgb[::-1] for name, each in entries if isinstance(each, Coloring)}
    result = Parameters(
        tuple(
            replace(
                each, export_cells=round(math.prod(np.subtract(heights.shape, 1)) ** 0.5)
            ).through(heights)
            for each in problem.start.surfaces
            for heights in [shapes[each.piece.name].reliefs[each.index].heights]
        ),
        tuple(
            each.at(mi.TensorXf(colors[each.name] ** (1 / each.power)))
            for each in problem.start.textures
        ),
    )
    work, values = problem.work, problem.values(result)
    pose = export_pose(work, work.names[0], shapes.get(work.names[0]))
    traced = [t.predict(values, _PREDICTION_PATHS[job.quality], job.seed) for t in problem.targets]
    seen = [evaluation for evaluation, _ in traced]
    settings = tuple(
        setting_of(problem, result, values, target, evaluation, pose)
        for target, evaluation in zip(problem.targets, seen, strict=True)
    )
    frames = tuple(target.frame.placement for target in problem.targets)
    parts = tuple(part_of(work, name, shapes.get(name), pose, frames[0]) for name in work.names)
    worst = int(np.argmin([each.likeness()[0] for each in seen]))
    verdict = verdict_on(seen[worst])
    return Design(
        list(fitted),
        seen,
        Measures.of(*shapes.values()),
        Facts(parts, settings, job.limits, work.polish, tuple(warnings), job.layer_height),
        sum(lost for _, lost in traced),
        frames,
        seen[worst],
        verdict,
        advice_after(problem.targets[worst], verdict),
    )
