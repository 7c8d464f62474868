"""The job folder: the one interface between Blender, the command line and the worker."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ReslrbError
from ..job.description import FORMAT, AnimationJob, CheckJob, Job, LearnJob, TraceJob
from ..job.results import (
    AnimationReport,
    AnyReport,
    CheckReport,
    LearnReport,
    Report,
    Status,
    TraceReport,
)
from . import codec, files, migrations
from .checkpoints import Checkpoints
from .fitted import job_of_fit
from .integrity import is_whole
from .meshes import InstancedMesh

SHAPE, COLOR, CAUSTIC, SHOT = "shape.stl", "color.png", "caustic.png", "shot.png"

_REPORT_DIGEST = "job_sha256"
_REPORTS = {"design": Report, "check": CheckReport, "trace": TraceReport, "learn": LearnReport}
_REPORTS["animation"] = AnimationReport
_MOST_JOB_BYTES = 32 * 10**6
_BROWSER_FILES = (".ds_store", "thumbs.db", "desktop.ini", ".directory", ".localized")


def contents(folder: Path) -> list[Path]:
    """But for what a file browser leaves in any folder that it shows."""
    return [each for each in folder.iterdir() if each.name.lower() not in _BROWSER_FILES]


def numbered(first: Path, count: int) -> list[Path]:
    """For "shape.stl": shape.stl, shape-2.stl and so on."""
    return [first.with_stem(f"{first.stem}-{n + 1}") if n else first for n in range(count)]


def of_frame(path: Path, number: int) -> Path:
    """For "shape.stl": shape-0001.stl and so on."""
    return path.with_stem(f"{path.stem}-{number:04}")


def picture_file_name(original: Path, number: int = 0) -> str:
    """The copy keeps its ending for the sake of file browsers. The worker goes by content."""
    ending, stem = original.suffix.lower(), f"picture-{number + 1}" if number else "picture"
    return stem + (ending if ending[1:].isalnum() and ending.isascii() else "")


class JobFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.job_file = path / "job.json"
        self.status_file = path / "status.json"
        self.log_file = path / "worker.log"
        self.preview_file = path / "preview.npz"
        self.best_file = path / "best.npz"
        self.fitted_file = path / "fitted.npz"
        self.sheet_file = path / "sheet.html"
        self.light_file = path / "light.exr"
        self.material_file = path / "material.npz"
        self.portrait_file = path / "material.png"
        self.checkpoint_file = path / "checkpoint.npz"
        self.report_file = path / "report.json"
        self.fits_folder = path / "fits"

    def is_free(self) -> bool:
        try:
            return not self.path.exists() or (self.path.is_dir() and not contents(self.path))
        except OSError as error:
            raise files.cannot_write(self.path, error) from None

    def check_is_free(self) -> None:
        if not self.is_free():
            resume = ', or go on with that job by "reslrb run"' * self.job_file.exists()
            raise ReslrbError(
                f'"{self.path}" holds other work. Choose a new or empty folder{resume}.'
            )

    def create(self, job: Job, inputs: Mapping[str, bytes]) -> None:
        """Write a job, and the files that it names, into a new or empty folder."""
        self.check_is_free()
        files.make_folder(self.path)
        try:
            # Claims the folder against a second process that also found it empty.
            self.job_file.touch(exist_ok=False)
        except OSError as error:
            raise files.cannot_write(self.path, error) from None
        try:
            self.write_job(job, inputs)
        except ReslrbError:
            self.withdraw(inputs)
            raise

    def write_job(self, job: Job, inputs: Mapping[str, bytes]) -> None:
        for name, content in inputs.items():
            files.write(self.input_file(name), content)
        files.write(self.job_file, codec.to_json(job, format=FORMAT))

    def withdraw(self, inputs: Mapping[str, bytes]) -> None:
        """Undo `create`, so that the folder can be used again."""
        for path in (*map(self.input_file, inputs), *self._working_files()):
            with suppress(OSError):
                path.unlink()

    def read_job(self) -> Job:
        job = self._decoded(self.job_text(), self._report_data)
        ours = (*self._results_of(job), *self._working_files(), self.checkpoint_file)
        names = {path.name for path in ours}
        for name in job.input_files():
            if os.path.normpath(name).lower() in names:
                raise ReslrbError(
                    f'"{self.job_file}" reads "{name}", which a run would overwrite. '
                    "Give that file another name."
                )
        return job

    def job_text(self) -> bytes:
        if not self.job_file.is_file():
            raise ReslrbError(
                f'"{self.path}" holds no job.json. Name a folder that "reslrb design" wrote.'
            )
        return files.read(self.job_file, _MOST_JOB_BYTES)

    def input_names(self, job_text: bytes) -> list[str]:
        return list(dict.fromkeys(self._decoded(job_text).input_files()))

    def input_file(self, name: str) -> Path:
        try:
            if (self.path / name).resolve().is_relative_to(self.path.resolve()):
                return self.path / name
        except (ValueError, OSError, RuntimeError):
            pass
        raise ReslrbError(
            f'"{self.job_file}" names {name!r}, which is outside its folder. Copy the file in.'
        )

    def read_mesh(self, name: str) -> InstancedMesh:
        return InstancedMesh.read(self.input_file(name))

    def read_grid(self, name: str, array: str) -> np.ndarray:
        """Triples by row and column: a texture's "rgb", or the "points" of a shaped face."""
        path = self.input_file(name)
        grid = files.read_arrays(path, array)[array]
        if grid.shape[2:] != (3,) or min(grid.shape) < 2:
            raise files.damaged(path)
        return grid

    def write_status(self, status: Status) -> None:
        files.write(self.status_file, codec.to_json(status))

    def read_status(self) -> Status:
        try:
            return codec.from_data(Status, codec.parse_json(files.read(self.status_file)))
        except ReslrbError:
            return Status()

    def write_report(self, report: AnyReport, job_digest: str) -> None:
        """Written last: it marks the job as finished."""
        files.write(self.report_file, codec.to_json(report, **{_REPORT_DIGEST: job_digest}))

    def read_report(self) -> AnyReport | None:
        """None unless it can be read, and belongs to the job as it now reads."""
        with suppress(ReslrbError):
            if data := self._report_data():
                return codec.from_data(_REPORTS[self._decoded(self.job_text()).kind], data)
        return None

    def finished_report(self) -> AnyReport | None:
        """The report, if all results are whole and belong to the job as it now reads."""
        with suppress(ReslrbError):
            report = self.read_report()
            is_complete = report and all(map(is_whole, self.result_files()))
            if is_complete and not self.has_foreign_fit():
                return report
        return None

    def result_files(self) -> list[Path]:
        """The report comes last."""
        return self._results_of(self.read_job())

    def source_file(self) -> Path | None:
        """The result that costs a fit, and from which the others can be rebuilt."""
        sources = {"design": self.fitted_file, "learn": self.material_file}
        return sources.get(self.read_job().kind)

    def checkpoints(self) -> Checkpoints:
        digest = self.digest()
        with suppress(ReslrbError):
            saved = files.read_arrays(self.checkpoint_file, "job")["job"].tobytes()
            digest = next((each for each in self.digests() if each.encode() == saved), digest)
        return Checkpoints(self.checkpoint_file, digest)

    def digest(self) -> str:
        """Of what job.json says, whatever its layout and encoding, and of the input files."""
        (digest,) = self._hashed(self.job_text(), ())
        return digest

    def digest_of(self, job: Job) -> str:
        """Of another job whose input files lie here."""
        (digest,) = self._hashed(codec.to_json(job, format=FORMAT), ())
        return digest

    def digests(self, job_text: bytes | None = None) -> set[str]:
        """All by which a stored file may know this job, or that of another text."""
        text = job_text or self.job_text()
        return self._hashed(text, migrations.hashed_texts(text))

    def report_digest(self) -> str | None:
        digest = self._stored_report().get(_REPORT_DIGEST)
        return digest if isinstance(digest, str) else None

    def fit_digest(self) -> str | None:
        job = job_of_fit(self.fitted_file)
        return job.digest if job else None

    def has_foreign_fit(self) -> bool:
        return (digest := self.fit_digest()) is not None and digest not in self.digests()

    def _decoded(self, text: bytes, report: Callable[[], dict[str, Any]] = dict) -> Job:
        try:
            data = codec.parse_json(text)
            version = data.pop("format", None)
            if type(version) is not int or version < 1:
                raise ReslrbError('"format" must be a whole number from 1.')
            if version <= FORMAT:
                job = codec.from_data(Job, migrations.with_polish(data, report))
                return migrations.without_paths(job)
        except ReslrbError as error:
            raise ReslrbError(f'Mend "{self.job_file}". {error}') from None
        raise ReslrbError(f'"{self.job_file}" comes from a newer release. Update ResLRB to run it.')

    def _stored_report(self) -> dict[str, Any]:
        with suppress(ReslrbError):
            return codec.parse_json(files.read(self.report_file))
        return {}

    def _report_data(self) -> dict[str, Any]:
        """Empty unless it belongs to the job as it now reads."""
        data = self._stored_report()
        with suppress(ReslrbError):
            if data and str(data.pop(_REPORT_DIGEST, None)) in self.digests():
                return data
        return {}

    def _hashed(self, text: bytes, other_texts: Iterable[bytes]) -> set[str]:
        job = self._decoded(text)
        digests = list(map(hashlib.sha256, {codec.laid_out(text), *other_texts}))
        for block in self._input_blocks(job):
            for digest in digests:
                digest.update(block)
        return {digest.hexdigest() for digest in digests}

    def _input_blocks(self, job: Job) -> Iterator[bytes]:
        for path in map(self.input_file, dict.fromkeys(job.input_files())):
            with files.reading(path) as stream:
                # Hashing a piece's mesh would take a good part of a frame's time.
                if isinstance(job, TraceJob | AnimationJob) and path.suffix == ".npz":
                    yield repr(files.checksums(stream, path)).encode()
                else:
                    yield from iter(partial(stream.read, 2**20), b"")

    def _working_files(self) -> tuple[Path, ...]:
        return self.job_file, self.status_file, self.log_file, self.preview_file, self.best_file

    def _results_of(self, job: Job) -> list[Path]:
        if isinstance(job, LearnJob):
            return [self.material_file, self.portrait_file, self.report_file]
        if isinstance(job, CheckJob):
            return [self.path / CAUSTIC, self.report_file]
        if isinstance(job, TraceJob):
            return [self.light_file, self.report_file]
        if isinstance(job, AnimationJob):
            first = job.frames[0].design
            names = numbered(self.path / SHAPE, len(first.free)) if job.writes_shapes else []
            shapes = (of_frame(name, frame.number) for frame in job.frames for name in names)
            return [*shapes, self.report_file]
        return [
            *numbered(self.path / SHAPE, len(job.free_shapes())),
            *numbered(self.path / COLOR, len(job.free_colors())),
            *numbered(self.path / CAUSTIC, len(job.targets)),
            self.sheet_file,
            self.fitted_file,
            self.report_file,
        ]
