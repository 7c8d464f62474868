"""Where a fit would put its pictures, in the scene as it stands."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from dataclasses import replace

import numpy as np

from ..image.reading import read_picture
from ..job.description import DesignJob, Placement, TraceJob
from ..job.live import Framing, LiveState, Motion
from ..job.materials import Vector
from ..plan.bench import Bench, naming
from ..plan.layout import frame_of
from ..plan.raster import PIXELS
from ..plan.survey import Survey
from ..storage.folder import JobFolder
from ..storage.meshes import InstancedMesh

Corners = tuple[Vector, ...]


def frames_of(
    scene: TraceJob, folder: JobFolder, pictures: JobFolder, state: LiveState, framing: Framing
) -> Generator[Corners | None]:
    """It also yields between the steps of planning, so that a new state need not wait for all."""
    job = DesignJob(
        objects=scene.objects,
        lights=state.lights,
        counts_other_light=True,
        keeps_look=True,
        **vars(framing),
    )
    bench = Bench.load(job, _Moved(folder, scene, state.motions), _unheard)
    for target, rig in zip(job.targets, bench.rigs, strict=True):
        yield None
        with naming(job, target):
            given, survey = target.picture, Survey.of(bench, rig)
            yield None
            path = pictures.input_file(given.file)
            picture = read_picture(path, given.name, PIXELS, given.invert, _unheard)
            frame = frame_of(bench, survey, picture, target.view, _unheard)
        yield corners_of(frame.placement, frame.shape)


def corners_of(placement: Placement, shape: tuple[int, int]) -> Corners:
    """Anticlockwise from the bottom left, for a picture of these rows and columns."""
    right = np.array(placement.right)
    up = np.cross(np.cross(right, placement.up), right)
    up *= np.linalg.norm(right) / np.linalg.norm(up) * shape[0] / shape[1]
    signs = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
    return tuple(map(tuple, (placement.centre + signs @ [right, up]).tolist()))


class _Moved(JobFolder):
    """Gives each mesh where its object has been moved to."""

    def __init__(self, folder: JobFolder, job: TraceJob, motions: Iterable[Motion]) -> None:
        super().__init__(folder.path)
        self._motions = {job.object_named(each.object).mesh: each.matrix for each in motions}

    def read_mesh(self, name: str) -> InstancedMesh:
        mesh = super().read_mesh(name)
        motion = np.reshape(self._motions.get(name, np.eye(4)), (4, 4))
        return replace(mesh, poses=motion @ mesh.poses)


def _unheard(_: str) -> None:
    """A check or a fit gives the warnings."""
