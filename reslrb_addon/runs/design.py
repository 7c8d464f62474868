"""One optimisation."""

from pathlib import Path
from typing import Any, cast

import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.description import DesignJob
from ...reslrb_core.job.results import Progress, Report
from ...reslrb_core.storage.fitted import Coloring, read_fitted
from ...reslrb_core.storage.folder import JobFolder
from ..apply.color import apply_color, remove_color
from ..apply.shape import apply_shape
from ..to_job.jobs import design_job
from ..to_job.settings import shaper_entries
from .resume import ResumeRecord, fingerprint, unfinished
from .run import Outcome, Watched, WorkerHandle, new_job, remove_unless_busy
from .wording import verdict_in_words


class DesignRun:
    def __init__(self, context: Any, folder: JobFolder, record: ResumeRecord) -> None:
        job = folder.read_job()
        assert isinstance(job, DesignJob)
        shapers = [entry.shaper for entry in shaper_entries(context.scene)]
        self._shapers = {
            each.name_full: (Watched(each), record.shapers[each.name_full]) for each in shapers
        }
        self._frame = record.frame
        self._free, self._poses = (
            job.free,
            {name: np.array(pose) for name, pose in record.poses.items()},
        )
        self.to_job = _to_job(context.scene, self._poses)
        """From the world's coordinates."""
        self.folder, self.warnings, self._handle = (
            folder,
            list(record.warnings),
            WorkerHandle(folder),
        )

    @classmethod
    def start(cls, context: Any, refine: bool) -> "DesignRun":
        export = design_job(context, refine)
        record = ResumeRecord.of(context.scene, export.poses, export.export_context.warnings)
        if stopped := unfinished(context.scene):
            remove_unless_busy(stopped[0])
        with new_job(export) as folder:
            record.write(folder)
            return cls(context, folder, record)

    @classmethod
    def resume(cls, context: Any) -> "DesignRun":
        if not (found := unfinished(context.scene)):
            raise ReslrbError("No stopped run fits this piece and picture. Press Optimize caustic.")
        return cls(context, *found)

    def progress(self) -> Progress:
        return self._handle.worker.progress()

    def advance(self, context: Any) -> Outcome | None:
        self._unchanged_shapers()
        if self._handle.worker.is_running():
            return None
        with self._handle.ending() as worker:
            report = worker.wait()
        assert isinstance(report, Report)
        self._apply(self.folder.fitted_file)
        self.warnings += report.warnings
        words, is_good = verdict_in_words(report), report.verdict in ("clear", "soft")
        return Outcome(words, self.folder.path, self.folder.sheet_file, is_good=is_good)

    def best_score_db(self) -> float | None:
        """That of the shape which `keep_best` would apply, if there is one."""
        report = self.folder.finished_report()
        return (
            report.score_db
            if isinstance(report, Report)
            else self.folder.read_status().best_score_db
        )

    def keep_best(self) -> None:
        is_finished = self.folder.report_file.exists()
        self._apply(self.folder.fitted_file if is_finished else self.folder.best_file)

    def stop(self) -> None:
        self._handle.stop()

    def discard(self) -> None:
        """What can be resumed stays, until the scene gets a new design."""
        if not self.folder.checkpoint_file.exists():
            self._handle.discard(self.folder.path)

    def _apply(self, path: Path) -> None:
        shapers, entries = self._unchanged_shapers(), read_fitted(path)
        job = cast(DesignJob, self.folder.read_job())
        # First, so that a new shape takes the artist's own material.
        for name in (free.object for free in self._free if free.kind == "color"):
            remove_color(shapers[name])
        for free, fitted in zip(self._free, entries, strict=True):
            if isinstance(fitted, Coloring):
                apply_color(shapers[free.object], fitted, self._poses[free.object])
            else:
                shaper, pose = shapers[free.object], self._poses[free.object]
                apply_shape(shaper, fitted, pose, job.polish, job.strength, self._frame)

    def _unchanged_shapers(self) -> dict[str, Any]:
        shapers = {}
        for name, (watched, as_it_was) in self._shapers.items():
            shaper = shapers[name] = watched.find()
            if shaper is None or fingerprint(shaper) != as_it_was:
                raise ReslrbError(
                    f'"{watched.name}" was {"edited" if shaper else "deleted"} during the run. '
                    "Undo that to keep the best shape so far, or optimize again."
                )
        return shapers


def _to_job(scene: Any, poses: dict[str, np.ndarray]) -> np.ndarray:
    """Going by the receiver if there is one, since a reveal may be showing the piece elsewhere."""
    known = (o for o in (scene.reslrb.receiver, scene.reslrb.shaper) if o and o.name_full in poses)
    found = (poses[each.name_full] @ np.linalg.pinv(each.matrix_world) for each in known)
    return next(found, np.eye(4))
