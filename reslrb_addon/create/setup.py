"""A sun, an acrylic slab and a wall, at true size. Light travels along +Y."""

import math
from itertools import product
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..units import millimetres_per_unit

# In millimetres.
_SIZE, _THICKNESS, _THROW, _WALL = 100, 10, 300, 400
_SUN_AT, _CAMERA_AT, _CAMERA_SEES = (0, -150, 0), (330, -380, 130), (0, 130, 0)
_UPRIGHT = (math.pi / 2, 0, 0)
_CUBE_FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))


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
    corners = np.array(list(product((-0.5, 0.5), repeat=3))) * (_SIZE, _THICKNESS, _SIZE)
    slab = _mesh("Slab", corners * unit, _CUBE_FACES)
    slab.materials.append(_acrylic())
    scene.reslrb.shaper = place("Slab", slab, (0, 0, 0), (0, 0, 0))
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * _WALL / 2
    wall = _mesh("Wall", square * unit, [(0, 1, 2, 3)])
    wall.uv_layers.new()
    scene.reslrb.receiver = place("Wall", wall, (0, _THICKNESS / 2 + _THROW, 0))
    for name in ("frame", "camera", "light", "vertex_group", "more_shapers", "more_targets"):
        scene.reslrb.property_unset(name)

    lens: Any = bpy.data.cameras.new("Caustic camera")
    lens.display_size, lens.clip_start, lens.clip_end = 50 * unit, 10 * unit, 1e5 * unit
    turn = (Vector(_CAMERA_SEES) - Vector(_CAMERA_AT)).to_track_quat("-Z", "Y").to_euler()
    camera = place(lens.name, lens, _CAMERA_AT, turn)
    scene.camera = scene.camera or camera
    return made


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


def _mesh(name: str, points: np.ndarray, faces: Any) -> Any:
    mesh: Any = bpy.data.meshes.new(name)
    mesh.from_pydata(points.tolist(), [], faces)
    return mesh


def _acrylic() -> Any:
    material: Any = bpy.data.materials.new("Acrylic")
    if bpy.app.version < (5,):
        material.use_nodes = True
    # Not by name, which Blender may translate.
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    settings = {"Base Color": (1, 1, 1, 1), "Transmission Weight": 1, "Roughness": 0, "IOR": 1.49}
    for name, value in settings.items():
        shader.inputs[name].default_value = value
    material.use_raytrace_refraction = True
    return material
