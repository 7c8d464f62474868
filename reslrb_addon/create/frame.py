"""The Empty that shows the picture on the receiver."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...reslrb_core.errors import ReslrbError
from ..stored import results
from ..to_job.painted import painted
from ..to_job.picture import picture_of
from ..to_job.settings import required

_MADE_TO_SHOW = "reslrb_painted"
_LEVEL = 0.9998
# In sizes of the frame. Enough that the receiver does not hide it.
_LIFT = 0.002


def add_frame(context: Any, entry: Any) -> Any:
    """Upright on the receiver, as large as the shaper, where light passes straight through that."""
    shaper, receiver = required(context.scene.reslrb, "shaper"), required(entry, "receiver")
    context.view_layer.update()
    centre = shaper.matrix_world @ (sum(map(Vector, shaper.bound_box), Vector()) / 8)
    point, normal = _landing(context, centre, receiver)
    if normal.dot(centre - point) < 0:
        normal.negate()
    right = Vector((0, 1, 0) if abs(normal.z) > _LEVEL else (0, 0, 1)).cross(normal).normalized()
    turn = Matrix((right, normal.cross(right), normal)).transposed()

    frame: Any = bpy.data.objects.new("Frame", None)
    frame.empty_display_size = sorted(map(abs, shaper.dimensions))[1]
    # The lift alone is lost in the viewport's depth, from afar.
    frame.empty_image_depth = "FRONT"
    location = point + normal * _LIFT * frame.empty_display_size
    frame.matrix_world = Matrix.LocRotScale(location, turn, None)
    context.collection.objects.link(frame)
    entry.frame = frame
    return frame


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


def _landing(context: Any, centre: Any, receiver: Any) -> tuple[Any, Any]:
    """The point and the normal on the receiver: along some light's ray, else the nearest."""
    if not receiver.matrix_world.determinant():
        raise ReslrbError(
            f'"{receiver.name}" has a scale of zero. Give it a size along every axis.'
        )
    to_local = receiver.matrix_world.inverted()
    lights = [o for o in context.scene.objects if o.type == "LIGHT" and not o.hide_render]
    hits = []
    for light in sorted(lights, key=lambda each: each.data.type != "SUN"):
        _, _, back, position = (column.xyz for column in light.matrix_world.col)
        onward = -back if light.data.type == "SUN" else centre - position
        hits.append(receiver.ray_cast(to_local @ centre, to_local.to_3x3() @ onward))
    hits.append(receiver.closest_point_on_mesh(to_local @ centre))
    for is_hit, point, normal, _ in hits:
        if is_hit:
            return receiver.matrix_world @ point, (
                to_local.to_3x3().transposed() @ normal
            ).normalized()
    raise ReslrbError(f'"{receiver.name}" has no faces. Choose a mesh that has some.')
