"""One optimisation."""

import hashlib
from typing import Any

import numpy as np

from ...reslrb_core.job import ReslrbError
from ...reslrb_core.job.folder import read_relief
from ...reslrb_core.job.launch import WorkerDied
from ...reslrb_core.job.results import Progress, Report
from ..apply import results
from ..apply.shape import apply_shape
from ..export.jobs import design_job
from ..export.mesh import read_points
from .run import Outcome, Watched, remove_folder, start_worker

_NO_EDIT = ("is_active", "show_expanded", "show_viewport", "show_in_editmode", "name")


class DesignRun:
    def __init__(self, context: Any, refine: bool) -> None:
        export = design_job(context, refine)
        shaper = context.scene.reslrb.shaper
        self._shaper, self._fingerprint = Watched(shaper), _fingerprint(shaper)
        self._from_job = np.linalg.inv(export.pose)
        self.warnings = export.ledger.warnings
        self._worker, self._has_log_to_read = start_worker(export), False
        self.folder = self._worker.folder

    def progress(self) -> Progress:
        return self._worker.progress()

    def advance(self, context: Any) -> Outcome | None:
        shaper = self._unchanged_shaper()
        if self._worker.is_running():
            return None
        try:
            report = self._worker.wait()
        except WorkerDied:
            self._has_log_to_read = True
            raise
        assert isinstance(report, Report)
        apply_shape(shaper, read_relief(self.folder.relief_file), self._from_job)
        self.warnings += report.warnings
        return Outcome(str(report), self.folder.path)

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
        relief = read_relief(self.folder.relief_file if is_finished else self.folder.best_file)
        apply_shape(self._unchanged_shaper(), relief, self._from_job)

    def stop(self) -> None:
        self._worker.stop()

    def discard(self) -> None:
        if not self._has_log_to_read:
            remove_folder(self.folder.path)

    def _unchanged_shaper(self) -> Any:
        shaper = self._shaper.find()
        if shaper is None or _fingerprint(shaper) != self._fingerprint:
            raise ReslrbError(
                f'"{self._shaper.name}" was {"edited" if shaper else "deleted"} during the run. '
                "Undo that to keep the best shape so far, or optimize again."
            )
        return shaper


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
