"""The panel's settings as jobs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.geometry.mesh import moved
from ...reslrb_core.job.description import (
    FACE_ARRAYS,
    DesignJob,
    FreeColor,
    FreeShape,
    Job,
    OnReceiver,
    Picture,
    SceneObject,
    Target,
    VertexGroup,
)
from ...reslrb_core.job.materials import Glass, Metal
from ...reslrb_core.storage import files
from ..stored import results
from ..stored.reveal import design_frame
from ..stored.shape import StoredShape, present_shape, reliefs_shown
from .context import ExportContext
from .picture import even_picture, has_picture, picture_of
from .receivers import Receivers
from .scene import SceneExport
from .settings import (
    abbe_of,
    changeable,
    limits_of,
    optional,
    polish_of,
    preset_of,
    shaper_entries,
    strength_of,
    target_entries,
)
from .views import export_camera, export_view

_POLISHED = 0.02
# Beyond this many sizes from its origin, single precision spoils a mesh's slopes.
_FAR_ORIGIN = 4
# Colours are fitted to light that has bounced about a room, too.
_DEPTH_FOR_COLORS = 32


@dataclass(frozen=True)
class Export:
    job: Job
    export_context: ExportContext
    poses: dict[str, np.ndarray]
    """From the coordinates of each object that gets a result to the job's."""
    to_job: np.ndarray = field(default_factory=lambda: np.eye(4))
    """From the world's."""


@dataclass(frozen=True)
class Moment:
    """A frame of an animation, to which the scene is set."""

    frame: int
    pictures: dict[Picture, bytes]
    """They take the place of the targets' own."""
    export_context: ExportContext


def design_job(
    context: Any, refine: bool, placing: int | None = None, moment: Moment | None = None
) -> Export:
    """With `placing`, it has only that target, which needs no picture and is given no frame."""
    settings = context.scene.reslrb
    export_context = moment.export_context if moment else ExportContext()
    pieces, targets = shaper_entries(context.scene), target_entries(context.scene)
    if placing is not None:
        targets = [targets[placing]]
    shapers = [changeable(entry, "shaper") for entry in pieces]
    receivers = Receivers.of(targets, are_required=placing is not None)
    chosen = (
        picture_of(entry, number) if placing is None or has_picture(entry) else even_picture()
        for number, entry in enumerate(targets)
    )
    pictures = moment.pictures if moment else dict(chosen)
    export_context.inputs |= {picture.file: content for picture, content in pictures.items()}
    if not settings.free:
        raise ReslrbError("Nothing may change. Choose Shape, Color or both beside Change.")
    if polish_of(context.scene) and settings.light_size < 1:
        export_context.warn(
            "The piece is designed for smaller lights than the scene has, and a real one needs "
            "those. Set Light size for the caustic to 1, or choose Rendering beside Made for."
        )
    shaped = pieces if "SHAPE" in settings.free else []
    for entry in shaped:
        _check_shaper(entry, export_context)

    named = list(dict.fromkeys(shapers + receivers.single))
    groups = {entry.shaper.name_full: entry.vertex_group for entry in shaped if entry.vertex_group}
    with (
        reliefs_shown(context.scene),
        results.hidden(context.scene.objects, results.BAKE),
        results.hidden([entry.shaper for entry in shaped], results.SHAPE),
    ):
        frame = moment.frame if moment else design_frame(context.scene)
        scene = SceneExport(
            context, frame, named, shapers, export_context, groups, receivers.joined
        )
    poses = {each.name_full: pose_of(each, scene) for each in named}
    context.view_layer.update()

    free: list[FreeShape | FreeColor] = [
        _free_shape(e, scene, export_context, refine) for e in shaped
    ]
    free += [FreeColor(each.name_full) for each in shapers if "COLOR" in settings.free]
    preset = preset_of(context.scene)
    job = DesignJob(
        quality=settings.quality.lower(),
        objects=tuple(
            dispersing(
                polished(each, shapers, export_context, bool(shaped)),
                shapers,
                abbe_of(context.scene),
                export_context,
            )
            for each in scene.objects
        ),
        lights=tuple(scene.lights),
        free=tuple(free),
        counts_other_light=True,
        keeps_look=True,
        dark_edges=bool(shaped and polish_of(context.scene)),
        instances=settings.instances,
        resolution=settings.resolution or None,
        sheet_abbe=preset.abbe if preset else 0.0,
        layer_height=preset.layer_height if preset else None,
        polish=polish_of(context.scene),
        limits=limits_of(context.scene),
        strength=strength_of(context.scene),
        camera=export_camera(context.scene, scene.to_job),
        targets=tuple(
            Target(
                picture,
                export_view(entry, picture, receiver, scene.to_job, export_context)
                if placing is None
                else OnReceiver(str(receiver)),
                _lights(entry, scene),
                exposure=1.0 if entry.match_exposure else None,
            )
            for entry, picture, receiver in zip(targets, pictures, receivers.names, strict=True)
        ),
    )
    return Export(
        job if shaped else replace(job, max_depth=_DEPTH_FOR_COLORS),
        export_context,
        poses,
        scene.to_job,
    )


def _free_shape(
    entry: Any, scene: SceneExport, export_context: ExportContext, refine: bool
) -> FreeShape:
    name, start, group = entry.shaper.name_full, None, None
    if refine:
        stored = StoredShape.of(entry.shaper)
        with reliefs_shown(entry.id_data, "show_viewport"):
            has_changed = stored and stored.is_out_of_date(bpy.context.evaluated_depsgraph_get())
        if stored and (stored.is_applied or has_changed):
            raise ReslrbError(
                f'The mesh of "{name}" has changed since its fit, so that cannot be refined. '
                "Press Optimize caustic."
            )
        shape, to_object = present_shape(entry.shaper, "refine")
        if stored and stored.frame not in (None, design_frame(entry.id_data)):
            raise ReslrbError(
                f'"{name}" moves, and was shaped for frame {stored.frame}. Go there to refine it.'
            )
        to_job = scene.poses[name] @ to_object
        faces = (moved(each.points(), to_job @ each.to_world) for each in shape.reliefs)
        start = export_context.store(
            "start", files.pack_arrays(dict(zip(FACE_ARRAYS, faces, strict=False)))
        )
    if entry.vertex_group:
        weights = files.pack_arrays({"weights": scene.weights[name]})
        group = VertexGroup(entry.vertex_group, export_context.store("group", weights))
    return FreeShape(name, start, entry.side.lower(), group)


def _lights(entry: Any, scene: SceneExport) -> tuple[str, ...]:
    names = tuple(light.name for light in scene.lights)
    if (light := optional(entry, "light")) is None:
        return names
    if light.name_full not in names:
        raise ReslrbError(f'"{light.name}" gives no light. Enable it in renders, and turn it up.')
    return (light.name_full,)


def _check_shaper(entry: Any, export_context: ExportContext) -> None:
    shaper = entry.shaper
    if entry.vertex_group and entry.vertex_group not in shaper.vertex_groups:
        raise ReslrbError(
            f'"{shaper.name}" has no vertex group "{entry.vertex_group}". Choose one, or clear it.'
        )
    points = np.array(shaper.bound_box) * np.array(shaper.scale)
    if np.abs(points).max() > _FAR_ORIGIN * np.ptp(points, axis=0).max():
        export_context.warn(
            f'"{shaper.name}" lies far from its own origin, where Blender rounds its detail away. '
            "Use Object > Set Origin > Origin to Geometry."
        )


def pose_of(each: Any, scene: SceneExport) -> np.ndarray:
    pose = scene.poses.get(each.name_full)
    if pose is None:
        raise ReslrbError(
            f'A render shows no faces of "{each.name}". Give it some, and enable it in renders.'
        )
    if np.linalg.matrix_rank(pose[:3, :3]) < 3:
        raise ReslrbError(f'"{each.name}" has a scale of zero. Give it a size along every axis.')
    return pose


def dispersing(
    each: SceneObject, shapers: Sequence[Any], abbe: float, export_context: ExportContext
) -> SceneObject:
    """The panel's Abbe number takes the place of that of a shaper's material."""
    if not abbe or each.name not in [shaper.name_full for shaper in shapers]:
        return each
    if not any(isinstance(material, Glass) for material in each.materials):
        export_context.warn(f'"{each.name}" is no glass, so Dispersion does nothing to it.')
    materials = (replace(m, abbe=abbe) if isinstance(m, Glass) else m for m in each.materials)
    return replace(each, materials=tuple(materials))


def polished(
    each: SceneObject, shapers: Sequence[Any], export_context: ExportContext, is_shaped: bool
) -> SceneObject:
    """A shaper stands for a part that gets polished, whatever Blender's default roughness."""
    if each.name not in [shaper.name_full for shaper in shapers]:
        return each
    materials = []
    for material in each.materials:
        if isinstance(material, Glass | Metal):
            if material.roughness > _POLISHED:
                export_context.warn(
                    f'"{each.name}" is traced as polished: its roughness is left out.'
                )
            material = replace(material, roughness=0.0)
        if is_shaped and isinstance(material, Glass):
            if material.is_thin:
                raise ReslrbError(
                    f'"{each.name}" bends no light, since its material has Thin Wall. Untick that.'
                )
            material = replace(material, fresnel="physical")
        materials.append(material)
    return replace(each, materials=tuple(materials))
