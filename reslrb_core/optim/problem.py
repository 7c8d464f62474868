"""A planned job as an optimisation problem: its variables, and what they stand for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import mitsuba as mi
import numpy as np

from ..job.description import FACE_ARRAYS, AsItIs, FreeShape
from ..pieces.constraints import within_bounds
from ..pieces.start import start_heights
from ..plan.bench import Bench
from ..plan.painting import Painting
from ..plan.plan import Plan, Planner
from ..scene.state import SceneState
from ..storage.fitted import Fitted
from ..storage.folder import JobFolder
from .variables import Texture, Variables

OwnLoss = Callable[[mi.TensorXf], mi.Float]
"""Of the linear image in a picture's frame, by [row, column, channel]."""


@dataclass(frozen=True)
class Problem:
    bench: Bench
    plan: Plan
    paintings: Sequence[Painting]
    start: Variables
    is_refining: bool
    """Whether it starts from an earlier design."""
    own_loss: OwnLoss | None = None

    @classmethod
    def of(
        cls, planner: Planner, plan: Plan, folder: JobFolder, own_loss: OwnLoss | None = None
    ) -> Problem:
        bench, (plan, paintings, surfaces) = planner.bench, planner.carry_out(plan)
        job, by_piece = bench.job, bench.by_piece(surfaces)
        for free in (free for free in job.free_shapes() if free.start):
            by_piece[free.object] = [
                each.through(
                    start_heights(
                        free.object, each.face.frame, folder.read_grid(str(free.start), name)
                    )
                )
                for each, name in zip(by_piece[free.object], FACE_ARRAYS, strict=False)
            ]
        textures = (
            Texture.of(name, bench.boxes[name], bench.material_of(name), bench.scene.from_job)
            for name in (free.object for free in job.free_colors())
        )
        start = Variables(tuple(s for group in by_piece.values() for s in group), tuple(textures))
        is_refining = any(free.start for free in job.free_shapes())
        return cls(bench, plan, paintings, start, is_refining, own_loss)

    def state(self, variables: Variables, polish: float = 1) -> SceneState:
        """That of the exported pieces, after this multiple of the job's polish."""
        polish *= self.bench.job.polish
        fields = [each.sampler(polish).evaluate(each.values) for each in variables.surfaces]
        tints = {each.name: each.tint(each.values) for each in variables.textures}
        return replace(self.bench.shaped(fields) if fields else self.bench.state, tints=tints)

    def projected(self, variables: Variables) -> Variables:
        """Within the workshop's limits."""
        return replace(variables, surfaces=tuple(map(within_bounds, variables.surfaces)))

    def fitted(self, variables: Variables) -> list[Fitted]:
        heights: dict[str, list[np.ndarray]] = self.bench.by_piece(
            [each.heights() for each in variables.surfaces]
        )
        textures = {each.name: each for each in variables.textures}
        return [
            self.bench.pieces[free.object].shape(heights[free.object])
            if isinstance(free, FreeShape)
            else textures[free.object].coloring()
            for free in self.bench.job.free
            if not isinstance(free, AsItIs)
        ]
