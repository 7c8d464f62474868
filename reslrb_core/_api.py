"""The library's functions. Only `register` loads Mitsuba; the others wait for a worker."""

import sys
import warnings
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import cast

from . import backend, setups
from .backend import llvm, windows
from .errors import ReslrbError
from .fabrication.exports import Exported, export_folder
from .fabrication.formats import Format
from .job.description import Job, Quality
from .job.results import AnyReport, Progress, Report
from .launch.process import Device, JobRefused, Worker, check_device
from .setups.mesh_import import place
from .setups.options import DesignOptions
from .storage.folder import JobFolder


def design_caustic(
    picture: str | PathLike[str],
    out: str | PathLike[str],
    *,
    setup: str = "window",
    size: float | None = None,
    thickness: float | None = None,
    throw: float | None = None,
    ior: float | None = None,
    sun_angle: float | None = None,
    lamp_distance: float | None = None,
    lamp_size: float | None = None,
    quality: Quality = "standard",
    seed: int = 0,
    preset: str | None = None,
    polish: float | None = None,
    cutter_radius: float | None = None,
    max_relief: float | None = None,
    min_thickness: float | None = None,
    max_thickness: float | None = None,
    max_slope: float | None = None,
    instances: int = 1,
    invert: bool = False,
    device: Device = "auto",
    on_progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Design a slab whose caustic paints `picture`, in the new or empty folder `out`.

    Lengths are millimetres, and None is the setup's own value.
    `polish` is the sigma of the Gaussian by which finishing will round the face: 0 for a piece
    that is only rendered, and by default the preset's, or 0.2.
    `device` is "gpu", "cpu", or "auto" for a GPU where one works and else the CPU.
    Leaves shape.stl, caustic.png and report.json in `out`.
    Raises `ReslrbError` for bad input, and then leaves `out` free for another try.
    """
    options = DesignOptions.of(
        setup,
        preset,
        quality,
        seed,
        instances,
        invert,
        polish,
        size=size,
        thickness=thickness,
        throw=throw,
        ior=ior,
        sun_angle=sun_angle,
        lamp_distance=lamp_distance,
        lamp_size=lamp_size,
        cutter_radius=cutter_radius,
        max_relief=max_relief,
        min_thickness=min_thickness,
        max_thickness=max_thickness,
        max_slope=max_slope,
    )
    return _run_new(*options.job_for(_checked(picture)), Path(out), device, on_progress)


def preview_mesh(
    mesh: str | PathLike[str],
    out: str | PathLike[str],
    *,
    picture: str | PathLike[str] | None = None,
    scale: float | None = None,
    setup: str = "window",
    size: float | None = None,
    thickness: float | None = None,
    throw: float | None = None,
    ior: float | None = None,
    sun_angle: float | None = None,
    lamp_distance: float | None = None,
    lamp_size: float | None = None,
    polish: float | None = None,
    device: Device = "auto",
) -> Report:
    """Trace an STL or OBJ file in place of a setup's slab, and leave caustic.png in `out`.

    The score is against `picture`, or without one, against an even grey.
    The mesh is traced as it would be after a `polish` of so many millimetres, by default 0.2.
    """
    placed = place(Path(mesh), scale)
    measures = setups.setup_named(
        setup,
        size=placed.size if size is None else size,
        thickness=placed.thickness if thickness is None else thickness,
        throw=throw,
        ior=ior,
        sun_angle=sun_angle,
        lamp_distance=lamp_distance,
        lamp_size=lamp_size,
    )
    target = None if picture is None else _checked(picture)
    job, inputs = setups.preview_job(placed.solid, Path(mesh).name, target, setup, measures, polish)
    return _run_new(job, inputs, Path(out), device, None)


def export_design(
    folder: str | PathLike[str],
    format: Format,
    out: str | PathLike[str] | None = None,
    *,
    negative: bool = False,
    overwrite: bool = False,
) -> list[Exported]:
    """Write each piece of a finished job to a file: `out`, or one in `folder`."""
    path = None if out is None else Path(out)
    return export_folder(JobFolder(Path(folder)), format, path, negative, overwrite)


def _checked(picture: str | PathLike[str]) -> Path:
    """So that one which is too large is not even copied."""
    windows.check_runtime()
    from .image.reading import check_picture

    check_picture(Path(picture), str(picture))
    return Path(picture)


def _run_new(
    job: Job,
    inputs: dict[str, bytes],
    out: Path,
    device: Device,
    on_progress: Callable[[Progress], None] | None,
) -> Report:
    check_device(device)
    folder = JobFolder(out)
    folder.create(job, inputs)
    try:
        return cast(Report, Worker(folder, device).wait(on_progress))
    except JobRefused:
        folder.withdraw(inputs)
        raise


def run_job(
    folder: str | PathLike[str],
    *,
    device: Device = "auto",
    on_progress: Callable[[Progress], None] | None = None,
) -> AnyReport:
    """Run the job in `folder`, from any checkpoint. A finished one only returns its report."""
    check_device(device)
    job_folder = JobFolder(Path(folder))
    job_folder.read_job()
    return job_folder.finished_report() or Worker(job_folder, device).wait(on_progress)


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
