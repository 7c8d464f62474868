"""The job folder: the one interface between Blender, the command line and the worker."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..errors import ReslrbError
from ..fabricate.mesh import Mesh
from ..fabricate.relief import Relief
from . import codec, files
from .description import FORMAT, Job
from .results import Report, Status

_REPORT_DIGEST = "job_sha256"


class JobFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.job_file = path / "job.json"
        self.status_file = path / "status.json"
        self.log_file = path / "worker.log"
        self.relief_file = path / "relief.npz"
        self.shape_file = path / "shape.stl"
        self.caustic_file = path / "caustic.png"
        self.report_file = path / "report.json"

    def create(self, job: Job, inputs: Mapping[str, bytes]) -> None:
        """Write a job, and the files that it names, into a new or empty folder."""
        try:
            if self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
                raise ReslrbError(f'"{self.path}" holds other work. Choose a new or empty folder.')
            self.path.mkdir(parents=True, exist_ok=True)
            # Claims the folder against a second process that also found it empty.
            self.job_file.touch(exist_ok=False)
        except OSError as error:
            raise files.cannot_write(self.path, error) from None
        try:
            for name, content in inputs.items():
                files.write(self.input_file(name), content)
            files.write(self.job_file, codec.to_json(job, format=FORMAT))
        except ReslrbError:
            self.withdraw(inputs)
            raise

    def withdraw(self, inputs: Mapping[str, bytes]) -> None:
        """Undo `create`, so that the folder can be used again."""
        for path in (*map(self.input_file, inputs), self.job_file, self.status_file, self.log_file):
            with suppress(OSError):
                path.unlink()

    def read_job(self) -> Job:
        if not self.job_file.is_file():
            raise ReslrbError(
                f'"{self.path}" holds no job.json. Name a folder that "reslrb design" wrote.'
            )
        text = files.read(self.job_file)
        try:
            data = codec.parse_json(text)
            version = data.pop("format", None)
            if type(version) is not int or version < 1:
                raise ReslrbError('"format" must be a whole number from 1.')
            if version <= FORMAT:
                return codec.from_data(Job, data)
        except ReslrbError as error:
            raise ReslrbError(f'Mend "{self.job_file}". {error}') from None
        raise ReslrbError(f'"{self.job_file}" comes from a newer release. Update ResLRB to run it.')

    def input_file(self, name: str) -> Path:
        if "\0" in name or not (self.path / name).resolve().is_relative_to(self.path.resolve()):
            raise ReslrbError(
                f'"{self.job_file}" names "{name}", which is outside its folder. Copy the file in.'
            )
        return self.path / name

    def read_mesh(self, name: str) -> Mesh:
        path = self.input_file(name)
        vertices, faces = files.read_arrays(path, "vertices", "faces")
        are_triples = vertices.shape[1:] == faces.shape[1:] == (3,) and faces.dtype.kind in "iu"
        if not (are_triples and faces.size and 0 <= faces.min() <= faces.max() < len(vertices)):
            raise files.damaged(path)
        return Mesh(vertices.astype(float), faces)

    def write_status(self, status: Status) -> None:
        files.write(self.status_file, codec.to_json(status))

    def read_status(self) -> Status:
        try:
            return codec.from_data(Status, codec.parse_json(files.read(self.status_file)))
        except ReslrbError:
            return Status()

    def write_relief(self, relief: Relief) -> None:
        arrays = {name: np.asarray(value) for name, value in vars(relief).items()}
        files.write(self.relief_file, files.pack_arrays(arrays))

    def read_relief(self) -> Relief:
        size, heights, to_world = files.read_arrays(self.relief_file, "size", "heights", "to_world")
        return Relief((float(size[0]), float(size[1])), heights, to_world)

    def write_report(self, report: Report, job_digest: str) -> None:
        """Written last: it marks the job as finished."""
        files.write(self.report_file, codec.to_json(report, **{_REPORT_DIGEST: job_digest}))

    def finished_report(self) -> Report | None:
        """The report, if all results are there and belong to the job as it now reads."""
        results = (self.relief_file, self.shape_file, self.caustic_file)
        with suppress(ReslrbError):
            data = codec.parse_json(files.read(self.report_file))
            if data.pop(_REPORT_DIGEST, None) == self.digest() and all(map(Path.exists, results)):
                return codec.from_data(Report, data)
        return None

    def digest(self) -> str:
        job = self.read_job()
        names = [each.mesh for each in job.objects] + [t.picture.file for t in job.targets]
        digest = hashlib.sha256(files.read(self.job_file))
        for name in names:
            digest.update(files.read(self.input_file(name)))
        return digest.hexdigest()


def pack_mesh(mesh: Mesh) -> bytes:
    return files.pack_arrays({"vertices": mesh.vertices, "faces": mesh.faces})
