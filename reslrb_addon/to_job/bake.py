"""The scene as the jobs of a bake, one for each frame."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.job.description import TraceJob
from ...reslrb_core.storage.meshes import InstancedMesh
from ..arrays import read_points, read_values
from ..stored import results
from ..stored.shape import reliefs_shown
from .baked_objects import baked_objects, caster_test, finds_receivers
from .context import ExportContext
from .jobs import Export, dispersing, polished, pose_of
from .mesh import export_mesh
from .render_graph import read_as_rendered
from .scene import SceneExport
from .scene_state import State, state_of
from .settings import (
    abbe_of,
    shaper_entries,
)

# Blender waits while frames are read, but each new reading evaluates the whole scene again.
_READING_SECONDS = 2


@dataclass(frozen=True)
class Stage:
    """How the objects stand in one frame. `SceneExport` explains the first three."""

    first_pose: np.ndarray
    sources: dict[str, set[int]]
    boxes: dict[str, np.ndarray]
    state: State


@dataclass(frozen=True, kw_only=True)
class FrameExport(Export):
    stage: Stage


def trace_job(context: Any, frame: int) -> FrameExport:
    return next(trace_jobs(context, [frame], is_animation=False))


def trace_jobs(context: Any, frames: Sequence[int], is_animation: bool) -> Iterator[FrameExport]:
    """Of the first few `frames`. They are read at once, and then made into jobs one by one."""
    scene, layer, meshes = context.scene, context.view_layer, _Meshes()
    receivers, pieces = baked_objects(scene)
    named = list(dict.fromkeys(receivers + pieces))
    chosen = [entry.shaper for entry in shaper_entries(scene) if entry.shaper]
    casters = set(filter(caster_test(scene), bpy.data.objects))
    read: list[tuple[SceneExport, ExportContext, State]] = []
    deadline = np.inf

    def read_frame(depsgraph: Any) -> None:
        nonlocal deadline
        found = ExportContext()
        export = SceneExport(
            context, None, named, chosen or pieces, found, mesh_of=meshes.export, casters=casters
        )
        export.read(depsgraph)
        read.append((export, found, state_of(layer, receivers, pieces, depsgraph)))
        deadline = min(deadline, time.process_time() + _READING_SECONDS)

    with results.hidden(scene.objects, results.BAKE), reliefs_shown(scene):
        read_as_rendered(
            context, takewhile(lambda _: time.process_time() < deadline, frames), read_frame
        )
    return (_job_of(bpy.context.scene, *read.pop(0), is_animation) for _ in range(len(read)))


def _job_of(
    scene: Any, export: SceneExport, found: ExportContext, state: State, is_frame: bool
) -> FrameExport:
    export.finish()
    receivers, pieces = baked_objects(scene)
    shown = [each for each in receivers if each.name_full in export.poses] or receivers
    poses = {each.name_full: pose_of(each, export) for each in shown}
    receiver, *more_receivers = poses
    shapers = [each.name_full for each in pieces if each.name_full in export.poses]
    casters = {each.session_uid for each in filter(caster_test(scene), bpy.data.objects)}
    instanced = [name for name, ids in export.sources.items() if ids & casters]
    # With no shaper named, the job would take any glass.
    shapers = list(dict.fromkeys(shapers + instanced)) or [receiver]
    chosen = [entry.shaper for entry in shaper_entries(scene) if entry.shaper]
    objects = (polished(each, chosen, found, is_shaped=False) for each in export.objects)
    job = TraceJob(
        quality=scene.reslrb.quality.lower(),
        objects=tuple(
            dispersing(each, chosen or pieces, abbe_of(scene), found) for each in objects
        ),
        lights=tuple(export.lights),
        receiver=receiver,
        shaper=shapers[0],
        more_receivers=tuple(more_receivers),
        more_shapers=tuple(shapers[1:]),
        is_frame=is_frame,
        finds_receivers=finds_receivers(scene),
    )
    stage = Stage(export.first_pose, export.sources, export.boxes, state)
    return FrameExport(job, found, poses, export.to_job, stage=stage)


class _Meshes:
    """Exports a mesh again only once it has changed, which takes far less time to see."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[list[np.ndarray], InstancedMesh | None]] = {}

    def export(self, mesh: Any) -> InstancedMesh | None:
        signs = [read_points(mesh), np.array([len(mesh.loops), len(mesh.polygons)])]
        for name in {".corner_vert", "material_index"} & set(mesh.attributes.keys()):
            signs.append(read_values(mesh.attributes[name].data, "value", 1, np.int32))
        known = self._known.get(key := mesh.as_pointer())
        if not (
            known and len(known[0]) == len(signs) and all(map(np.array_equal, known[0], signs))
        ):
            self._known[key] = signs, export_mesh(mesh)
        return self._known[key][1]
