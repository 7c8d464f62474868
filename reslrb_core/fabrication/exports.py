"""Writing a designed shape to a file of the user's choice."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ..errors import ReslrbError
from ..geometry.carving import Shape
from ..geometry.measures import Measures
from ..job.description import DesignJob
from ..storage import files
from ..storage.fitted import Coloring, read_fitted
from ..storage.folder import JobFolder, numbered
from .formats import FORMATS, Exporter, Format
from .height_fields import mould_of


@dataclass(frozen=True)
class Exported:
    path: Path
    notes: tuple[str, ...]
    """Such as a height map's scale."""


def export_folder(
    folder: JobFolder, kind: Format, out: Path | None, negative: bool, overwrite: bool
) -> list[Exported]:
    job = folder.read_job()
    if not (isinstance(job, DesignJob) and job.free_shapes()):
        raise ReslrbError(f'"{folder.path}" designs no shape. Name a folder that does.')
    if not folder.finished_report():
        raise ReslrbError(f'"{folder.path}" is not finished. Use "reslrb run" on it first.')
    shapes = [each for each in read_fitted(folder.fitted_file) if not isinstance(each, Coloring)]
    picture = job.targets[0].picture.short_name()
    names = [f"{free.object} for {picture}" for free in job.free_shapes()]
    out = out or folder.path / (("mould" if negative else "piece") + _exporter(kind).suffix)
    return export_shapes(dict(zip(names, shapes, strict=True)), kind, out, negative, overwrite)


def export_shapes(
    shapes: dict[str, Shape], kind: Format, out: Path, negative: bool, overwrite: bool
) -> list[Exported]:
    """All of the files appear, or none."""
    exporter = _exporter(kind)
    if out.is_dir():
        raise ReslrbError(f'"{out}" is a folder. Name a file.')
    paths = numbered(out, len(shapes))
    for path in paths:
        if path.exists() and not overwrite:
            raise ReslrbError(f'"{path}" exists. Choose another name, or ask to overwrite it.')
    with ExitStack() as stack:
        return [
            Exported(path, _write(shape, name, exporter, negative, stream))
            for (name, shape), path in zip(shapes.items(), paths, strict=True)
            for stream in [stack.enter_context(files.writing(path))]
        ]


def _exporter(kind: Format) -> Exporter:
    if kind not in FORMATS:
        raise ReslrbError(f"The format is {kind!r}. Use {', '.join(FORMATS)}.")
    return FORMATS[kind]


def _write(
    shape: Shape, name: str, exporter: Exporter, negative: bool, stream: BinaryIO
) -> tuple[str, ...]:
    notes = []
    if negative:
        shape = mould_of(shape, name)
        notes.append(f"The mould's tightest hollow is {Measures.of(shape).tightest_hollow:.3g} mm.")
    return *notes, *exporter.write(shape, name, stream)
