"""One bake: a trace job for each frame. One worker runs all, as Metal keeps no kernels on disk."""

import time
from pathlib import Path
from typing import Any

import bpy

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.results import Progress, TraceReport
from ...reslrb_core.storage import files
from ..apply.bake import apply_bake
from ..apply.light_lookup import MapTransforms
from ..to_job.bake import trace_job
from ..to_job.jobs import Export
from ..to_job.settings import changeable
from .run import Outcome, Watched, WorkerHandle, new_folder, new_job, remove_folder, user_folder


class BakeRun:
    def __init__(self, context: Any, animation: bool) -> None:
        scene = context.scene
        first, last = (
            (scene.frame_start, scene.frame_end) if animation else [scene.frame_current] * 2
        )
        self._frames = range(first, last + 1)
        self._receiver = Watched(changeable(scene.reslrb, "receiver"))
        self._places: dict[int, MapTransforms] = {}
        self._started = time.monotonic()
        self.warnings: list[str] = []
        self._maps = new_folder(_home_of_maps(is_sequence=first < last))
        try:
            with new_job(self._export_next(context)) as folder:
                self._handle = WorkerHandle(folder, stays=True)
        except BaseException:
            remove_folder(self._maps)
            raise

    def progress(self) -> Progress:
        done, count = len(self._places), len(self._frames)
        left = (time.monotonic() - self._started) / done * (count - done) if done else None
        stage = f"Baking frame {self._frames[min(done, count - 1)]}"
        return Progress(
            stage, (done + self._handle.worker.progress().fraction) / count, seconds_left=left
        )

    def advance(self, context: Any) -> Outcome | None:
        receiver = self._receiver.find()
        if receiver is None or receiver != context.scene.reslrb.receiver:
            raise ReslrbError(
                f'"{self._receiver.name}" stopped being the receiver during the bake. Bake again.'
            )
        if self._handle.worker.is_running():
            return None
        self._collect()
        if len(self._places) < len(self._frames):
            export = self._export_next(context)
            self._handle.worker.start_next(export.job, export.export_context.inputs)
            return None
        self.stop()
        remove_folder(self._handle.worker.folder.path)
        apply_bake(context, receiver, self._map_file(1), self._places)
        if len(self._frames) > 1:
            return Outcome(f"Baked frames {self._frames[0]} to {self._frames[-1]}", self._maps)
        remove_folder(self._maps)
        return Outcome(f'Baked the light on "{receiver.name}"')

    def stop(self) -> None:
        self._handle.worker.stop()

    def discard(self) -> None:
        remove_folder(self._maps)
        self._handle.discard(self._handle.worker.folder.path)

    def _export_next(self, context: Any) -> Export:
        export = trace_job(context, self._frames[len(self._places)])
        self.warnings += export.export_context.warnings
        (self._pose,) = export.poses.values()
        return export

    def _collect(self) -> None:
        with self._handle.ending() as worker:
            report = worker.wait()
        assert isinstance(report, TraceReport)
        self._places[self._frames[len(self._places)]] = MapTransforms.of(report, self._pose)
        files.write(self._map_file(len(self._places)), files.read(worker.folder.light_file))
        self.warnings += report.warnings

    def _map_file(self, number: int) -> Path:
        return self._maps / f"light-{number:04}.exr"


def _home_of_maps(is_sequence: bool) -> Path:
    """Blender cannot pack a sequence, so one goes beside the .blend file, if there is one yet."""
    if is_sequence and bpy.data.is_saved:
        blend = Path(bpy.data.filepath)
        return blend.with_name(f"{blend.stem}-bakes")
    return user_folder("bakes")
