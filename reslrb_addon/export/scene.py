"""The scene as a design job, in millimetres around the shaper's origin."""

from typing import Any

import bpy
import numpy as np

from ...reslrb_core.job import ReslrbError
from ...reslrb_core.job.description import FreeShape, Job, Light, OnReceiver, SceneObject, Target
from ...reslrb_core.job.folder import pack_mesh
from ..apply.shape import without_result
from .light import export_light
from .material import export_material
from .mesh import export_mesh
from .picture import export_picture

_SURFACES = ("MESH", "CURVE", "SURFACE", "FONT", "META")


class SceneExport:
    """`job`, the `inputs` that it names, and one warning for each thing that differs."""

    def __init__(self, context: bpy.types.Context) -> None:
        scene: Any = context.scene
        settings = scene.reslrb
        _check(settings, scene)
        shaper, receiver = settings.shaper, settings.receiver
        self.warnings: list[str] = []
        self._objects: list[SceneObject] = []
        self._lights: list[Light] = []
        self._names = {shaper.name_full, receiver.name_full}
        picture, content = export_picture(settings.target)
        self.inputs = {picture.file: content}

        with without_result(shaper):
            depsgraph: Any = context.evaluated_depsgraph_get()
            shaper_to_world = np.array(shaper.evaluated_get(depsgraph).matrix_world)
            millimetres = 1000 * scene.unit_settings.scale_length
            self._to_job = np.diag([millimetres] * 3 + [1])
            self._to_job[:3, 3] = -millimetres * shaper_to_world[:3, 3]
            self.shaper_to_job = self._to_job @ shaper_to_world
            for each in (shaper, receiver):
                self._add_named(each.evaluated_get(depsgraph))
            for instance in depsgraph.object_instances:
                if instance.is_instance or instance.object.original not in (shaper, receiver):
                    self._add_instance(instance)

        lights = tuple(light.name for light in self._lights)
        self.job = Job(
            quality=settings.quality.lower(),
            objects=tuple(self._objects),
            lights=tuple(self._lights),
            free=(FreeShape(shaper.name_full),),
            targets=(Target(picture, OnReceiver(receiver.name_full), lights),),
        )

    def _add_named(self, evaluated: bpy.types.Object) -> None:
        name, to_world = evaluated.name_full, np.array(evaluated.matrix_world)
        if evaluated.type not in _SURFACES or not self._add_surface(name, evaluated, to_world):
            raise ReslrbError(f'"{name}" has no faces. Choose a mesh object that has some.')

    def _add_instance(self, instance: Any) -> None:
        evaluated, to_world = instance.object, np.array(instance.matrix_world)
        if evaluated.hide_render or (instance.parent and instance.parent.hide_render):
            return
        if evaluated.type == "LIGHT":
            name = self._unused_name(evaluated.name_full)
            if light := export_light(name, evaluated.data, to_world, self._warn):
                self._lights.append(light)
        # The dependency graph lists the surface of a curve or a text again, as a mesh instance.
        elif evaluated.type == "MESH" and instance.show_self:
            is_twin = instance.parent and instance.parent.type != "MESH"
            if not (is_twin and instance.parent.name_full == self._objects[1].name):
                self._add_surface(self._unused_name(evaluated.name_full), evaluated, to_world)

    def _add_surface(self, name: str, evaluated: bpy.types.Object, to_world: np.ndarray) -> bool:
        mesh = export_mesh(evaluated)
        if mesh is None:
            return False
        file = f"object-{len(self._objects)}.npz"
        self.inputs[file] = pack_mesh(mesh.transformed(self._to_job @ to_world))
        materials = [slot.material for slot in evaluated.material_slots if slot.material]
        if len(materials) > 1:
            self._warn(f'"{name}" is traced with its first material alone.')
        material = export_material(materials[0] if materials else None, self._warn)
        self._objects.append(SceneObject(name, file, material))
        return True

    def _unused_name(self, name: str) -> str:
        while name in self._names:
            name = f"{name} ({len(self._names)})"
        self._names.add(name)
        return name

    def _warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)


def _check(settings: Any, scene: bpy.types.Scene) -> None:
    wanted = {"shaper": "the glass object", "receiver": "the wall", "target": "an image"}
    for name, what in wanted.items():
        if getattr(settings, name) is None:
            raise ReslrbError(f"The {name} is not set. Choose {what} under Optimize caustic.")
    for each in (settings.shaper, settings.receiver):
        if each not in scene.objects[:]:
            raise ReslrbError(f'"{each.name}" is no longer in the scene. Choose another object.')
    shaper = settings.shaper
    if shaper == settings.receiver:
        raise ReslrbError(f'"{shaper.name}" is both shaper and receiver. Choose two objects.')
    if shaper.type != "MESH" or shaper.library:
        raise ReslrbError(f'"{shaper.name}" is not a mesh of this file. Choose a scaled cube.')
