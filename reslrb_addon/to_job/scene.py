"""All that a render of the scene sees, in millimetres around the first object that is named."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Any

import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.geometry.mesh import Mesh, moved
from ...reslrb_core.job.description import SceneObject
from ...reslrb_core.job.lights import Glow, Light
from ...reslrb_core.job.materials import BLACK, Glass, Material, file_of
from ...reslrb_core.storage.meshes import InstancedMesh
from ..stored.learnt import is_learnt
from ..units import millimetres_per_unit
from .context import ExportContext
from .learnt import export_learnt
from .light import export_light, export_world, world_emission
from .light_size import lamp_for, shrunk
from .material import export_material
from .mesh import box_around, export_mesh, export_uvs, export_weights, is_closed, join_meshes
from .render_graph import read_as_rendered
from .surfaces import Emission

# Curves, texts and metaballs are not among them: the graph lists their surfaces again as meshes.
_NOT_TRACED = {"CURVES": "hair", "POINTCLOUD": "points", "VOLUME": "volumes"}
_RAY_KINDS = ("visible_diffuse", "visible_glossy", "visible_transmission", "visible_shadow")


_Surface = tuple[Material, Emission | None]


@dataclass
class _Copies:
    name: str
    geometry: InstancedMesh
    surfaces: list[_Surface]
    poses: list[np.ndarray] = field(default_factory=list)
    part_of: str | None = None
    sources: set[int] = field(default_factory=set)


class SceneExport:
    """The objects that are `named` keep their names in the job, and have an entry in `poses`.

    Those for which `groups` names a vertex group have one in `weights` too. The materials of
    `shapers` are never taken as learnt, since a fit changes them. Each list in `joined` becomes
    one object, of its key's name. Copies of a mesh become one too, but `casters` stay apart from
    the others. Without a `frame`, the caller calls `read` and then `finish`.
    """

    def __init__(
        self,
        context: Any,
        frame: int | None,
        named: Sequence[Any],
        shapers: Sequence[Any],
        export_context: ExportContext,
        groups: Mapping[str, str] | None = None,
        joined: Mapping[str, Sequence[Any]] | None = None,
        mesh_of: Callable[[Any], InstancedMesh | None] = export_mesh,
        casters: Collection[Any] = (),
    ) -> None:
        self._mesh_of, self._joined, self._scene = mesh_of, joined or {}, context.scene
        self._casters = casters
        self._light_size, self._piece = 1.0, np.zeros(3)
        self.weights: dict[str, np.ndarray] = {}
        self._groups = groups or {}
        self.objects: list[SceneObject] = []
        self.lights: list[Light] = []
        self.poses: dict[str, np.ndarray] = {}
        self.sources: dict[str, set[int]] = {}
        """For each of the job's objects: the `session_uid` of those that it shows."""
        self.boxes: dict[str, np.ndarray] = {}
        """For each of them, from the cube of -1 to 1 to a box around it."""
        self.first_pose = np.eye(4)
        """That of the first that is named, whether or not it is shown."""
        self.to_job = np.diag([millimetres_per_unit(context.scene)] * 3 + [1])
        self._named, self._shapers, self._export_context = named, shapers, export_context
        self._names = {each.name_full for each in named} | set(joined or ())
        self._joins = {each: name for name, members in (joined or {}).items() for each in members}
        self._world: tuple[str, Emission] | None = None
        self._surfaces: dict[tuple[str | None, bool], _Surface] = {}
        self._copies: dict[object, _Copies | None] = {}
        if frame is not None:
            read_as_rendered(context, [frame], self.read)
            self.finish()

    def finish(self) -> None:
        """Outside any render."""
        if self._world:
            self.lights += export_world(*self._world, self._export_context)
        if self._light_size < 1:
            self.lights = [shrunk(each, self._light_size, self._piece) for each in self.lights]
        found = list(filter(None, self._copies.values()))
        for copies in (each for each in found if not each.part_of):
            self._store(copies)
        for name in self._joined:
            self._store(_joined(name, [each for each in found if each.part_of == name]))

    def read(self, depsgraph: Any) -> None:
        first = np.array(self._named[0].evaluated_get(depsgraph).matrix_world)
        self.to_job[:3, 3] = -(self.to_job @ first)[:3, 3]
        self.first_pose = self.to_job @ first
        piece = (self._shapers or self._named)[0].evaluated_get(depsgraph)
        middle = np.mean(piece.bound_box, axis=0)
        self._piece = moved(middle, self.to_job @ np.array(piece.matrix_world))
        self._light_size = depsgraph.scene_eval.reslrb.light_size
        for instance in depsgraph.object_instances:
            evaluated, to_world = instance.object, np.array(instance.matrix_world)
            if evaluated.type == "MESH" and instance.show_self:
                self._add_mesh(evaluated, to_world, instance.parent)
            elif evaluated.type == "LIGHT":
                self._add_light(evaluated, to_world)
            elif evaluated.type in _NOT_TRACED:
                what = _NOT_TRACED[evaluated.type]
                self._export_context.warn(
                    f'"{evaluated.name}" is left out: {what} cannot be traced.'
                )
        world = depsgraph.scene_eval.world
        if world and (emission := world_emission(world, self._export_context)):
            self._world = self._unused(world.name_full), emission

    def _add_light(self, evaluated: Any, to_world: np.ndarray) -> None:
        self._note_what_is_left_out(evaluated)
        name = self._unused(evaluated.name_full)
        if light := export_light(name, evaluated.data, to_world, self.to_job, self._export_context):
            self.lights.append(light)

    def _add_mesh(self, evaluated: Any, to_world: np.ndarray, instancer: Any) -> None:
        owner = (instancer or evaluated).original
        # The surface of a curve or a text comes as the first instance of its own object.
        is_own = not instancer or (owner.type != "MESH" and owner == evaluated.original)
        is_named = is_own and owner in self._named and owner.name_full not in self.poses
        part_of = self._joins.get(owner)
        materials = tuple(slot.material for slot in evaluated.material_slots) or (None,)
        alike = evaluated.data.as_pointer(), materials, part_of, evaluated.original in self._casters
        key = evaluated.name_full if is_named else alike
        if key not in self._copies:
            self._note_what_is_left_out(evaluated)
            name = evaluated.name_full if is_named else self._unused(evaluated.name_full)
            self._copies[key] = self._read_mesh(name, evaluated, materials)
        if copies := self._copies[key]:
            copies.part_of = part_of
            copies.sources.add(evaluated.original.session_uid)
            copies.poses.append(self.to_job @ to_world)
            if is_named:
                self.poses[copies.name] = copies.poses[0]
            if is_named and copies.name in self._groups:
                self.weights[copies.name] = export_weights(evaluated, self._groups[copies.name])

    def _read_mesh(self, name: str, evaluated: Any, materials: Sequence[Any]) -> _Copies | None:
        mesh, is_shaper = evaluated.data, evaluated.original in self._shapers
        geometry = self._mesh_of(mesh)
        if geometry is None:
            return None
        # Slots that no face uses would only draw warnings.
        indices = (
            np.zeros(1, int) if geometry.material_indices is None else geometry.material_indices
        )
        used, indices = np.unique(np.clip(indices, 0, len(materials) - 1), return_inverse=True)
        surfaces = [self._surface(materials[index], is_shaper) for index in used]
        surfaces = self._without_open_volumes(name, geometry, surfaces)
        geometry = replace(geometry, material_indices=indices if len(used) > 1 else None)
        laid_on = [file_of(material) for material, _ in surfaces]
        laid_on += [glow.texture.file for _, glow in surfaces if glow and glow.texture]
        export_context, laid = self._export_context, list(filter(None, laid_on))
        if laid:
            maps = sorted(
                {export_context.uv_maps[file] for file in laid if file in export_context.uv_maps}
            )
            geometry = replace(geometry, uvs=export_uvs(mesh, max(maps, default="")))
            if len(maps) > 1:
                export_context.warn(f'"{name}" is traced with one UV map, "{maps[-1]}".')
            if maps and geometry.uvs is None:
                export_context.warn(f'"{name}" has an image texture but no UVs. Unwrap it.')
        for other in filter(None, map(export_context.learnt_on.get, laid)):
            if other != evaluated.original.data.name:
                export_context.warn(
                    f'"{name}" takes, by its UVs, a texture that was learnt on "{other}".'
                )
        return _Copies(name, geometry, surfaces)

    def _without_open_volumes(
        self, name: str, geometry: InstancedMesh, surfaces: list[_Surface]
    ) -> list[_Surface]:
        clear = [
            (replace(each, absorption=BLACK) if isinstance(each, Glass) else each, emission)
            for each, emission in surfaces
        ]
        if clear == surfaces or is_closed(Mesh(geometry.vertices, geometry.faces)):
            return surfaces
        self._export_context.warn(
            f'"{name}" is an open mesh and has no inside, so the colour of its volume is left out. '
            "Close its holes, or give it a thickness."
        )
        return clear

    def _surface(self, material: Any, is_shaper: bool) -> _Surface:
        learnt = None if is_shaper or not material else material.original
        key = material.name_full if material else None, is_learnt(learnt)
        if key not in self._surfaces:
            if found := export_learnt(learnt, self._export_context):
                self._surfaces[key] = found, None
            else:
                plain = export_material(material, self._scene, self._export_context)
                self._surfaces[key] = plain.material, plain.emission
        return self._surfaces[key]

    def _store(self, copies: _Copies) -> None:
        geometry = replace(copies.geometry, poses=np.array(copies.poses))
        if not (np.isfinite(geometry.vertices).all() and np.isfinite(geometry.poses).all()):
            raise ReslrbError(
                f'"{copies.name}" has a coordinate that is no number. Mend or hide it.'
            )
        materials = tuple(material for material, _ in copies.surfaces)
        file = self._export_context.store("object", geometry.pack())
        self.objects.append(SceneObject(copies.name, file, materials))
        self.sources[copies.name], self.boxes[copies.name] = copies.sources, box_around(geometry)
        for index, (_, glow) in enumerate(copies.surfaces):
            if glow:
                name = self._unused(f"{copies.name}'s glow")
                light = Glow(name, copies.name, index, glow.radiance, glow.texture)
                self.lights.append(
                    self._sized(light, geometry.with_material(index, len(materials)))
                )

    def _sized(self, glow: Glow, faces: InstancedMesh) -> Light:
        if self._light_size == 1:
            return glow
        tint = np.ones(3)
        if glow.texture:
            tint = np.load(BytesIO(self._export_context.inputs[glow.texture.file]))["rgb"].mean(
                (0, 1)
            )
        light = lamp_for(glow, faces.mesh(), tint, self._light_size, self._piece)
        if light is glow:
            self._export_context.warn(
                f'"{glow.object}" reaches around the piece, so it glows at its full size.'
            )
        return light

    def _note_what_is_left_out(self, evaluated: Any) -> None:
        kinds = _RAY_KINDS[:1] if evaluated.type == "LIGHT" else _RAY_KINDS
        linking = evaluated.light_linking
        if not all(getattr(evaluated, kind) for kind in kinds):
            self._export_context.warn(
                f'"{evaluated.name}" is traced without its Ray Visibility settings.'
            )
        if linking.receiver_collection or linking.blocker_collection:
            self._export_context.warn(f'"{evaluated.name}" is traced without its light linking.')
        if any(each.settings.render_type == "PATH" for each in evaluated.particle_systems):
            self._export_context.warn(f'"{evaluated.name}" is traced without its hair.')

    def _unused(self, name: str) -> str:
        while name in self._names:
            name = f"{name} ({len(self._names)})"
        self._names.add(name)
        return name


def _joined(name: str, parts: Sequence[_Copies]) -> _Copies:
    if not parts:
        raise ReslrbError(
            f'A render shows no faces in "{name}". Put a surface in it, and enable that in renders.'
        )
    surfaces = list(dict.fromkeys(surface for part in parts for surface in part.surfaces))
    meshes = []
    for part in parts:
        geometry = replace(part.geometry, poses=np.array(part.poses))
        for index, surface in enumerate(part.surfaces):
            placed = geometry.with_material(index, len(part.surfaces)).placed(np.eye(4))
            meshes.append((placed, surfaces.index(surface)))
    return _Copies(name, join_meshes(meshes), surfaces, [np.eye(4)])
