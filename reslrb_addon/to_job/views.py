"""Where a target's picture goes: in a frame on its receiver, or in a camera."""

from typing import Any

import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.description import Camera, InCamera, OnReceiver, Picture, Placement
from ..arrays import triple
from .context import ExportContext
from .painted import painted
from .settings import frame_of, optional

# In widths of its view. From there an orthographic camera is as good as one with a perspective.
_FAR_BACK = 100


def export_camera(scene: Any, to_job: np.ndarray) -> Camera | None:
    """That of the shot. None for a panorama, which sees everything."""
    camera = scene.camera
    if not (camera and camera.type == "CAMERA" and camera.data.type in ("PERSP", "ORTHO")):
        return None
    pose = to_job @ np.array(camera.matrix_world.normalized())
    corners = np.array(camera.data.view_frame(scene=scene))
    (right, up, back, eye), (width, height, _) = pose[:3].T, np.ptp(corners, axis=0)
    if not np.cross(right, up).any():
        return None
    centre = eye + pose[:3, :3] @ corners.mean(axis=0)
    if camera.data.type == "ORTHO":
        eye = centre + back * width * _FAR_BACK
    return Camera(triple(eye), _placement(centre, right * width, up), float(height / width))


def export_view(
    entry: Any,
    picture: Picture,
    receiver: str | None,
    to_job: np.ndarray,
    export_context: ExportContext,
) -> OnReceiver | InCamera:
    camera, frame = optional(entry, "camera"), frame_of(entry)
    if not (camera or frame):
        assert receiver
        return OnReceiver(receiver)
    sides = painted(picture, export_context.inputs[picture.file]).sides()
    if camera:
        return _in_camera(camera, entry.id_data, sides, to_job, receiver)
    assert receiver
    return OnReceiver(receiver, _in_frame(frame, sides, to_job, export_context))


def _in_camera(
    camera: Any, scene: Any, sides: np.ndarray, to_job: np.ndarray, receiver: str | None
) -> InCamera:
    """The picture is the largest that fits the view."""
    if camera.data.type != "PERSP":
        raise ReslrbError(f'"{camera.name}" is not a perspective camera. Change its type.')
    pose = to_job @ np.array(camera.matrix_world.normalized())
    corners = np.array(camera.data.view_frame(scene=scene))
    width = sides[0] * min(np.ptp(corners, axis=0)[:2] / sides)
    right, up, _, eye = pose[:3].T
    placement = _placement(eye + pose[:3, :3] @ corners.mean(axis=0), right * width, up)
    return InCamera(tuple(eye.tolist()), placement, receiver)


def _in_frame(
    frame: Any, sides: np.ndarray, to_job: np.ndarray, export_context: ExportContext
) -> Placement:
    """Where an image Empty shows the target: its longer side is the Empty's size."""
    right, up, _, origin = (to_job @ np.array(frame.matrix_world))[:3].T
    right, up = np.array([right, up]) * frame.empty_display_size
    centre = origin + (np.array(frame.empty_image_offset) + 0.5) * sides @ [right, up]
    across, upward = np.linalg.norm([right, up], axis=1)
    if not across * upward > 0:
        raise ReslrbError(f'The frame "{frame.name}" has a scale of zero. Give it a size.')
    if abs(across / upward - 1) > 0.01:
        export_context.warn(
            f'"{frame.name}" is scaled unevenly. The picture keeps its proportions in it.'
        )
    return _placement(centre, right * sides[0] * min(1, upward / across), up)


def _placement(*vectors: np.ndarray) -> Placement:
    return Placement(*(tuple(each.tolist()) for each in vectors))
