"""The scene as the job of a bake."""

from typing import Any

from ...reslrb_core.job.description import TraceJob
from ..stored import results
from .context import ExportContext
from .jobs import Export, polished, pose_of
from .scene import SceneExport
from .settings import changeable, shaper_entries


def trace_job(context: Any, frame: int) -> Export:
    settings, export_context = context.scene.reslrb, ExportContext()
    receiver = changeable(settings, "receiver")
    entries = shaper_entries(context.scene)
    shapers = [entry.shaper for entry in entries if entry.shaper not in (None, receiver)]
    with results.hidden(context.scene.objects, results.BAKE):
        scene = SceneExport(context, frame, [*shapers, receiver], shapers, export_context)
    poses = {receiver.name_full: pose_of(receiver, scene)}
    job = TraceJob(
        quality=settings.quality.lower(),
        objects=tuple(
            polished(each, shapers, export_context, is_shaped=False) for each in scene.objects
        ),
        lights=tuple(scene.lights),
        receiver=receiver.name_full,
        shaper=next((each.name_full for each in shapers if each.name_full in scene.poses), None),
    )
    return Export(job, export_context, poses)
