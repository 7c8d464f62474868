"""The library's functions. Only `register` loads Mitsuba; the others wait for a worker."""

import sys
import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from pathlib import Path

from . import backend
from .backend import llvm
from .errors import ReslrbError
from .fabrication.exports import Exported, export_folder
from .fabrication.formats import Format, chosen_format
from .fabrication.options import ExportOptions
from .io.given_meshes import MeshSource
from .io.lengths import Length, length, read
from .job import results
from .job.own_loss import OwnLoss, check_loss
from .job.results import AnimationReport, CheckReport, LearnReport, Progress, TraceReport
from .launch.again import start_again
from .launch.process import Device, check_device
from .setups.builder import SceneBuilder as SceneBuilder
from .setups.flags import PathName, taking
from .setups.jobs import run_new, run_to_end
from .setups.options import DesignOptions
from .setups.picture_sources import PictureSource, picture_or_words
from .setups.preview import Preview
from .setups.report import Report as Report
from .setups.settings import DesignSettings, PreviewSettings
from .storage.folder import JobFolder


@dataclass
class _DesignArguments(DesignSettings):
    picture: PictureSource | None = None
    out: PathName | None = None
    _: KW_ONLY
    text: str | None = None
    font: PathName | None = None
    loss: OwnLoss | None = None
    device: Device = "auto"
    on_progress: Callable[[Progress], None] | None = None


@taking(_DesignArguments)
def design_caustic(given: _DesignArguments) -> Report:
    """Design a piece whose caustic paints `picture` or `text`, in the new or empty folder `out`.

    `picture` is a file, a PIL image, or an array of sRGB integers or of linear floats.
    `piece` is a mesh to shape in the place of the slab: a file, a trimesh, or (vertices, faces).
    The keywords are the flags of "reslrb design", and None is the setup's own value.
    A length is millimetres or a text such as "7cm". A size may also be a pair, or "50xauto".
    `polish` is the sigma of the Gaussian by which finishing will round the face: 0 for a piece
    that is only rendered, and by default the preset's, or 0.2. Unless it is 0, the piece stands
    in sunlight without a mask, and its glass has dispersion.
    `loss` maps the predicted image to a number, with Dr.Jit. The fit then runs in this process.
    `device` is "gpu", "cpu", or "auto" for a GPU where one works and else the CPU.
    Leaves shape.stl, caustic.png and report.json in `out`.
    Raises `ReslrbError` for bad input, and then leaves `out` free for another try.
    """
    if given.out is None:
        raise ReslrbError("No folder is named for the design. Give a new or empty one as `out`.")
    options = DesignOptions.from_settings(given)
    picture = picture_or_words(given.picture, given.text, given.font)
    job, inputs = options.job_for(picture)
    return run_new(job, inputs, Path(given.out), given.device, given.on_progress, given.loss)


@dataclass
class _PreviewArguments(PreviewSettings):
    mesh: MeshSource
    out: PathName
    _: KW_ONLY
    picture: PictureSource | None = None
    device: Device = "auto"


@taking(_PreviewArguments)
def preview_mesh(given: _PreviewArguments) -> Report:
    """Trace a mesh in place of a setup's slab, and leave caustic.png in `out`.

    The keywords are the flags of "reslrb preview". The report's warnings say what was guessed.
    The score is against `picture`, or without one, against an even grey.
    The mesh is traced as it would be after a `polish` of so many millimetres, by default 0.2.
    """
    preview = Preview.from_settings(given.mesh, given.picture, given)
    return run_new(preview.job, preview.inputs, Path(given.out), given.device)


def export_design(
    folder: PathName,
    format: Format | None = None,
    out: PathName | None = None,
    *,
    negative: bool = False,
    walls: Length | None = None,
    shrinkage: float = 0,
    max_mb: float | None = None,
    max_triangles: int | None = None,
    overwrite: bool = False,
    device: Device = "auto",
) -> list[Exported]:
    """Write each piece of a finished job to a file: `out`, or one in `folder`.

    The keywords are the flags of "reslrb export". Without a `format`, the ending of `out` names it.
    If a limit on the size takes detail away, `device` traces what that costs.
    """
    check_device(device)
    kind, thickness = chosen_format(format, _path(out)), read(length, "walls", walls)
    options = ExportOptions(kind, negative, thickness, shrinkage, max_mb, max_triangles, overwrite)
    return export_folder(JobFolder(Path(folder)), _path(out), options, device)


def _path(name: PathName | None) -> Path | None:
    return None if name is None else Path(name)


def run_job(
    folder: str | PathLike[str],
    *,
    again: bool = False,
    loss: OwnLoss | None = None,
    device: Device = "auto",
    on_progress: Callable[[Progress], None] | None = None,
) -> Report | CheckReport | TraceReport | LearnReport | AnimationReport:
    """Run the job in `folder`, from any checkpoint. A finished one only returns its report.

    Results that are lost are rebuilt. `again` fits from the start, and keeps the present results
    in a folder earlier-N. A job that was designed with a `loss` needs it again for a fit.
    """
    check_device(device)
    job_folder = JobFolder(Path(folder))
    job = job_folder.read_job()
    if again or loss is not None:
        check_loss(job, loss)
    if again:
        start_again(job_folder)
    report = job_folder.finished_report() or run_to_end(job_folder, device, on_progress, loss)
    return Report.of(report, job_folder.path) if isinstance(report, results.Report) else report


def register(*, device: Device = "auto") -> None:
    """Add the integrator "reslrb" and the BSDF "reslrb_learnt" to Mitsuba's present variant.

    Call it again after a change. Where no variant is set, or a `device` is named, it sets one.
    """
    if device != "auto" or "mitsuba" not in sys.modules or sys.modules["mitsuba"].variant() is None:
        chosen = backend.choose(device)
        try:
            backend.load(chosen.name, chosen.library)
        except ImportError:
            problem = f"Dr.Jit has started without {chosen.name.upper()}."
            raise ReslrbError(f"{problem} {llvm.REGISTER_FIRST}") from None
        for warning in chosen.warnings:
            warnings.warn(warning, RuntimeWarning, stacklevel=2)
    if sys.modules["mitsuba"].variant().startswith("llvm"):
        llvm.check_loaded()
    from .plugins import registration

    registration.register()
