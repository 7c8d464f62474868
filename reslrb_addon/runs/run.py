"""What the panel and the operators need of any run."""

import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import bpy
import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.results import Progress
from ...reslrb_core.launch.lock import locked_log
from ...reslrb_core.launch.process import Worker, WorkerDied
from ...reslrb_core.storage import files
from ...reslrb_core.storage.folder import JobFolder
from ..to_job.jobs import Export
from .installation import check_installation
from .resident import EXTENSION, release_resident, resident


@dataclass(frozen=True)
class Outcome:
    text: str
    folder: Path | None = None
    sheet: Path | None = None
    pictures: Mapping[str, np.ndarray] = field(default_factory=dict)
    is_good: bool = True


class Run(Protocol):
    warnings: list[str]

    def progress(self) -> Progress: ...

    def advance(self, context: Any) -> Outcome | None:
        """Never waits. Once the work is done, puts the result in the scene and says what it was."""

    def stop(self) -> None:
        """End the work, and leave the scene as it is."""

    def discard(self) -> None:
        """Once stopped: remove the files."""


class Watched:
    """An object that a run will change. A plain reference would not survive an undo."""

    def __init__(self, each: Any) -> None:
        self.name, self._id = each.name, each.session_uid

    def find(self) -> Any:
        """None once it is deleted. A setting that points at it keeps it in the file, unlinked."""
        return next(
            (o for o in bpy.data.objects if o.session_uid == self._id and o.users_scene), None
        )


class WorkerHandle:
    """A worker. If it dies without a word, its folder is kept for the sake of its log."""

    def __init__(
        self, folder: JobFolder, *, stays: bool = False, command: Sequence[str] | None = None
    ) -> None:
        """If it `stays`, the worker is kept for another job even while Live is off."""
        self._stays, self._has_log_to_read = stays, False
        if command:
            check_installation()
            self.worker = Worker(folder, command=command)
            return
        try:
            self.worker = Worker(folder, resident=resident())
        except BaseException:
            release_resident()
            raise

    @contextmanager
    def ending(self) -> Iterator[Worker]:
        try:
            yield self.worker
        except WorkerDied:
            self._has_log_to_read = True
            raise
        finally:
            if not self._stays:
                release_resident()

    def stop(self) -> None:
        self.worker.stop()
        release_resident()

    def discard(self, path: Path) -> None:
        if not self._has_log_to_read:
            remove_folder(path)


@contextmanager
def new_job(export: Export) -> Iterator[JobFolder]:
    """It is removed again if the block fails."""
    folder = JobFolder(new_folder(user_folder("jobs")))
    try:
        folder.create(export.job, export.export_context.inputs)
        yield folder
    except BaseException:
        remove_folder(folder.path)
        raise


def remove_unless_busy(folder: JobFolder) -> None:
    """Another Blender may have the same file open."""
    with suppress(ReslrbError):
        locked_log(folder).close()
        remove_folder(folder.path)


def user_folder(name: str) -> Path:
    return Path(bpy.utils.extension_path_user(EXTENSION, path=name))


def new_folder(parent: Path) -> Path:
    files.make_folder(parent)
    try:
        return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=parent))
    except OSError as error:
        raise files.cannot_write(parent, error) from None


def remove_folder(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
