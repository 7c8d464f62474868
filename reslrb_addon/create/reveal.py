"""The shot in which a tangle of light resolves into the picture."""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.geometry.mesh import moved
from ...reslrb_core.job.materials import Glass
from ..arrays import evaluated_mesh, read_points
from ..stored import results
from ..stored.reveal import PIVOT, pivots
from ..stored.shape import RELIEF, StoredShape, present_shape
from ..stored.strength import STRENGTH_PATH, curves_of, greatest_strength
from ..to_job.blank import deforms
from ..to_job.material import glance_at
from ..to_job.settings import changeable, optional, shaper_entries

# A mirror turns its light twice as far as itself, and glass hardly at all.
_TURN_OF_GLASS, _TURN_OF_MIRROR, _TURN_OF_LIGHT = np.radians([65, 20, 50])
_MOVE_IN_SIZES, _MOVE_OF_WAY_TO_LAMP = 4, 0.6
_UPRIGHT = 0.9
_LEAST_IOR_OF_SOLIDS = 1.4
# The share of the shot after which water has gathered its light.
_FORMED = 0.375
# The property of a scene whose strength a reveal has keyed.
_GATHERS = "reslrb_gathers"


def add_reveal(context: Any, motion: str, frames: int, amount: float) -> None:
    """It takes the place of an earlier one, and leaves the scene where the picture shows."""
    scene, piece = context.scene, changeable(context.scene.reslrb, "shaper")
    ior = _index_of(piece)
    if motion == "AUTO":
        motion = "TURN"
        if ior and ior < _LEAST_IOR_OF_SOLIDS:
            motion = "GATHER" if _is_animated(piece) else "RELIEF"
    if motion == "GATHER":
        return _gather(context, frames, amount)
    shape, from_job = present_shape(piece, "reveal")
    reliefs = _relief_nodes(scene)
    if motion == "RELIEF" and not reliefs:
        raise ReslrbError(f'The relief of "{piece.name}" is fixed. Optimize again, to raise it.')
    light = _key_light(scene, _middle(piece)) if motion in ("MOVE", "LIGHT") else None
    remove_reveal(context)
    middle, span = _middle(piece), (scene.frame_start, scene.frame_start + frames - 1)
    if motion == "RELIEF":
        for node in reliefs:
            _key(node.outputs[0], "default_value", 1 - amount, span)
    elif motion == "TURN":
        facing = piece.matrix_world.to_3x3() @ Vector((from_job @ shape.reliefs[0].to_world)[:3, 2])
        angle = _TURN_OF_GLASS if ior else _TURN_OF_MIRROR
        _turn(_pivot_over(context, piece, middle), facing, amount * angle, span)
    elif motion == "LIGHT":
        way = _way_to(light, middle)
        _turn(_pivot_over(context, light, middle), way, amount * _TURN_OF_LIGHT, span)
    else:
        way, pivot = _way_to(light, middle), _pivot_over(context, piece, middle)
        way.length = min(_MOVE_IN_SIZES * max(piece.dimensions), _MOVE_OF_WAY_TO_LAMP * way.length)
        _key(pivot, "location", pivot.location + _in_parent(pivot, way * amount), span)
    scene.frame_end = max(scene.frame_end, span[1])
    scene.frame_set(span[1])
    return None


def is_water(piece: Any) -> bool:
    return bool(piece and (ior := _index_of(piece)) and ior < _LEAST_IOR_OF_SOLIDS)


def has_reveal(scene: Any) -> bool:
    is_keyed = any(node.id_data.animation_data for node in _relief_nodes(scene))
    return bool(pivots(scene) or is_keyed or _GATHERS in scene)


def remove_reveal(context: Any) -> None:
    """All is then in the pose in which the reveal ended."""
    owners = [*pivots(context.scene), *(node.id_data for node in _relief_nodes(context.scene))]
    actions = [each.animation_data.action for each in owners if each.animation_data]
    for node in _relief_nodes(context.scene):
        node.id_data.animation_data_clear()
        node.outputs[0].default_value = 1
    for pivot in pivots(context.scene):
        for child in pivot.children:
            _take_parent(child, pivot)
        bpy.data.objects.remove(pivot)
    results.remove_unused(filter(None, actions))
    if context.scene.pop(_GATHERS, None):
        _clear_strength(context.scene)
    context.view_layer.update()


def _is_animated(piece: Any) -> bool:
    stored = StoredShape.of(piece)
    return bool(stored and stored.frames) or deforms(piece)


def _gather(context: Any, frames: int, amount: float) -> None:
    """The natural caustic gathers into the picture, holds it, and lets it go again."""
    scene, settings = context.scene, context.scene.reslrb
    remove_reveal(context)
    _clear_strength(scene)
    peak, start = settings.picture_strength or 1, scene.frame_start
    ends = peak * min(max(1 - amount, 0), 1)
    formed, held, end = (start + round((frames - 1) * each) for each in (_FORMED, 1 - _FORMED, 1))
    for frame, value in ((start, ends), (end, ends), (max(formed, start + 1), peak), (held, peak)):
        settings.picture_strength = value
        scene.keyframe_insert(STRENGTH_PATH, frame=frame)
    scene[_GATHERS], scene.frame_end = True, max(scene.frame_end, end)
    scene.frame_set(held)


def _clear_strength(scene: Any) -> None:
    """Of its keys. It stays at the greatest of them."""
    peak, curves = greatest_strength(scene), curves_of(scene)
    for curve in [each for each in curves if each.data_path == STRENGTH_PATH]:
        curves.remove(curve)
        if not curves_of(scene):
            action, scene.animation_data.action = scene.animation_data.action, None
            results.remove_unused([action])
    scene.reslrb.picture_strength = peak


def _pivot_over(context: Any, each: Any, middle: Any) -> Any:
    """Between the object and its parent, so that its own transform and keys stay."""
    pivot: Any = bpy.data.objects.new(f"{each.name} reveal", None)
    pivot[PIVOT], pivot.empty_display_size = True, max(context.scene.reslrb.shaper.dimensions) / 4
    context.collection.objects.link(pivot)
    _take_parent(pivot, each)
    context.view_layer.update()
    pivot.location = pivot.matrix_world.inverted_safe() @ middle
    each.parent, each.parent_type = pivot, "OBJECT"
    each.matrix_parent_inverse = Matrix.Translation(-pivot.location)
    return pivot


def _take_parent(each: Any, other: Any) -> None:
    for name in (
        "parent",
        "parent_type",
        "parent_bone",
        "parent_vertices",
        "matrix_parent_inverse",
    ):
        setattr(each, name, getattr(other, name))


def _in_parent(pivot: Any, way: Any) -> Any:
    return pivot.matrix_world.to_3x3().inverted_safe() @ way


def _turn(pivot: Any, facing: Any, angle: float, span: tuple[int, int]) -> None:
    """About the vertical, unless that would leave `facing` as it is."""
    axis = _in_parent(
        pivot, Vector((1, 0, 0) if abs(facing.normalized().z) > _UPRIGHT else (0, 0, 1))
    )
    pivot.rotation_mode, pivot.rotation_axis_angle = "AXIS_ANGLE", (0, *axis.normalized())
    _key(pivot, "rotation_axis_angle", (angle, *axis.normalized()), span)


def _key(owner: Any, name: str, start: Any, span: tuple[int, int]) -> None:
    """From `start` to the value that it has."""
    owner.keyframe_insert(name, frame=span[1])
    setattr(owner, name, start)
    owner.keyframe_insert(name, frame=span[0])


def _relief_nodes(scene: Any) -> list[Any]:
    shapes = filter(None, (StoredShape.of(entry.shaper) for entry in shaper_entries(scene)))
    nodes = (each.group.nodes.get(RELIEF) for each in shapes if not each.is_applied)
    return list(filter(None, nodes))


def _key_light(scene: Any, middle: Any) -> Any:
    """The one that is chosen for the picture, or else the brightest at the piece."""

    def irradiance(light: Any) -> float:
        spread = 1 if light.data.type == "SUN" else 4 * math.pi * _way_to(light, middle).length ** 2
        return float(light.data.energy / max(spread, 1e-12))

    lights = [each for each in scene.objects if each.type == "LIGHT" and not each.hide_render]
    if not lights:
        raise ReslrbError(
            "This reveal needs a lamp or a sun as an object. Add one, or turn the piece."
        )
    return optional(scene.reslrb, "light") or max(lights, key=irradiance)


def _way_to(light: Any, point: Any) -> Any:
    """A sun is as good as infinitely far."""
    _, _, back, position = (column.xyz for column in light.matrix_world.col)
    return back.normalized() * 1e6 if light.data.type == "SUN" else position - point


def _points(each: Any) -> np.ndarray:
    with evaluated_mesh(each, bpy.context.evaluated_depsgraph_get()) as mesh:
        return moved(read_points(mesh), np.array(each.matrix_world))


def _middle(piece: Any) -> Any:
    points = _points(piece)
    return Vector((points.min(axis=0) + points.max(axis=0)) / 2)


def _index_of(piece: Any) -> float | None:
    """Of refraction. None for a mirror."""
    found = (glance_at(s.material).material for s in piece.material_slots)
    return next((each.ior for each in found if isinstance(each, Glass)), None)
