"""One bake: a trace job for each frame. One worker runs all, and keeps its kernels and its BVH."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import bpy
import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.description import TraceJob
from ...reslrb_core.job.results import Progress, TraceReport
from ...reslrb_core.storage import files
from ..apply.bake import apply_bake
from ..apply.light_lookup import BakedFrame
from ..stored.bake import light_file
from ..to_job.bake import FrameExport, Stage, trace_jobs
from ..to_job.baked_objects import baked_objects
from .bake_frames import TracedFrames, unfinished_folder
from .run import Outcome, Watched, WorkerHandle, new_folder, new_job, remove_folder, user_folder

_SKIPPING_SECONDS = 1


@dataclass(frozen=True)
class _Frame:
    key: str
    to_job: np.ndarray
    stage: Stage
    receivers: list[str]
    pieces: list[str]


class BakeRun:
    def __init__(self, context: Any, animation: bool) -> None:
        scene = context.scene
        first, last = (
            (scene.frame_start, scene.frame_end) if animation else [scene.frame_current] * 2
        )
        self._numbers = range(first, last + 1)
        self._receivers, self._pieces = (list(map(Watched, each)) for each in baked_objects(scene))
        self.warnings: list[str] = []
        self._frames: list[_Frame] = []
        self._reports: dict[str, TraceReport] = {}
        self._exports: Iterator[FrameExport] = iter(())
        self._handle: WorkerHandle | None = None
        self._started, self._traced_count = time.monotonic(), 0
        self._maps = new_folder(home_of_maps(is_sequence=first < last))
        self._traced = TracedFrames(unfinished_folder(scene) if first < last else self._maps)
        try:
            self._start_next(context)
        except BaseException:
            remove_folder(self._maps)
            raise

    def progress(self) -> Progress:
        done, count = len(self._frames) - self._is_tracing(), len(self._numbers)
        pace = (time.monotonic() - self._started) / max(self._traced_count, 1)
        part = self._handle.worker.progress().fraction if self._handle and self._is_tracing() else 0
        return Progress(
            f"Baking frame {self._numbers[min(done, count - 1)]}",
            (done + part) / count,
            seconds_left=pace * (count - done) if self._traced_count else None,
        )

    def advance(self, context: Any) -> Outcome | None:
        receivers, pieces = self._objects(context.scene)
        if self._handle and self._is_tracing():
            if self._handle.worker.is_running():
                return None
            self._collect(self._handle)
        self._start_next(context)
        if self._is_tracing() or len(self._frames) < len(self._numbers):
            return None
        self.stop()
        if self._handle:
            remove_folder(self._handle.worker.folder.path)
        return self._finish(context, receivers, pieces)

    def stop(self) -> None:
        if self._handle:
            self._handle.stop()

    def discard(self) -> None:
        """The frames of an animation that are done stay, for the next bake to go on from."""
        remove_folder(self._maps)
        if self._handle:
            self._handle.discard(self._handle.worker.folder.path)

    def _is_tracing(self) -> bool:
        return bool(self._frames) and self._frames[-1].key not in self._reports

    def _objects(self, scene: Any) -> tuple[list[Any], list[Any]]:
        receivers, pieces = baked_objects(scene)
        for role, watched, now in (
            ("receiver", self._receivers, receivers),
            ("piece", self._pieces, pieces),
        ):
            if [each.find() for each in watched] != now:
                raise ReslrbError(f"Another {role} was chosen during the bake. Bake again.")
        return receivers, pieces

    def _start_next(self, context: Any) -> None:
        """Takes frames until one has to be traced, or Blender has waited long enough."""
        deadline = time.monotonic() + _SKIPPING_SECONDS
        while (left := self._numbers[len(self._frames) :]) and time.monotonic() < deadline:
            if (export := next(self._exports, None)) is None:
                self._exports = trace_jobs(context, left, is_animation=len(self._numbers) > 1)
                export = next(self._exports)
            key, job = self._traced.key_of(export), cast(TraceJob, export.job)
            self._frames.append(
                _Frame(key, export.to_job, export.stage, job.receivers(), job.pieces())
            )
            self.warnings += export.export_context.warnings
            if report := self._traced.report(key):
                self._reports[key] = report
            else:
                if self._handle:
                    remove_folder(self._handle.worker.folder.path)
                with new_job(export) as folder:
                    self._handle = WorkerHandle(folder, stays=True)
                return
        return

    def _collect(self, handle: WorkerHandle) -> None:
        with handle.ending() as worker:
            report = worker.wait()
        assert isinstance(report, TraceReport)
        self._traced.add(key := self._frames[-1].key, report, worker.folder.light_file)
        self._reports[key] = report
        self._traced_count += 1

    def _finish(self, context: Any, receivers: list[Any], pieces: list[Any]) -> Outcome:
        reports, frames = (
            self._reports.values(),
            dict(zip(self._numbers, self._frames, strict=True)),
        )
        self.warnings += [warning for report in reports for warning in report.warnings]
        if not any(report.direct or report.ambient for report in reports):
            remove_folder(self._traced.path)
            raise ReslrbError(
                f'No light reaches "{receivers[0].name}" by way of a piece, in any frame. '
                "Add a light, or move what stands in its way."
            )
        is_still = len({each.key for each in self._frames}) == 1
        shown = {self._numbers[0]: self._frames[0]} if is_still else frames
        paths = [self._maps / light_file(index) for index in range(len(shown))]
        for path, frame in zip(paths, shown.values(), strict=True):
            files.write(path, files.read(self._traced.light_file(frame.key)))
        pose = np.linalg.inv(self._frames[0].to_job) @ self._frames[0].stage.first_pose
        charts = {number: self._baked(each, pose) for number, each in shown.items()}
        states = {str(number): each.stage.state for number, each in frames.items()}
        receivers = self._with_sources(receivers, lambda each: self._reports[each.key].found)
        pieces = self._with_sources(pieces, lambda each: each.pieces)
        self.warnings += apply_bake(context, receivers, pieces, pose, paths[0], charts, states)
        remove_folder(self._traced.path)
        if len(shown) == 1:
            remove_folder(self._maps)
        if len(frames) == 1:
            others = f" and {len(receivers) - 1} more" * (len(receivers) > 1)
            return Outcome(f'Baked the caustic on "{receivers[0].name}"{others}')
        text = (
            f"Baked frames {min(frames)} to {max(frames)}, and traced {self._traced_count} of them"
        )
        return Outcome(text, self._maps if len(shown) > 1 else None)

    def _baked(self, frame: _Frame, pose: np.ndarray) -> BakedFrame:
        report, stage = self._reports[frame.key], frame.stage
        boxes = {name: stage.boxes[name] for name in (*frame.receivers, *report.found)}
        return BakedFrame(report, stage.first_pose @ np.linalg.pinv(pose), boxes)

    def _with_sources(
        self, chosen: list[Any], names_in: Callable[[_Frame], Sequence[str]]
    ) -> list[Any]:
        """And the objects that these of the jobs' objects show."""
        ids = {i for f in self._frames for name in names_in(f) for i in f.stage.sources[name]}
        return list(dict.fromkeys(chosen + [o for o in bpy.data.objects if o.session_uid in ids]))


def home_of_maps(is_sequence: bool) -> Path:
    """Blender cannot pack a sequence, so one goes beside the .blend file, if there is one yet."""
    if is_sequence and bpy.data.is_saved:
        blend = Path(bpy.data.filepath)
        return blend.with_name(f"{blend.stem}-bakes")
    return user_folder("bakes")
