"""A few seconds' look at what a fit would reach, and at where its picture would lie."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.description import CheckJob
from ...reslrb_core.job.results import CheckReport, Progress
from ...reslrb_core.storage import files
from ..create.frame import add_frame
from ..to_job.jobs import design_job
from ..to_job.settings import target_entries
from .run import Outcome, WorkerHandle, new_job
from .wording import outlook_in_words


class CheckRun:
    def __init__(self, context: Any, placing: int | None = None) -> None:
        """`placing` is the number of a target, which then gets a frame where the light lands."""
        export = design_job(context, refine=False, placing=placing)
        job = CheckJob(**{key: value for key, value in vars(export.job).items() if key != "kind"})
        self._placing, self._to_job = placing, export.to_job
        self.warnings = export.export_context.warnings
        with new_job(replace(export, job=job)) as folder:
            self._handle = WorkerHandle(folder)

    def progress(self) -> Progress:
        return Progress("Finding where the light lands", 0.5)

    def advance(self, context: Any) -> Outcome | None:
        if self._handle.worker.is_running():
            return None
        with self._handle.ending() as worker:
            report = worker.wait()
        assert isinstance(report, CheckReport)
        pictures = files.read_arrays(worker.folder.preview_file)
        self.discard()
        self.warnings += report.warnings
        if self._placing is not None:
            entries = target_entries(context.scene)
            if self._placing >= len(entries):
                raise ReslrbError("The picture was removed before its frame was found.")
            from_job = np.linalg.inv(self._to_job)
            add_frame(context, entries[self._placing], report.frames[0], from_job)
        return Outcome(outlook_in_words(report), pictures=pictures)

    def stop(self) -> None:
        self._handle.stop()

    def discard(self) -> None:
        self._handle.discard(self._handle.worker.folder.path)
