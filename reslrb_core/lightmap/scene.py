"""A trace job's scene, with the roles that its surfaces have in a bake."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import replace

import drjit as dr
import mitsuba as mi
import numpy as np

from ..job.description import TraceJob
from ..job.lights import Light
from ..scene.boxes import Box
from ..scene.meshes import scene_of
from ..scene.scene import Scene
from ..scene.state import SceneState
from ..storage.folder import JobFolder
from ..tracer.emitters import Source
from ..tracer.path import Transport
from ..tracer.posed import Bvh, PosedScene

_MOST_BOXES = 8

# A piece may have millions of triangles, and the next frame of an animation can use the same BVH.
_last: list[Scene] = []


def release(keeps_scene: bool) -> None:
    """Before other work in this process. A trace job can use the last scene's BVHs."""
    if not keeps_scene:
        _last.clear()
    dr.flush_malloc_cache()


class BakeScene:
    def __init__(
        self, scene: Scene, job: TraceJob, state: SceneState, is_everywhere: bool = False
    ) -> None:
        """If it `is_everywhere`, every matte surface is a receiver."""
        self._scene, self._pieces, self.from_job = scene, job.pieces(), scene.from_job
        parts, named = scene.parts(state), job.receivers()
        self.matte = tuple(part.shape for part in parts if part.is_matte)
        self.shiny = tuple(part.shape for part in parts if not part.is_matte)
        self.casters = tuple(p.shape for p in parts if not p.is_matte and p.owner in self._pieces)
        self.receivers: tuple[mi.Mesh, ...] = ()
        self._receiving: list[tuple[Bvh, str | None]] = []
        for body in scene.shown(state):
            own = [
                p.shape for p in body.parts if p.is_matte and (is_everywhere or p.owner in named)
            ]
            if own:
                self.receivers += tuple(own)
                bvh = body.bvh if len(own) == len(body.parts) else Bvh(scene_of(own))
                self._receiving.append((bvh, body.name))
        self._enter(state)

    @classmethod
    def load(cls, job: TraceJob, folder: JobFolder, is_everywhere: bool = False) -> BakeScene:
        _last[:] = [Scene.load(job, folder, *_last, glass_reflects=True)]
        return cls(_last[0], job, _last[0].state, is_everywhere)

    def movable(self) -> list[str]:
        return [name for name in self._state.poses if name]

    def changed(self, lights: Iterable[Light], motions: Mapping[str, np.ndarray]) -> BakeScene:
        """With other lights, and after rigid motions in the job's coordinates. It builds no BVH."""
        state, changed = replace(self._state, lights={e.name: e for e in lights}), copy(self)
        for name, motion in motions.items():
            state = self._scene.moved(state, name, motion)
        changed._enter(state)
        return changed

    def transport(
        self, source: Source, depths: tuple[int, int], absorbers: tuple[mi.Shape, ...]
    ) -> AbstractContextManager[Transport]:
        return self._scene.transport(self._state, source, depths, absorbers)

    def _enter(self, state: SceneState) -> None:
        scene, self._state = self._scene, state
        self.scene, self.bounds = scene.geometry(state), scene.bounds(state)
        self.receivers_alone = PosedScene([(b, state.poses[n].rigid) for b, n in self._receiving])
        self.boxes = [scene.box(state, name) for name in self._pieces]
        """Around the pieces."""
        if len(self.boxes) > _MOST_BOXES:
            self.boxes[1:] = [Box.around(np.concatenate([b.corners() for b in self.boxes[1:]]))]
        self.emitters = {light: scene.emitter(light) for light in state.lights.values()}
