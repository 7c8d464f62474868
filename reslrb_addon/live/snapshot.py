"""The scene as the viewport shows it, as a trace job. Later states are told as changes to it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.geometry.mesh import moved
from ...reslrb_core.job.description import TraceJob, VertexGroup
from ...reslrb_core.job.lights import Light
from ...reslrb_core.job.materials import casts_caustics
from ...reslrb_core.storage import files
from ..arrays import read_values
from ..stored.shape import reliefs_shown
from ..to_job.baked_objects import caster_test, finds_receivers
from ..to_job.context import ExportContext
from ..to_job.jobs import dispersing, polished, pose_of
from ..to_job.light import export_light
from ..to_job.light_size import shrunk
from ..to_job.material import glance_at
from ..to_job.receivers import Receivers
from ..to_job.scene import SceneExport
from ..to_job.settings import SURFACES, abbe_of, optional, required, shaper_entries, target_entries
from ..units import millimetres_per_unit

Motions = dict[str, np.ndarray]
"""By the job's objects, in its coordinates."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    job: TraceJob
    inputs: dict[str, bytes]
    to_job: np.ndarray
    cast: object
    """What `cast_of` gave."""
    boxes: dict[str, np.ndarray]
    receivers: dict[int, str]
    """By the number of each target that has one."""
    groups: dict[str, VertexGroup]
    _poses: np.ndarray
    """In the world, of the view layer's objects."""
    _names: dict[int, list[str]]
    """By `session_uid`: the job's objects that show it."""
    _shared: set[int]
    """Those that make copies, are copied, or share one of the job's objects."""
    _lamps: dict[str, int]
    """The place in the view layer of each that is not copied."""
    _piece: tuple[int, np.ndarray]
    """The place of the one for which lights are shrunk, and its middle."""

    @classmethod
    def of(cls, context: Any) -> "Snapshot":
        scene, found = context.scene, ExportContext()
        targets = {
            number: entry
            for number, entry in enumerate(target_entries(scene))
            if entry.receiver or entry.receiver_collection
        }
        if not targets:
            required(scene.reslrb, "receiver")
        receivers = Receivers.of(list(targets.values()), are_required=True)
        entries = [entry for entry in shaper_entries(scene) if entry.shaper]
        chosen = [optional(entry, "shaper") for entry in entries]
        casters = set(filter(caster_test(scene), bpy.data.objects))
        shown = [each for each in context.view_layer.objects if _is_shown(each)]
        pieces = list(dict.fromkeys(chosen + [each for each in shown if each in casters]))
        for each in (each for each in chosen + receivers.single if each not in shown):
            raise ReslrbError(f'"{each.name}" is hidden. Show it in the viewport and in renders.')
        if not pieces:
            required(scene.reslrb, "shaper")
        groups = {
            entry.shaper.name_full: entry.vertex_group
            for entry in entries
            if entry.vertex_group in entry.shaper.vertex_groups
        }
        named = list(dict.fromkeys(pieces + receivers.single))
        export = _Export(
            context, None, named, chosen or pieces, found, groups, receivers.joined, casters=casters
        )
        # The world's image is large, and is traced only where there is no lamp.
        found.has_images = not any(each.type == "LIGHT" for each in shown)
        with reliefs_shown(scene, "show_viewport"):
            export.read(context.evaluated_depsgraph_get())
        context.evaluated_depsgraph_get()
        export.finish()
        for each in chosen + receivers.single:
            pose_of(each, export)

        ids = {each.session_uid for each in casters}
        shapers = [each.name_full for each in pieces if each.name_full in export.sources]
        shapers += [name for name, sources in export.sources.items() if sources & ids]
        receiver, *more_receivers = dict.fromkeys(map(str, receivers.names))
        shaper, *more_shapers = dict.fromkeys(shapers or [receiver])
        objects = (polished(each, chosen, found, is_shaped=False) for each in export.objects)
        job = TraceJob(
            objects=tuple(dispersing(o, chosen or pieces, abbe_of(scene), found) for o in objects),
            lights=tuple(export.lights),
            receiver=receiver,
            shaper=shaper,
            more_receivers=tuple(more_receivers),
            more_shapers=tuple(more_shapers),
            finds_receivers=finds_receivers(scene),
        )
        names, shared = dict[int, list[str]](), export.copying
        shared |= {each.session_uid for members in receivers.joined.values() for each in members}
        for name, sources in export.sources.items():
            shared |= sources if len(sources) > 1 else set()
            for each in sources:
                names.setdefault(each, []).append(name)
        layer = context.view_layer.objects[:]
        lamps = {
            each.name_full: layer.index(each)
            for each in shown
            if each.type == "LIGHT" and each.session_uid not in shared
        }
        return cls(
            job,
            found.inputs,
            export.to_job,
            cast_of(context),
            export.boxes,
            dict(zip(targets, map(str, receivers.names), strict=True)),
            {
                name: VertexGroup(
                    groups[name], found.store("group", files.pack_arrays({"weights": w}))
                )
                for name, w in export.weights.items()
            },
            _poses_in(context.view_layer),
            names,
            shared,
            lamps,
            (layer.index(pieces[0]), np.mean(pieces[0].bound_box, axis=0)),
        )

    def motions(self, layer: Any, movable: Collection[str]) -> Motions | None:
        """None if something has moved in a way that they cannot tell."""
        poses, motions = _poses_in(layer), Motions()
        for index in np.flatnonzero((poses != self._poses).any(axis=(1, 2))).tolist():
            each = layer.objects[index].session_uid
            names = self._names.get(each, [])
            if each in self._shared or not set(names) <= set(movable):
                return None
            if names:
                now, then = self.to_job @ poses[index], self.to_job @ self._poses[index]
                if not _is_rigid(motion := now @ np.linalg.pinv(then)):
                    return None
                motions |= dict.fromkeys(names, motion)
        return motions

    def lights(self, layer: Any, depsgraph: Any) -> tuple[Light, ...]:
        """As they are now."""
        share, (index, middle) = depsgraph.scene_eval.reslrb.light_size, self._piece
        piece, lights = moved(middle, self.to_job @ layer.objects[index].matrix_world), []
        for name, index in self._lamps.items():
            lamp = layer.objects[index].evaluated_get(depsgraph)
            pose, found = np.array(lamp.matrix_world), ExportContext(has_images=False)
            if not np.isfinite(pose).all():
                raise ReslrbError(f'"{name}" has a coordinate that is no number. Mend or hide it.')
            if light := export_light(name, lamp.data, pose, self.to_job, found):
                lights.append(shrunk(light, share, piece) if share < 1 else light)
        return *lights, *(each for each in self.job.lights if each.name not in self._lamps)

    def depends_on(self, update: Any) -> bool:
        """Whether this one of a dependency graph's updates is more than motions and lamps tell."""
        each: Any = update.id
        if each.id_type == "OBJECT":
            is_copying = each.is_instancer or each.original.session_uid in self._shared
            return bool(update.is_updated_geometry and (each.type in SURFACES or is_copying))
        return isinstance(each, bpy.types.Material | bpy.types.World)


def cast_of(context: Any) -> object:
    """Which objects take part, and as what. A snapshot serves only while this stays the same."""
    scene, settings = context.scene, context.scene.reslrb
    for each in (each for each in [context.view_layer.objects.active] if each):
        if each.mode == "EDIT" and each.type in SURFACES:
            raise ReslrbError(f'"{each.name}" is in Edit Mode. Live goes on when you leave it.')
    roles = [entry.shaper for entry in shaper_entries(scene)]
    roles += [entry.receiver for entry in target_entries(scene)]
    groups = [settings.caster_collection, *(e.receiver_collection for e in target_entries(scene))]
    return (
        scene.session_uid,
        [(each.session_uid, each.name, _is_shown(each)) for each in context.view_layer.objects],
        [each and each.session_uid for each in roles],
        [each and [member.session_uid for member in each.all_objects] for each in groups],
        [entry.vertex_group for entry in shaper_entries(scene)],
        (settings.abbe, settings.light_size, settings.hide_relief, millimetres_per_unit(scene)),
        scene.world and scene.world.session_uid,
        # The viewport does not evaluate a hidden relief, and so tells of no change in it.
        settings.hide_relief and scene.frame_current,
    )


class _Export(SceneExport):
    """Of the viewport's graph, which also holds what a render leaves out."""

    def read(self, depsgraph: Any) -> None:
        self.copying = {
            each.original.session_uid
            for instance in depsgraph.object_instances
            if instance.parent and instance.parent.original != instance.object.original
            for each in (instance.parent, instance.object)
        }
        super().read(depsgraph)

    def _add_light(self, evaluated: Any, to_world: np.ndarray) -> None:
        if not evaluated.hide_render:
            super()._add_light(evaluated, to_world)

    def _add_mesh(self, evaluated: Any, to_world: np.ndarray, instancer: Any) -> None:
        if not (instancer or evaluated).original.hide_render:
            super()._add_mesh(evaluated, to_world, instancer)

    def _surface(self, material: Any, is_shaper: bool) -> Any:
        """A matte surface only catches the light, so its images need not be read."""
        found, glance = self._export_context, glance_at(material)
        if not (casts_caustics(glance.material) or glance.emission):
            return replace(glance.material, texture=None), None
        usual, found.has_images = found.has_images, True
        try:
            return super()._surface(material, is_shaper)
        finally:
            found.has_images = usual


def _is_shown(each: Any) -> bool:
    return bool(each.visible_get() and not each.hide_render)


def _poses_in(layer: Any) -> np.ndarray:
    return read_values(layer.objects, "matrix_world", 16).reshape(-1, 4, 4).swapaxes(1, 2)


def _is_rigid(motion: np.ndarray) -> bool:
    turn = motion[:3, :3]
    is_turn = np.allclose(turn @ turn.T, np.eye(3), atol=1e-4) and np.linalg.det(turn) > 0
    return bool(is_turn and np.isfinite(motion).all())
