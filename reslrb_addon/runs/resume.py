"""What a design's folder remembers of the scene, so that the run can go on after Blender is closed.

It lies in the folder, because the .blend file may not have been saved since the run began.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.storage import files
from ...reslrb_core.storage.folder import JobFolder
from ..arrays import read_points
from ..stored import results
from ..stored.reveal import design_frame
from ..to_job.picture import has_picture
from ..to_job.settings import SURFACES, shaper_entries, target_entries
from .run import user_folder

_FILE = "origin.json"
_NO_EDIT: tuple[str, ...] = (
    "is_active",
    "show_expanded",
    "show_viewport",
    "show_in_editmode",
    "name",
)
# Blender itself changes these on a curve.
_NO_EDIT += ("tag", "eval_time", "texspace_location", "texspace_size")


@dataclass(frozen=True)
class ResumeRecord:
    blend: str
    shapers: dict[str, str]
    """Their fingerprints."""
    targets: list[str]
    poses: dict[str, list[list[float]]]
    warnings: list[str]
    frame: int | None = None
    """That which the fit is for."""

    @classmethod
    def of(cls, scene: Any, poses: dict[str, np.ndarray], warnings: list[str]) -> "ResumeRecord":
        shapers = [entry.shaper for entry in shaper_entries(scene)]
        return cls(
            bpy.data.filepath,
            {
                each.name_full: fingerprint(each)
                for each in shapers
                if each and each.type in SURFACES
            },
            [e.text or e.target.name for e in target_entries(scene) if has_picture(e)],
            {name: pose.tolist() for name, pose in poses.items()},
            warnings,
            design_frame(scene),
        )

    def write(self, folder: JobFolder) -> None:
        files.write(folder.path / _FILE, json.dumps(asdict(self)).encode())


def unfinished(scene: Any) -> tuple[JobFolder, ResumeRecord] | None:
    """The latest design for this scene that has a checkpoint."""
    now = None
    for path in sorted(user_folder("jobs").glob(f"*/{_FILE}"), reverse=True):
        with suppress(ReslrbError, ValueError, TypeError):
            folder, then = JobFolder(path.parent), ResumeRecord(**json.loads(files.read(path)))
            # A file that had no name then may have been saved or recovered since.
            if folder.checkpoint_file.exists() and then.blend in ("", bpy.data.filepath):
                now = now or ResumeRecord.of(scene, {}, [])
                if (then.shapers, then.targets) == (now.shapers, now.targets):
                    return folder, then
    return None


def fingerprint(shaper: Any) -> str:
    """Of all that the shaper's form and place depend on, short of other objects."""
    if shaper.mode == "EDIT":
        shaper.update_from_editmode()
    # An animated piece moves when its artist merely scrubs the timeline.
    is_mesh = shaper.type == "MESH"
    facts = [
        len(shaper.data.polygons) if is_mesh else _settings_of(shaper.data),
        shaper.animation_data is None and np.array(shaper.matrix_basis).tolist(),
    ]
    ours = results.find(shaper, results.SHAPE)
    facts += [fact for each in shaper.modifiers if each not in ours for fact in _settings_of(each)]
    points = read_points(shaper.data) if is_mesh else _control_points(shaper.data)
    return hashlib.sha256(repr(facts).encode() + points.tobytes()).hexdigest()


def _settings_of(struct: Any) -> list[Any]:
    return [
        np.array(value).tolist() if getattr(setting, "is_array", False) else value
        for setting in struct.bl_rna.properties
        if not setting.is_readonly and setting.type != "POINTER"
        if setting.identifier not in _NO_EDIT
        for value in [getattr(struct, setting.identifier)]
    ]


def _control_points(curve: Any) -> np.ndarray:
    places = [point.co.xyz for spline in curve.splines for point in spline.points]
    for point in (point for spline in curve.splines for point in spline.bezier_points):
        places += [point.co, point.handle_left, point.handle_right]
    return np.array(places)
