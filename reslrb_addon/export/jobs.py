"""The panel's settings as jobs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...reslrb_core.job import ReslrbError, files
from ...reslrb_core.job.description import (
    DesignJob,
    FreeShape,
    Job,
    OnReceiver,
    Placement,
    SceneObject,
    Target,
    TraceJob,
)
from ...reslrb_core.job.materials import Glass, Metal
from ..apply import results
from ..apply.shape import present_face
from .ledger import Ledger
from .mesh import read_points
from .picture import export_picture
from .scene import SceneExport

_POLISHED = 0.02
# Beyond this many sizes from its origin, single precision spoils a mesh's slopes.
_FAR_ORIGIN = 4
_SETTINGS = {"shaper": "the glass object", "receiver": "the wall", "target": "an image"}


@dataclass(frozen=True)
class Export:
    job: Job
    ledger: Ledger
    pose: np.ndarray
    """From the coordinates of the object that gets the result to the job's."""


def design_job(context: Any, refine: bool) -> Export:
    settings, ledger = context.scene.reslrb, Ledger()
    shaper, receiver, image = required(context.scene, "shaper", "receiver", "target")
    picture, content = export_picture(image)
    ledger.inputs[picture.file] = content
    _check_shaper(shaper, ledger)
    with (
        results.hidden(context.scene.objects, results.BAKE),
        results.hidden([shaper], results.SHAPE),
    ):
        scene = SceneExport(context, context.scene.frame_current, [shaper, receiver], ledger)
    pose = _pose_of(shaper, scene)
    _pose_of(receiver, scene)

    start = None
    if refine:
        points = present_face(shaper) @ pose[:3, :3].T + pose[:3, 3]
        start = ledger.store("start", files.pack_arrays({"points": points}))
    placement = _placement(context, scene.to_job, ledger) if settings.frame else None
    lights = tuple(light.name for light in scene.lights)
    job = DesignJob(
        quality=settings.quality.lower(),
        objects=tuple(_polished(each, shaper, ledger, is_fit=True) for each in scene.objects),
        lights=tuple(scene.lights),
        free=(FreeShape(shaper.name_full, start),),
        targets=(Target(picture, OnReceiver(receiver.name_full, placement), lights),),
    )
    return Export(job, ledger, pose)


def trace_job(context: Any, frame: int) -> Export:
    settings, ledger = context.scene.reslrb, Ledger()
    (receiver,) = required(context.scene, "receiver")
    shaper = settings.shaper if settings.shaper != receiver else None
    with results.hidden(context.scene.objects, results.BAKE):
        scene = SceneExport(context, frame, [each for each in (shaper, receiver) if each], ledger)
    pose = _pose_of(receiver, scene)
    job = TraceJob(
        quality=settings.quality.lower(),
        objects=tuple(_polished(each, shaper, ledger, is_fit=False) for each in scene.objects),
        lights=tuple(scene.lights),
        receiver=receiver.name_full,
        shaper=shaper.name_full if shaper and shaper.name_full in scene.poses else None,
    )
    return Export(job, ledger, pose)


def required(scene: Any, *names: str) -> list[Any]:
    """These settings, each of which is set and can be worked on."""
    values = [getattr(scene.reslrb, name) for name in names]
    for name, value in zip(names, values, strict=True):
        if value is None:
            raise ReslrbError(
                f"The {name} is not set. Choose {_SETTINGS[name]} under Optimize caustic."
            )
        if name == "target":
            continue
        if value not in scene.objects[:]:
            raise ReslrbError(f'"{value.name}" is no longer in the scene. Choose another object.')
        if value.type != "MESH":
            raise ReslrbError(
                f'"{value.name}" is not a mesh. Convert it, or choose another {name}.'
            )
        if values.count(value) > 1:
            raise ReslrbError(f'"{value.name}" is both shaper and receiver. Choose two objects.')
    if values[0].library:
        raise ReslrbError(f'"{values[0].name}" belongs to another file. Make it local.')
    return values


def _check_shaper(shaper: Any, ledger: Ledger) -> None:
    points = read_points(shaper.data) * np.array(shaper.scale)
    if len(points) and np.abs(points).max() > _FAR_ORIGIN * np.ptp(points, axis=0).max():
        ledger.warn(
            f'"{shaper.name}" lies far from its own origin, where Blender rounds its detail away. '
            "Use Object > Set Origin > Origin to Geometry."
        )


def _pose_of(each: Any, scene: SceneExport) -> np.ndarray:
    pose = scene.poses.get(each.name_full)
    if pose is None:
        raise ReslrbError(
            f'A render shows no faces of "{each.name}". Give it some, and enable it in renders.'
        )
    if np.linalg.matrix_rank(pose[:3, :3]) < 3:
        raise ReslrbError(f'"{each.name}" has a scale of zero. Give it a size along every axis.')
    return pose


def _polished(each: SceneObject, shaper: Any, ledger: Ledger, is_fit: bool) -> SceneObject:
    """The shaper stands for a part that gets polished, whatever Blender's default roughness."""
    if shaper is None or each.name != shaper.name_full:
        return each
    materials = []
    for material in each.materials:
        if isinstance(material, Glass | Metal):
            if material.roughness > _POLISHED:
                ledger.warn(f'"{each.name}" is traced as polished: its roughness is left out.')
            material = replace(material, roughness=0.0)
        if is_fit and isinstance(material, Glass):
            material = replace(material, fresnel="physical")
        materials.append(material)
    return replace(each, materials=tuple(materials))


def _placement(context: Any, to_job: np.ndarray, ledger: Ledger) -> Placement:
    """Where an image Empty shows the target: its longer side is the Empty's size."""
    frame, (width, height) = context.scene.reslrb.frame, context.scene.reslrb.target.size
    if frame.type != "EMPTY":
        raise ReslrbError(f'The frame "{frame.name}" is not an Empty. Choose one, or clear it.')
    context.view_layer.update()
    sides = np.array([width, height]) / max(width, height) if width and height else np.ones(2)
    right, up, _, origin = (to_job @ np.array(frame.matrix_world))[:3].T
    right, up = np.array([right, up]) * frame.empty_display_size
    centre = origin + (np.array(frame.empty_image_offset) + 0.5) * sides @ [right, up]
    across, upward = np.linalg.norm([right, up], axis=1)
    if not across * upward > 0:
        raise ReslrbError(f'The frame "{frame.name}" has a scale of zero. Give it a size.')
    if abs(across / upward - 1) > 0.01:
        ledger.warn(f'"{frame.name}" is scaled unevenly. The picture keeps its proportions in it.')
    right = right * sides[0] * min(1, upward / across)
    return Placement(*(tuple(each.tolist()) for each in (centre, right, up)))
