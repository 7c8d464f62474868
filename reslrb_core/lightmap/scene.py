"""A trace job as a scene, in the coordinates of its first piece.

A piece may have millions of triangles. In its own coordinates they stay as they are while it moves,
so the next frame of an animation can use the same BVH.
"""

from __future__ import annotations

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np

from ..job.description import TraceJob
from ..job.materials import file_of
from ..scene.boxes import Box
from ..scene.build import StaticScene, scene_of
from ..scene.emitters import emitter_of
from ..storage import files
from ..storage.folder import JobFolder
from ..storage.meshes import InstancedMesh
from ..tracer.scene import Scene

# Of a piece's size, so that its box touches none of its faces.
_MARGIN = 1e-3
_MOST_BOXES = 8
_ROUNDING = 1e-5


class BakeScene:
    def __init__(self, job: TraceJob, folder: JobFolder) -> None:
        pieces, receivers = job.pieces(), job.receivers()
        self.from_job = np.linalg.inv(_rigid(_poses(job, folder, pieces[0])[0]))
        # One that is also a receiver stays with the others.
        apart = [name for name in pieces if name not in receivers]
        kept = _Pieces.of(job, folder, apart, self.from_job) if apart else None
        rest = _static(job, folder, self.from_job, left_out=set(apart))
        self.scene = _TwoScenes(rest.scene, kept.static.scene) if kept else Scene(rest.scene)

        parts = [*rest.parts, *(kept.static.parts if kept else ())]
        self.bounds = Box.around(np.concatenate([part.bounds.corners() for part in parts]))
        self.matte = tuple(part.shape for part in parts if not part.casts_caustics)
        self.shiny = tuple(part.shape for part in parts if part.casts_caustics)
        self.casters = tuple(p.shape for p in parts if p.casts_caustics and p.owner in pieces)
        self.receivers = tuple(
            part.shape for part in parts if part.owner in receivers and not part.casts_caustics
        )
        self.receivers_alone = scene_of(self.receivers)
        self.boxes = list(kept.boxes if kept else ())
        """Around the pieces."""
        self.boxes += [
            _box(job, folder, name, self.from_job) for name in pieces if name not in apart
        ]
        if len(self.boxes) > _MOST_BOXES:
            self.boxes[1:] = [Box.around(np.concatenate([b.corners() for b in self.boxes[1:]]))]
        self.emitters = {each: emitter_of(each, job, folder, self.from_job) for each in job.lights}


@dataclass(frozen=True)
class _Pieces:
    digest: str
    poses: np.ndarray
    static: StaticScene
    boxes: list[Box]

    @classmethod
    def of(
        cls, job: TraceJob, folder: JobFolder, names: list[str], from_job: np.ndarray
    ) -> _Pieces:
        """Those of the last job, if they are the same."""
        digest = repr([_all_but_poses(job, folder, name) for name in names])
        poses = from_job @ np.concatenate([_poses(job, folder, name) for name in names])
        if not any(each.digest == digest and _are_close(each.poses, poses) for each in _last):
            _last.clear()
            others = {each.name for each in job.objects} - set(names)
            boxes = [_box(job, folder, name, from_job) for name in names]
            _last.append(cls(digest, poses, _static(job, folder, from_job, others), boxes))
        return _last[0]


_last: list[_Pieces] = []


class _TwoScenes(Scene):
    def __init__(self, static: mi.Scene, other: mi.Scene) -> None:
        super().__init__(static)
        self._other = other

    def intersect(
        self, ray: mi.Ray3f, coherent: mi.Bool, active: mi.Bool
    ) -> mi.PreliminaryIntersection3f:
        first = super().intersect(ray, coherent, active)
        shorter = mi.Ray3f(ray, dr.minimum(ray.maxt, first.t))
        second = self._other.ray_intersect_preliminary(shorter, coherent=coherent, active=active)
        return dr.select(second.is_valid(), second, first)

    def is_blocked(self, ray: mi.Ray3f, coherent: mi.Bool, active: mi.Bool) -> mi.Bool:
        blocked = super().is_blocked(ray, coherent, active)
        return blocked | self._other.ray_test(ray, coherent, active & ~blocked)


def _static(
    job: TraceJob, folder: JobFolder, from_job: np.ndarray, left_out: set[str]
) -> StaticScene:
    apart = {*job.pieces(), *job.receivers()}
    return StaticScene(job, folder, from_job, apart=apart, left_out=left_out, glass_reflects=True)


def _rigid(pose: np.ndarray) -> np.ndarray:
    """Without its scale or mirroring."""
    left, _, right = np.linalg.svd(pose[:3, :3])
    rigid = pose.astype(float)
    rigid[:3, :3] = left @ right * np.linalg.det(left @ right)
    return rigid


def _box(job: TraceJob, folder: JobFolder, name: str, from_job: np.ndarray) -> Box:
    mesh = InstancedMesh.read(folder.input_file(job.object_named(name).mesh), per_face=())
    box = Box.fitted_to(mesh.mesh().transformed(from_job))
    margin = _MARGIN * box.sides().max()
    return Box(box.axes, box.low - margin, box.high + margin)


def _poses(job: TraceJob, folder: JobFolder, name: str) -> np.ndarray:
    path = folder.input_file(job.object_named(name).mesh)
    if "poses" not in files.shapes_in(path):
        return np.eye(4)[None]
    poses = files.read_arrays(path, "poses")["poses"]
    if poses.shape[1:] != (4, 4) or not poses.size:
        raise files.damaged(path)
    return poses


def _all_but_poses(job: TraceJob, folder: JobFolder, name: str) -> list[object]:
    piece = job.object_named(name)
    facts: list[object] = [name, piece.materials]
    for path in map(folder.input_file, filter(None, [piece.mesh, *map(file_of, piece.materials)])):
        with files.reading(path) as stream:
            found = files.checksums(stream, path)
        facts += [size if key == "poses.npy" else (key, crc) for key, (crc, size) in found.items()]
    return facts


def _are_close(poses: np.ndarray, others: np.ndarray) -> bool:
    return bool(np.abs(poses - others).max() <= _ROUNDING * np.abs(poses[:, :3]).max())
