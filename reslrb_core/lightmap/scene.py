"""A trace job's scene, with the roles that its surfaces have in a bake."""

from __future__ import annotations

from contextlib import AbstractContextManager

import mitsuba as mi
import numpy as np

from ..job.description import TraceJob
from ..scene.boxes import Box
from ..scene.meshes import scene_of
from ..scene.scene import Scene
from ..scene.state import SceneState
from ..storage.folder import JobFolder
from ..tracer.emitters import Source
from ..tracer.path import Transport

_MOST_BOXES = 8

# A piece may have millions of triangles, and the next frame of an animation can use the same BVH.
_last: list[Scene] = []


class BakeScene:
    def __init__(self, scene: Scene, job: TraceJob, state: SceneState) -> None:
        self._scene, self._state, self.from_job = scene, state, scene.from_job
        self.scene, self.bounds = scene.geometry(state), scene.bounds(state)
        parts, pieces, receivers = scene.parts(state), job.pieces(), job.receivers()
        self.matte = tuple(part.shape for part in parts if part.is_matte)
        self.shiny = tuple(part.shape for part in parts if not part.is_matte)
        self.casters = tuple(p.shape for p in parts if not p.is_matte and p.owner in pieces)
        self.receivers = tuple(p.shape for p in parts if p.is_matte and p.owner in receivers)
        self.receivers_alone = scene_of(self.receivers)
        """As they stood when the scene was loaded."""
        self.boxes = [scene.box(state, name) for name in pieces]
        """Around the pieces."""
        if len(self.boxes) > _MOST_BOXES:
            self.boxes[1:] = [Box.around(np.concatenate([b.corners() for b in self.boxes[1:]]))]
        self.emitters = {light: scene.emitter(light) for light in state.lights.values()}

    @classmethod
    def load(cls, job: TraceJob, folder: JobFolder) -> BakeScene:
        _last[:] = [Scene.load(job, folder, *_last, glass_reflects=True)]
        return cls(_last[0], job, _last[0].state)

    def transport(
        self, source: Source, depths: tuple[int, int], absorbers: tuple[mi.Shape, ...]
    ) -> AbstractContextManager[Transport]:
        return self._scene.transport(self._state, source, depths, absorbers)
