"""What a running worker shows in its folder: progress, a preview, and the best shape so far."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..errors import ReslrbError
from ..image.color import to_bytes
from ..job.results import Progress, Status
from ..storage import files
from ..storage.fitted import write_fitted
from ..storage.folder import JobFolder

if TYPE_CHECKING:
    from ..design import Preview
    from ..report.prediction import Shot

_STATUS_SECONDS = 0.25
_PREVIEW_SECONDS = 1.0


class Publisher:
    """A lost update is no reason to lose the fit, so nothing here raises."""

    def __init__(
        self, folder: JobFolder, on_preview: Callable[[Preview], None] | None = None
    ) -> None:
        self._folder, self._status, self._on_preview = folder, Status(), on_preview
        self._status_due = self._preview_due = 0.0
        self._channels = 0
        self._warnings: tuple[str, ...] = ()

    def begin(self, gpu: str | None, warnings: tuple[str, ...]) -> None:
        self._status, self._warnings = Status(gpu=gpu), warnings
        self._write(self._status)

    def log(self, *lines: str) -> None:
        print(*lines, sep="\n", flush=True)

    def publish(self, progress: Progress, preview: Preview | None = None) -> None:
        now = time.monotonic()
        progress = replace(progress, warnings=self._warnings + progress.warnings)
        last = self._status.progress
        is_news = not last or (last.stage, last.warnings) != (progress.stage, progress.warnings)
        self._status = replace(self._status, progress=progress)
        if preview and self._on_preview:
            with suppress(ReslrbError):
                self._on_preview(preview)
        if preview and now >= self._preview_due:
            self._preview_due = now + _PREVIEW_SECONDS
            self.show_shot(preview.shot)
            # Scores in grey and in colour cannot be compared.
            channels, best = preview.shot.picture.shape[2], self._status.best_score_db
            if best is None or channels != self._channels or (progress.score_db or 0) > best:
                self._channels = channels
                with suppress(ReslrbError):
                    write_fitted(self._folder.best_file, preview.fitted())
                    self._status = replace(self._status, best_score_db=progress.score_db)
        if now >= self._status_due or is_news:
            self._status_due = now + _STATUS_SECONDS
            self._write(self._status)

    def show_shot(self, shot: Shot) -> None:
        picture, light = shot.shown()
        self.show(target=picture, caustic=light)

    def show(self, **pictures: np.ndarray) -> None:
        preview = {name: to_bytes(light) for name, light in pictures.items()}
        with suppress(ReslrbError):
            files.write(self._folder.preview_file, files.pack_arrays(preview))

    def fail(self, error: ReslrbError) -> bool:
        """Returns whether the error could be written."""
        return self._write(replace(self._status, error=str(error)))

    def _write(self, status: Status) -> bool:
        try:
            self._folder.write_status(status)
        except ReslrbError:
            return False
        return True
