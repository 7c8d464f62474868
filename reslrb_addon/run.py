"""One optimisation, from the scene to a worker and back."""

import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..reslrb_core.job import ReslrbError, files
from ..reslrb_core.job.folder import JobFolder
from ..reslrb_core.job.launch import JobRefused, Worker
from ..reslrb_core.job.results import Report
from .apply.shape import apply_shape
from .export.scene import SceneExport

_EXTENSION = __name__.rsplit(".", 2)[0]


class Run:
    def __init__(self, context: Any) -> None:
        export = SceneExport(context)
        shaper = context.scene.reslrb.shaper
        # Not the object itself: an undo during the run would leave that pointing nowhere.
        self._shaper_id, self._shaper_name = shaper.session_uid, shaper.name
        self._shaper_to_job = export.shaper_to_job
        self.warnings = export.warnings
        self.folder = JobFolder(_new_job_path())
        self.folder.create(export.job, export.inputs)
        self.worker = Worker(self.folder, {"DRJIT_CACHE_DIR": str(_user_folder("kernels"))})

    def finish(self) -> Report:
        """Wait for the worker, and give the shaper its new shape."""
        try:
            report = self.worker.wait()
        except JobRefused:
            self.cancel()
            raise
        shaper = next((o for o in bpy.data.objects if o.session_uid == self._shaper_id), None)
        if shaper is None:
            raise ReslrbError(
                f'"{self._shaper_name}" was deleted during the run. '
                f'Import its shape from "{self.folder.shape_file}".'
            )
        solid = self.folder.read_relief().solid()
        apply_shape(shaper, solid.transformed(np.linalg.inv(self._shaper_to_job)))
        return report

    def cancel(self) -> None:
        self.worker.stop()
        shutil.rmtree(self.folder.path, ignore_errors=True)


def _user_folder(name: str) -> Path:
    return Path(bpy.utils.extension_path_user(_EXTENSION, path=name))


def _new_job_path() -> Path:
    jobs = _user_folder("jobs")
    try:
        jobs.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=jobs))
    except OSError as error:
        raise files.cannot_write(jobs, error) from None
