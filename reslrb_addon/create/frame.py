"""The Empty that shows the picture on the receiver."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.geometry.mesh import moved
from ...reslrb_core.job.description import Placement
from ..stored import results
from ..to_job.painted import painted
from ..to_job.picture import has_picture, picture_of
from .selection import select

_MADE_TO_SHOW = "reslrb_painted"
# In sizes of the frame. Enough that the receiver does not hide it.
_LIFT = 0.002


def add_frame(context: Any, entry: Any, placement: Placement, from_job: np.ndarray) -> None:
    right, up = (Vector(from_job[:3, :3] @ each) for each in (placement.right, placement.up))
    normal = right.cross(up).normalized()
    turn = Matrix((right.normalized(), normal.cross(right).normalized(), normal)).transposed()
    width = painted(*picture_of(entry)).sides()[0] if has_picture(entry) else 1
    frame: Any = bpy.data.objects.new("Frame", None)
    frame.empty_display_size = right.length / width
    # The lift alone is lost in the viewport's depth, from afar.
    frame.empty_image_depth = "FRONT"
    centre = Vector(moved(np.array(placement.centre), from_job))
    frame.matrix_world = Matrix.LocRotScale(centre + normal * _LIFT * right.length, turn, None)
    context.collection.objects.link(frame)
    deleted = entry.frame and not entry.frame.users_scene and entry.frame
    entry.frame = frame
    results.remove_unused(filter(None, [deleted]))
    select(context, [frame])


def show_target(settings: Any, _: object = None) -> None:
    frame = settings.frame
    if frame and frame.type == "EMPTY" and not frame.library:
        earlier = frame.data
        frame.empty_display_type, frame.data = "IMAGE", _image_to_show(settings)
        if earlier and _MADE_TO_SHOW in earlier:
            results.remove_unused([earlier])


def _image_to_show(entry: Any) -> Any:
    """The artist's own, unless Blender would show it otherwise than it will be painted."""
    try:
        shown = painted(*picture_of(entry))
    except ReslrbError:  # The panel says what is wrong with it.
        return entry.target
    size = np.array(entry.target.size if entry.target else (0, 0))
    if size.any() and not entry.invert and np.allclose(size / size.max(), shown.sides(), atol=0.01):
        return entry.target
    image: Any = bpy.data.images.new("Painted picture", *shown.color.shape[1::-1])
    rgba = np.pad(shown.color[::-1] / 255, ((0, 0), (0, 0), (0, 1)), constant_values=1)
    image.pixels.foreach_set(rgba.astype(np.float32).ravel())
    image.pack()
    image[_MADE_TO_SHOW] = True
    return image
