"""From what a batch is given to a job folder for each."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np

from ..errors import ReslrbError
from ..job.description import DesignJob, Picture
from ..job.limits import DEFAULT_POLISH
from ..job.results import AnyReport, failure_of
from ..setups.jobs import PIECE_FILE
from ..setups.options import DesignOptions
from ..setups.pictures import of_file
from ..storage import codec, files
from ..storage.folder import JobFolder, contents

SHEET, TABLE = "contact-sheet.html", "summary.json"

_LONGEST_STEM = 60


@dataclass
class Entry:
    """It ends with a report or with an error."""

    given: Path
    folder: JobFolder | None = None
    report: AnyReport | None = None
    error: str | None = None
    was_finished: bool = False
    has_earlier_defaults: bool = False


def entries_of(given: Sequence[Path], out: Path, options: DesignOptions) -> list[Entry]:
    """What is named twice is listed once."""
    entries: dict[Path, Entry] = {}
    for path in _listed(given, out):
        entry = Entry(path)
        try:
            entry.folder, entry.has_earlier_defaults = (
                (JobFolder(path), False) if path.is_dir() else _folder_for(path, out, options)
            )
            entry.folder.read_job()
            entry.report = entry.folder.finished_report()
            entry.was_finished, entry.error = entry.report is not None, failure_of(entry.report)
        except ReslrbError as error:
            entry.error = str(error)
        entries.setdefault((entry.folder.path if entry.folder else path).resolve(), entry)
    return list(entries.values())


def check_flags_apply(given: Sequence[Path], out: Path, flags: Sequence[str]) -> None:
    """A job that exists has its own settings, so a flag of the design would be dropped."""
    for path in _listed(given, out) if flags else ():
        if JobFolder(path).job_file.exists():
            raise ReslrbError(
                f'"{path}" is a job, and keeps its own settings. Leave out {", ".join(flags)}, '
                "or name its picture for a new design."
            )


def _listed(given: Sequence[Path], out: Path) -> list[Path]:
    return [each for named in given for match in _matches(named) for each in _expanded(match, out)]


def _matches(path: Path) -> list[Path]:
    """Windows' shells leave * and ? to the program. Brackets are only part of a name there."""
    if os.path.lexists(path):
        return [path]
    return sorted(map(Path, glob.glob(str(path).replace("[", "[[]")))) or [path]


def _expanded(path: Path, out: Path) -> list[Path]:
    """A folder that is no job stands for all that it holds, but for what a batch leaves."""
    with suppress(OSError):
        if not JobFolder(path).job_file.exists():
            held = (p for p in contents(path) if p.name[0] != "." and p.name not in (SHEET, TABLE))
            return sorted(each for each in held if each.resolve() != out.resolve()) or [path]
    return [path]


def _folder_for(picture: Path, out: Path, options: DesignOptions) -> tuple[JobFolder, bool]:
    """The one that a batch has made for the same picture and flags, or else a new one.

    Also returns whether its job has the defaults that the flags had up to release 0.2.0.
    """
    given = of_file(picture)
    job, inputs = options.job_for(given)
    for folder in _candidates(picture, out):
        if folder.is_free():
            folder.create(job, inputs)
            break
        if _holds(folder, job, inputs):
            break
        if options.is_real and _holds(folder, *options.ideal.job_for(given)):
            return folder, True
    return folder, False


def _candidates(picture: Path, out: Path) -> Iterator[JobFolder]:
    stem = picture.stem.replace(".", "-")[:_LONGEST_STEM]
    return (JobFolder(out / (f"{stem}-{n}" if n > 1 else stem)) for n in count(1))


def _holds(folder: JobFolder, job: DesignJob, inputs: dict[str, bytes]) -> bool:
    with suppress(ReslrbError):
        found, file = folder.read_job(), job.targets[0].picture.file
        if not isinstance(found, DesignJob) or len(found.lights) != 1:
            return False
        if job.polish == DEFAULT_POLISH and "polish" not in codec.parse_json(folder.job_text()):
            # Release 0.1.0 knew no polish.
            found = replace(found, polish=job.polish, sheet_abbe=job.sheet_abbe)
        is_same = _nameless(found) == _nameless(job)
        path = folder.input_file(PIECE_FILE)
        old, new = (
            files.unpack_arrays(each, path) for each in (files.read(path), inputs[PIECE_FILE])
        )
        is_same = is_same and np.array_equal(old["vertices"], new["vertices"])
        return is_same and files.read(folder.input_file(file)) == inputs[file]
    return False


def _nameless(job: DesignJob) -> DesignJob:
    """Without what no flag of a batch changes, and what changes only the sheet's words."""
    targets = (
        replace(t, picture=Picture(t.picture.file, "", t.picture.invert), lights=("",))
        for t in job.targets
    )
    return replace(
        job,
        targets=tuple(targets),
        lights=tuple(replace(each, name="") for each in job.lights),
        warnings=(),
        layer_height=None,
        max_depth=DesignJob.max_depth,
    )
