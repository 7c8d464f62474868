"""How an animation's objects move, as far as the heads of their files tell."""

from collections.abc import Sequence

import numpy as np

from ..errors import ReslrbError
from ..job.description import DesignJob, Frame, Placement
from ..storage import files
from ..storage.folder import JobFolder

_RIGID = 1e-4


def pose_of(job: DesignJob, name: str | None, folder: JobFolder) -> np.ndarray:
    """From an object's own coordinates to the job's."""
    if name is None:
        return np.eye(4)
    path = folder.input_file(job.object_named(name).mesh)
    if "poses" not in (shapes := files.shapes_in(path)):
        return np.eye(4)
    if shapes["poses"][1:] != (4, 4) or not shapes["poses"][0]:
        raise files.damaged(path)
    return np.asarray(files.read_arrays(path, "poses")["poses"][0], float)


def deforms(frames: Sequence[Frame], name: str, folder: JobFolder) -> bool:
    versions = set()
    for path in {folder.input_file(each.design.object_named(name).mesh) for each in frames}:
        with files.reading(path) as stream:
            found = files.checksums(stream, path)
        versions.add((found.get("vertices.npy"), found.get("faces.npy")))
    return len(versions) > 1


def check_keeps_its_size(frames: Sequence[Frame], name: str, folder: JobFolder) -> None:
    first = np.linalg.pinv(pose_of(frames[0].design, name, folder))
    for frame in frames:
        turn = (pose_of(frame.design, name, folder) @ first)[:3, :3]
        if np.abs(turn.T @ turn - np.eye(3)).max() > _RIGID or np.linalg.det(turn) < 0:
            raise ReslrbError(
                f'The scale of "{name}" on frame {frame.number} is not that on frame '
                f"{frames[0].number}. Keep it the same, and change its size with a shape key."
            )


def carried(placement: Placement, then: np.ndarray, now: np.ndarray) -> Placement:
    """By a receiver that has gone from one pose to another."""
    if np.array_equal(then, now):
        return placement
    motion = now @ np.linalg.pinv(then)
    centre, right, up = (
        np.array([placement.centre, placement.right, placement.up]) @ motion[:3, :3].T
    )
    return Placement(*(tuple(each.tolist()) for each in (centre + motion[:3, 3], right, up)))
