"""One design of an animation, fitted from nothing or from the fit before it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..design import Preview, planned_stages, preview_of
from ..job.description import DesignJob
from ..job.limits import NO_LIMITS
from ..optim.loop import Fit, Instance, new_instances, restored_instances
from ..optim.problem import Problem
from ..optim.schedule import Stage
from ..pieces.surface import Surface
from ..plan.plan import Plan, Planner
from ..report import warnings as warn_of
from ..report.verdict import pattern_correlation, verdict_on
from ..storage import codec
from ..storage.checkpoints import Checkpoints
from ..storage.fits import FrameFit, Notes, digest
from ..storage.folder import JobFolder
from ..storage.layouts import Layout
from .follow import following, start_from
from .motion import carried, pose_of

# One path in so many is watched, and has moved if it lands so many pixels away.
_WATCHED, _MOVED = 64, 0.02
# A fit has lost the picture, as at a cut, when it lacks this much more likeness than was expected.
_LOST_FACTOR, _LOST_MARGIN = 2, 0.08
# A face that is only rendered needs no more cells for each half wave of its finest mode.
_CELLS_A_HALF_WAVE = 1.5
# A caustic that moves hides its own faults, while those of the picture would flicker.
_FOCUS = 8

OnStep = Callable[[float, Callable[[], Preview | None]], None]
"""Hears the share of a fit that is done."""


@dataclass(frozen=True)
class PlannedFrame:
    planner: Planner
    problem: Problem
    folder: JobFolder
    last: FrameFit | None
    """The fit that it goes on from."""
    receivers: np.ndarray
    warnings: dict[str, None]

    @classmethod
    def of(
        cls,
        job: DesignJob,
        folder: JobFolder,
        layouts: Mapping[str, Layout],
        last: FrameFit | None,
        grids: Sequence[tuple[int, ...]],
    ) -> PlannedFrame:
        """`grids` are those of the animation's faces, once any frame has been fitted."""
        warnings = dict.fromkeys(job.warnings)
        posed = {name: each.posed(pose_of(job, name, folder)) for name, each in layouts.items()}
        planner = Planner(job, folder, warnings.setdefault, posed)
        receivers = np.array([pose_of(job, each.view.object, folder) for each in job.targets])
        plan = _plan_after(last, receivers) if last else Plan(focus=_FOCUS)
        problem = _on_grids(Problem.of(planner, plan, folder), grids)
        for painting in problem.paintings:
            warn_of.before_fit(problem.bench, painting, warnings.setdefault)
        return cls(planner, problem, folder, last, receivers, warnings)

    def is_like_the_last(self) -> bool:
        """Whether nothing has changed that bears on the pictures."""
        if not self.last or self.last.notes.pictures != self._pictures():
            return False
        return bool(np.abs(self._landings() - self.last.landings).max() < _MOVED)

    def fitted(self, key: str, on_step: OnStep) -> FrameFit:
        problem, rests = self.problem, self._rests()
        if last := self.last:
            instance = Instance(problem, start_from(last, problem, rests))
            stages = following(planned_stages(problem))
            total, done = sum(stage.steps for stage in stages), 0
            for stage, step in ((each, n) for each in stages for n in range(each.steps)):
                instance.step(stage, step, step / stage.steps)
                on_step((done := done + 1) / total, lambda: preview_of(instance))
            instance.leave_stage()
            found = self._result(instance, rests, last.notes.expected)
            if 1 - found.notes.likeness < _LOST_FACTOR * (1 - last.notes.expected) + _LOST_MARGIN:
                return found
        return self._result(self._from_nothing(key, on_step), rests)

    def _from_nothing(self, key: str, on_step: OnStep) -> Instance:
        """The pictures keep their places, and all else is planned anew."""
        warn, checkpoints = self.warnings.setdefault, Checkpoints(self.folder.checkpoint_file, key)

        def planned(plan: Plan) -> Problem:
            frames = self.problem.plan.frames if self.last else plan.frames
            plan = replace(plan, frames=frames, focus=_FOCUS)
            return _on_grids(Problem.of(self.planner, plan, self.folder), grids)

        grids, saved = [each.shape for each in self._rests()], checkpoints.load(warn)
        if saved:
            instances = restored_instances(saved.arrays, planned)
        else:
            instances = new_instances(planned(Plan()) if self.last else self.problem, planned)
        fit = Fit(instances, planned_stages(instances[0].problem))
        # A finished one is left out, since its last step shows the light that is reported.
        for fraction in fit.run(checkpoints, min(saved.fraction, 0.99) if saved else 0, warn):
            on_step(fraction, lambda: preview_of(fit.best))
        return fit.best

    def _result(
        self, instance: Instance, rests: Sequence[np.ndarray], expected: float | None = None
    ) -> FrameFit:
        problem, preview = instance.problem, preview_of(instance)
        surfaces = instance.variables.surfaces
        # Waves can take a relief past its default depth, and scaling it back would defocus it.
        if expected is None or problem.bench.job.limits != NO_LIMITS:
            surfaces = problem.projected(instance.variables).surfaces
        rises = [each.heights() - rest for each, rest in zip(surfaces, rests, strict=True)]
        seen = preview.shot.evaluation() if preview else None
        likeness = round(pattern_correlation(seen), 3) if seen else 0.0
        notes = Notes(
            codec.to_json(problem.plan).decode(),
            self._pictures(),
            likeness,
            likeness if expected is None else expected,
            verdict_on(seen) if seen else "failed",
            tuple(self.warnings),
        )
        light = seen.caustic if seen else 0 * problem.paintings[0].picture
        return FrameFit(rests, rises, self.receivers, self._landings(), light, notes)

    def _rests(self) -> list[np.ndarray]:
        return [each.at_rest().heights() for each in self.problem.start.surfaces]

    def _pictures(self) -> tuple[str, ...]:
        return tuple(digest(each.painted.tobytes()) for each in self.problem.paintings)

    def _landings(self) -> np.ndarray:
        """In pixels, with the blur, and with how far a slight slope moves the light."""
        parts: list[np.ndarray] = []
        for each in self.problem.paintings:
            places = each.frame.pixels_of(each.survey.sharp.points[::_WATCHED])
            is_needed = (each.needs * each.survey.sharp.flux)[::_WATCHED, None] > 0
            parts += [np.where(is_needed, places, 0).ravel(), np.array([each.blur.width])]
            parts.append(np.multiply(each.leverages, 0.01))
        return np.nan_to_num(np.concatenate(parts)).astype(np.float32)


def _plan_after(last: FrameFit, receivers: np.ndarray) -> Plan:
    """An automatic frame stays where it lay on its receiver."""
    plan: Plan = codec.from_data(Plan, codec.parse_json(last.notes.plan.encode()))
    frames = map(carried, plan.frames, last.receivers, receivers)
    return replace(plan, frames=tuple(frames), units_mm=())


def _on_grids(problem: Problem, grids: Sequence[tuple[int, ...]]) -> Problem:
    """All frames share their grids. The first chooses ones that take little room."""
    surfaces, finest = problem.start.surfaces, planned_stages(problem)[-1]
    cells = (
        map(_cells_of, surfaces, grids)
        if grids
        else (_fewest_cells(each, finest, problem) for each in surfaces)
    )
    surfaces = tuple(replace(s, export_cells=n) for s, n in zip(surfaces, cells, strict=True))
    return replace(problem, start=replace(problem.start, surfaces=surfaces))


def _fewest_cells(surface: Surface, finest: Stage, problem: Problem) -> int:
    if problem.bench.job.polish:
        return surface.export_cells
    return min(surface.export_cells, math.ceil(_CELLS_A_HALF_WAVE * finest.level * surface.zoom))


def _cells_of(surface: Surface, grid: tuple[int, ...]) -> int:
    near = round(math.sqrt((grid[0] - 1) * (grid[1] - 1)))
    offsets = sorted(range(-near + 1, near), key=abs)
    return next(near + n for n in offsets if surface.face.grid(near + n) == grid)
