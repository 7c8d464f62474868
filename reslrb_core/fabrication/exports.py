"""Writing designed pieces to files of the user's choice."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path

import numpy as np

from ..errors import ReslrbError
from ..geometry.carving import Shape
from ..geometry.numbers import plain
from ..geometry.pose import placed, pose_of
from ..job.description import AnimationJob, DesignJob
from ..job.results import Report
from ..launch.process import Device
from ..storage import files
from ..storage.fitted import Coloring
from ..storage.folder import JobFolder, numbered
from ..storage.results import finished_source, fitted_of
from .cost import Scene
from .detail import coarsened, needed_share, smoothed
from .dxf import export_mask
from .mould import Body, mould_of
from .options import ExportOptions
from .sizing import Sized, within_limits

_DRAFT = "This is a draft. To have it made, design it again at standard or final quality."


@dataclass(frozen=True)
class Exported:
    path: Path
    notes: tuple[str, ...]
    """Such as a height map's scale."""
    cost_db: float | None = None
    """What a limit on the size took from the picture's score. None if none took any detail."""


@dataclass(frozen=True)
class Piece:
    object: str
    shape: Shape
    polish: float
    own_axes: np.ndarray | None = None
    """Those that it was modelled along, as rows."""
    label: str = ""
    """What the file calls it, if not by its object."""
    mask: tuple[float, float] | None = None
    """The size of the one that it was designed for."""


def export_folder(
    folder: JobFolder, out: Path | None, options: ExportOptions, device: Device = "auto"
) -> list[Exported]:
    job = folder.read_job()
    if isinstance(job, AnimationJob):
        raise ReslrbError(f'"{folder.path}" is an animation. Take each frame\'s STL file from it.')
    if not (isinstance(job, DesignJob) and job.free_shapes()):
        raise ReslrbError(f'"{folder.path}" designs no shape. Name a folder that does.')
    if not finished_source(folder):
        problem = "has changed since its fit" if folder.fitted_file.exists() else "is not finished"
        raise ReslrbError(f'"{folder.path}" {problem}. Use "reslrb run" on it first.')
    shapes = [each for each in fitted_of(folder) if not isinstance(each, Coloring)]
    picture = job.targets[0].picture.short_name()
    pieces = [
        Piece(free.object, shape, job.polish, label=f"{free.object} for {picture}")
        for free, shape in zip(job.free_shapes(), shapes, strict=True)
    ]

    if isinstance(report := folder.read_report(), Report):
        pieces[0] = replace(pieces[0], mask=report.mask_mm)

    def scene() -> Scene:
        return Scene(job, {n: files.read(folder.input_file(n)) for n in job.input_files()}, device)

    stem = "mask" if options.format == "mask" else "mould" if options.negative else "piece"
    name = stem + options.exporter.suffixes[0]
    exported = export_pieces(pieces, out or folder.path / name, options, scene)
    cautions = (_DRAFT,) if job.quality == "draft" else ()
    return [replace(each, notes=each.notes + cautions) for each in exported]


def export_pieces(
    pieces: Sequence[Piece], out: Path, options: ExportOptions, scene: Callable[[], Scene]
) -> list[Exported]:
    """All of the files appear, or none. `scene` is called only if a limit takes detail away."""
    if out.is_dir():
        raise ReslrbError(f'"{out}" is a folder. Name a file.')
    paths = numbered(out, len(pieces))
    for path in paths:
        if path.exists() and not options.overwrite:
            raise ReslrbError(
                f'"{path}" exists. Choose another name, or replace it (--overwrite, or Overwrite).'
            )
    needs = [_needed_share(each, options) for each in pieces]
    sized = [_sized(each, share, options) for each, share in zip(pieces, needs, strict=True)]
    shares, cost, notes = [each.share for each in sized], None, []
    if np.less(shares, needs).any() and (options.max_mb or options.max_triangles):
        try:
            cost = _cost_db(pieces, shares, options, scene().framed())
            notes.append(f"Keeping to the limit costs the picture {cost:.1f} dB.")
        except ReslrbError as error:
            notes.append(f"The limit took detail away, and its cost could not be traced. {error}")
    with ExitStack() as stack:
        for path, each in zip(paths, sized, strict=True):
            stack.enter_context(files.writing(path)).write(each.content)
    return [
        Exported(path, (*each.notes, *notes), cost) for path, each in zip(paths, sized, strict=True)
    ]


def _needed_share(piece: Piece, options: ExportOptions) -> float:
    if (holds := options.exporter.holds) in ("pixels", "lines"):
        return 1
    return needed_share(piece.shape, piece.polish, has_facets=holds == "triangles")


def _sized(piece: Piece, share: float, options: ExportOptions) -> Sized:
    name, notes = piece.label or piece.object, []
    shape = placed(piece.shape, pose_of(piece.shape, piece.own_axes), options.scale)
    if options.format == "mask":
        notes = export_mask(shape, name, stream := BytesIO(), piece.mask)
        return Sized(stream.getvalue(), notes, 1)
    body: Body = shape
    if options.negative:
        body, note = mould_of(shape, name, options.walls)
        notes += [note] if note else []
    if options.shrinkage:
        notes.append(
            f"It is {plain(100 * options.scale - 100)}% larger than the design, "
            f"for a casting that shrinks by {options.shrinkage:g}%."
        )
    sized = within_limits(body, name, share, options)
    return Sized(sized.content, notes + sized.notes, sized.share)


def _cost_db(
    pieces: Sequence[Piece], shares: Sequence[float], options: ExportOptions, scene: Scene
) -> float:
    reduced = smoothed if options.exporter.holds == "splines" else coarsened
    whole = {each.object: each.shape for each in pieces}
    written = {p.object: reduced(p.shape, share) for p, share in zip(pieces, shares, strict=True)}
    return max(scene.score_db(whole) - scene.score_db(written), 0.0)
