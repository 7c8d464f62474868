"""One optimisation."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from ...reslrb_core.job import ReslrbError
from ...reslrb_core.job.description import DesignJob
from ...reslrb_core.job.fitted import Coloring, read_fitted
from ...reslrb_core.job.launch import WorkerDied
from ...reslrb_core.job.results import Progress, Report
from ..apply import results
from ..apply.color import apply_color, remove_color
from ..apply.shape import apply_shape
from ..export.jobs import design_job
from ..export.mesh import read_points
from ..export.settings import shaper_entries
from .run import Outcome, Watched, remove_folder, start_worker

_NO_EDIT = ("is_active", "show_expanded", "show_viewport", "show_in_editmode", "name")


class DesignRun:
    def __init__(self, context: Any, refine: bool) -> None:
        export = design_job(context, refine)
        assert isinstance(export.job, DesignJob)
        shapers = [entry.shaper for entry in shaper_entries(context.scene)]
        self._shapers = {each.name_full: (Watched(each), _fingerprint(each)) for each in shapers}
        self._free, self._poses = export.job.free, export.poses
        self.warnings = export.ledger.warnings
        self._worker, self._has_log_to_read = start_worker(export), False
        self.folder = self._worker.folder

    def progress(self) -> Progress:
        return self._worker.progress()

    def advance(self, context: Any) -> Outcome | None:
        self._unchanged_shapers()
        if self._worker.is_running():
            return None
        try:
            report = self._worker.wait()
        except WorkerDied:
            self._has_log_to_read = True
            raise
        assert isinstance(report, Report)
        self._apply(self.folder.fitted_file)
        self.warnings += report.warnings
        return Outcome(str(report), self.folder.path, self.folder.sheet_file)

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
        self._worker.stop()

    def discard(self) -> None:
        if not self._has_log_to_read:
            remove_folder(self.folder.path)

    def _apply(self, path: Path) -> None:
        shapers, entries = self._unchanged_shapers(), read_fitted(path)
        # First, so that a new shape takes the artist's own material.
        for name in (free.object for free in self._free if free.kind == "color"):
            remove_color(shapers[name])
        for free, fitted in zip(self._free, entries, strict=True):
            if isinstance(fitted, Coloring):
                apply_color(shapers[free.object], fitted, self._poses[free.object])
            else:
                apply_shape(shapers[free.object], fitted, self._poses[free.object])

    def _unchanged_shapers(self) -> dict[str, Any]:
        shapers = {}
        for name, (watched, fingerprint) in self._shapers.items():
            shaper = shapers[name] = watched.find()
            if shaper is None or _fingerprint(shaper) != fingerprint:
                raise ReslrbError(
                    f'"{watched.name}" was {"edited" if shaper else "deleted"} during the run. '
                    "Undo that to keep the best shape so far, or optimize again."
                )
        return shapers


def _fingerprint(shaper: Any) -> bytes:
    """Of all that the shaper's form and place depend on, short of other objects."""
    if shaper.mode == "EDIT":
        shaper.update_from_editmode()
    # An animated piece moves when its artist merely scrubs the timeline.
    facts = [
        len(shaper.data.polygons),
        shaper.animation_data is None and np.array(shaper.matrix_basis).tolist(),
    ]
    ours = results.find(shaper, results.SHAPE)
    for modifier in (each for each in shaper.modifiers if each not in ours):
        for setting in modifier.bl_rna.properties:
            if (
                not setting.is_readonly
                and setting.type != "POINTER"
                and setting.identifier not in _NO_EDIT
            ):
                value = getattr(modifier, setting.identifier)
                facts.append(
                    np.array(value).tolist() if getattr(setting, "is_array", False) else value
                )
    return hashlib.sha256(repr(facts).encode() + read_points(shaper.data).tobytes()).digest()
