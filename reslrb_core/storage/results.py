"""Which results a run has to write. It overwrites none: what is in its way is set aside."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ..errors import ReslrbError
from ..job.description import AsItIs, DesignJob, FreeColor
from . import files
from .fitted import Coloring, Fitted, job_of_fit, read_fitted
from .folder import JobFolder
from .integrity import is_whole

_ANY_RESULT = re.compile(
    r"shape(-+\d+)*\.stl|(color|caustic|shot)(-+\d+)*\.png|caustic(-\d+)?\.npz|sheet\.html"
    r"|fitted\.npz|light\.exr|material\.(npz|png)|report\.json"
)


@dataclass(frozen=True)
class Outputs:
    folder: JobFolder
    wanted: Sequence[Path]
    """In the order in which they are written."""
    source: Path | None = None
    """The file that they are rebuilt from, if the job has run to its end before."""

    @classmethod
    def of(cls, folder: JobFolder) -> "Outputs":
        """Raises if the job has run to its end, and what it found is lost."""
        if not (source := finished_source(folder)):
            return cls(folder, folder.result_files())
        *others, report = folder.result_files()
        lost = [path for path in others if not is_whole(path)]
        return cls(folder, lost if folder.read_report() else [*lost, report], source)

    def write(self, path: Path, content: bytes) -> None:
        if path in self.wanted:
            files.write(path, content)

    def make_room(self) -> tuple[str, ...]:
        """Call it just before they are written. Returns what the user should be told."""
        if not self.source:
            return keep_results(self.folder)
        _set_aside(self.folder, [path for path in self.wanted if path.exists()])
        if self.folder.report_file not in self.wanted:
            return ()
        return (f"The report was lost. This one is of {self.source.name}, in the job as it is.",)


def finished_source(folder: JobFolder) -> Path | None:
    """fitted.npz or material.npz, if the job as it now reads has run to its end."""
    if not (source := folder.source_file()):
        return None
    if marks := {folder.report_digest(), folder.fit_digest()} - {None}:
        is_finished = bool(marks & folder.digests())
    else:
        is_finished = source.exists() and folder.checkpoints().fraction() is None
    if not is_finished:
        return None
    if not is_whole(source):
        raise _unusable(source, "is damaged" if source.exists() else "is missing")
    if folder.has_foreign_fit():
        raise _unusable(source, "belongs to another job")
    return source


def fitted_of(folder: JobFolder) -> list[Fitted]:
    """One for each free shape and colour."""
    job, entries = folder.read_job(), read_fitted(folder.fitted_file)
    free = job.free if isinstance(job, DesignJob) else ()
    are_colors = [isinstance(each, FreeColor) for each in free if not isinstance(each, AsItIs)]
    if [isinstance(each, Coloring) for each in entries] != are_colors:
        raise _unusable(folder.fitted_file, "belongs to another job")
    return entries


def keep_results(folder: JobFolder) -> tuple[str, ...]:
    """Moves those of any job into a new folder. Returns what the user should be told."""
    inputs = set(map(folder.input_file, folder.read_job().input_files()))
    found = [p for p in folder.path.iterdir() if _ANY_RESULT.fullmatch(p.name) and p not in inputs]
    # The report first, so that a folder which is left half moved never looks finished.
    found.sort(key=lambda path: path != folder.report_file)
    text = folder.job_text() if folder.report_digest() in folder.digests() else None
    if not (earlier := _set_aside(folder, found)):
        return ()
    with suppress(ReslrbError):  # the results are safe without their job
        _copy_job(folder, JobFolder(earlier), text)
    return (f'The earlier result is kept in the folder "{earlier.name}".',)


def _unusable(source: Path, problem: str) -> ReslrbError:
    return ReslrbError(
        f'"{source}" {problem}. Restore it from a copy, or fit the job anew with '
        '"reslrb run --again", which keeps the present results.'
    )


def _set_aside(folder: JobFolder, paths: Sequence[Path]) -> Path | None:
    if not paths:
        return None
    earlier = next(p for n in count(1) if not (p := folder.path / f"earlier-{n}").exists())
    files.make_folder(earlier)
    for path in paths:
        files.move(path, earlier / path.name)
    return earlier


def _copy_job(folder: JobFolder, earlier: JobFolder, text: bytes | None) -> None:
    """Makes `earlier` a finished job that can be exported, if its input files are unchanged."""
    marked = job_of_fit(earlier.fitted_file)
    if not (text := marked.text if marked else text):
        return
    if (marked.digest if marked else earlier.report_digest()) not in folder.digests(text):
        return
    for name in folder.input_names(text):
        files.make_folder(earlier.input_file(name).parent)
        files.write(earlier.input_file(name), files.read(folder.input_file(name)))
    files.write(earlier.job_file, text)
