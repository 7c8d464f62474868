"""A sun, an acrylic slab and a wall, at true size. Light travels along +Y."""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..units import millimetres_per_unit
from .props import box_mesh, glass, new_mesh

# In millimetres.
_SIZE, _THICKNESS, _THROW, _WALL = 100, 10, 300, 400
_SUN_AT, _CAMERA_AT, _CAMERA_SEES = (0, -150, 0), (330, -380, 130), (0, 130, 0)
_UPRIGHT = (math.pi / 2, 0, 0)


def add_setup(context: Any) -> list[Any]:
    """At the 3D cursor, or above whatever would stand in its way there. Returns the objects."""
    scene, unit = context.scene, 1 / millimetres_per_unit(context.scene)
    origin = _clear_place(context, _WALL * unit)
    made = []

    def place(name: str, data: Any, at: tuple[float, float, float], turn: Any = _UPRIGHT) -> Any:
        each: Any = bpy.data.objects.new(name, data)
        each.location, each.rotation_euler = origin + Vector(at) * unit, turn
        context.collection.objects.link(each)
        made.append(each)
        return each

    sun: Any = bpy.data.lights.new("Sun", "SUN")
    sun.energy, sun.angle = 1, 0
    place("Sun", sun, _SUN_AT)
    slab = box_mesh("Slab", np.array([_SIZE, _THICKNESS, _SIZE]) * unit)
    slab.materials.append(glass("Acrylic", 1.49))
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * _WALL / 2
    wall = new_mesh("Wall", square * unit, [(0, 1, 2, 3)])
    wall.uv_layers.new()
    piece = place("Slab", slab, (0, 0, 0), (0, 0, 0))
    choose_only(scene.reslrb, piece, place("Wall", wall, (0, _THICKNESS / 2 + _THROW, 0)))

    lens: Any = bpy.data.cameras.new("Caustic camera")
    lens.display_size, lens.clip_start, lens.clip_end = 50 * unit, 10 * unit, 1e5 * unit
    turn = (Vector(_CAMERA_SEES) - Vector(_CAMERA_AT)).to_track_quat("-Z", "Y").to_euler()
    camera = place(lens.name, lens, _CAMERA_AT, turn)
    scene.camera = scene.camera or camera
    return made


def choose_only(settings: Any, piece: Any, receiver: Any) -> None:
    """And forget the objects of any earlier setup, and show the caustic."""
    settings.shaper, settings.receiver = piece, receiver
    for name in (
        "receiver_collection",
        "caster_collection",
        "frame",
        "camera",
        "light",
        "vertex_group",
    ):
        settings.property_unset(name)
    settings.more_shapers.clear()
    settings.more_targets.clear()
    settings.live = True


def _clear_place(context: Any, reach: float) -> Any:
    origin = context.scene.cursor.location.copy()
    context.view_layer.update()
    surfaces = [o for o in context.view_layer.objects if o.type == "MESH" and not o.hide_render]
    bounds = [np.array([o.matrix_world @ Vector(c) for c in o.bound_box]) for o in surfaces]
    for corners in sorted(bounds, key=lambda corners: corners[:, 2].min()):
        low, high = corners.min(axis=0) - origin, corners.max(axis=0) - origin
        # The sun's light comes from any distance.
        if (low < (reach / 2, reach, reach / 2)).all() and (high[::2] > -reach / 2).all():
            origin.z += high[2] + reach / 2
    return origin
