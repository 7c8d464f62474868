"""The objects that a ready-made shot is built of. Lengths are metres, whatever the scene's unit."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...reslrb_core.job.materials import Vector as Triple
from ..units import millimetres_per_unit

_CUBE_FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
_SEGMENTS = 96
# A tenth as wide as the real sun, which would blur the picture.
_SUN_ANGLE = math.radians(0.05)


class Props:
    def __init__(self, scene: Any) -> None:
        self._scene, self._unit = scene, 1000 / millimetres_per_unit(scene)

    def colored_glass(self, name: str, ior: float, color: Triple, density: float) -> Any:
        """Coloured by its volume. The density is by the metre."""
        return _absorbing(name, ior, color, density / self._unit)

    def box(self, name: str, size: Triple, at: Triple, material: Any) -> Any:
        mesh = box_mesh(name, np.multiply(size, self._unit))
        mesh.materials.append(material)
        return self._placed(mesh, at)

    def mesh(self, name: str, points: Any, faces: Any, at: Triple, material: Any) -> Any:
        mesh = new_mesh(name, np.multiply(points, self._unit), faces)
        mesh.materials.append(material)
        return self._placed(mesh, at)

    def sheet(self, name: str, width: float, length: float, at: Triple, material: Any) -> Any:
        """Level, and facing up."""
        corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * (width, length, 0)
        sheet = self.mesh(name, corners / 2, [(0, 1, 2, 3)], at, material)
        sheet.data.uv_layers.new()
        return sheet

    def turned(self, name: str, profile: Sequence[Any], at: Triple, material: Any) -> Any:
        """From (radius, height) points, which run up its outside and start and end on its axis."""
        around = np.linspace(0, math.tau, _SEGMENTS, endpoint=False)
        rings = [[(r * math.cos(a), r * math.sin(a), z) for a in around] for r, z in profile[1:-1]]
        points = [point for ring in rings for point in ring]
        here = np.arange(len(points)).reshape(-1, _SEGMENTS)
        onward = np.roll(here, -1, axis=1)
        faces = np.dstack([here[:-1], onward[:-1], onward[1:], here[1:]]).reshape(-1, 4).tolist()
        faces += [[len(points), b, a] for a, b in zip(here[0], onward[0], strict=True)]
        faces += [[len(points) + 1, a, b] for a, b in zip(here[-1], onward[-1], strict=True)]
        points += [(0, 0, profile[0][1]), (0, 0, profile[-1][1])]
        made = self.mesh(name, points, faces, at, material)
        made.data.shade_smooth()
        made.data.set_sharp_from_angle(angle=math.radians(35))
        return made

    def sun(self, at: Triple, towards: Triple, strength: float, color: Triple) -> None:
        light: Any = bpy.data.lights.new("Sun", "SUN")
        light.energy, light.color, light.angle = strength, color, _SUN_ANGLE
        self._aimed(light, at, towards)

    def torch(self, at: Triple, towards: Triple, watts: float, degrees: float) -> None:
        light: Any = bpy.data.lights.new("Torch", "SPOT")
        light.energy, light.color = watts * self._unit**2, (1, 0.93, 0.82)
        light.spot_size, light.spot_blend = math.radians(degrees), 0.7
        light.shadow_soft_size = 0.0003 * self._unit
        self._aimed(light, at, towards)

    def camera(self, at: Triple, towards: Triple, lens: float = 50) -> None:
        camera: Any = bpy.data.cameras.new("Caustic camera")
        reach = math.dist(at, towards) * self._unit
        camera.lens, camera.display_size = lens, reach / 10
        camera.clip_start, camera.clip_end = reach / 100, reach * 100
        self._scene.camera = self._aimed(camera, at, towards)

    def world(self, color: Triple) -> None:
        world = self._scene.world = bpy.data.worlds.new("Caustic world")
        _shader_of(world, "BACKGROUND").inputs["Color"].default_value = (*color, 1)

    def _aimed(self, data: Any, at: Triple, towards: Triple) -> Any:
        made = self._placed(data, at)
        made.rotation_euler = (Vector(towards) - Vector(at)).to_track_quat("-Z", "Y").to_euler()
        return made

    def _placed(self, data: Any, at: Triple) -> Any:
        made: Any = bpy.data.objects.new(data.name, data)
        made.location = Vector(at) * self._unit
        self._scene.collection.objects.link(made)
        return made


def new_mesh(name: str, points: np.ndarray, faces: Any) -> Any:
    mesh: Any = bpy.data.meshes.new(name)
    mesh.from_pydata(points.tolist(), [], faces)
    return mesh


def box_mesh(name: str, size: np.ndarray) -> Any:
    return new_mesh(name, np.array(list(product((-0.5, 0.5), repeat=3))) * size, _CUBE_FACES)


def paint(name: str, color: Triple) -> Any:
    """Without gloss, in which Cycles would show the lamp behind the piece as fireflies."""
    return _principled(name, {"Base Color": (*color, 1), "Roughness": 1, "Specular IOR Level": 0})


def metal(name: str, color: Triple, roughness: float = 0) -> Any:
    return _principled(name, {"Base Color": (*color, 1), "Metallic": 1, "Roughness": roughness})


def _absorbing(name: str, ior: float, color: Triple, density: float) -> Any:
    material = glass(name, ior)
    tree = material.node_tree
    output, volume = tree.get_output_node("ALL"), tree.nodes.new("ShaderNodeVolumeAbsorption")
    volume.inputs["Color"].default_value = (*color, 1)
    volume.inputs["Density"].default_value = density
    volume.location = output.location.x, output.location.y - 200
    tree.links.new(volume.outputs[0], output.inputs["Volume"])
    return material


def glass(name: str, ior: float) -> Any:
    inputs = {"Base Color": (1, 1, 1, 1), "Transmission Weight": 1, "Roughness": 0, "IOR": ior}
    material = _principled(name, inputs)
    material.use_raytrace_refraction = True
    return material


def _principled(name: str, inputs: dict[str, Any]) -> Any:
    material: Any = bpy.data.materials.new(name)
    shader = _shader_of(material, "BSDF_PRINCIPLED")
    for key, value in inputs.items():
        shader.inputs[key].default_value = value
    return material


def _shader_of(owner: Any, kind: str) -> Any:
    if bpy.app.version < (5,):
        owner.use_nodes = True
    # Not by name, which Blender may translate.
    return next(node for node in owner.node_tree.nodes if node.type == kind)
