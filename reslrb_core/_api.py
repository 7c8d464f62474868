"""The library's functions. Only `register` loads Mitsuba; the others wait for a worker."""

import sys
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import cast

from . import backend
from .job import setups
from .job.description import Quality
from .job.folder import JobFolder
from .job.launch import JobRefused, Worker
from .job.results import Progress, Report, TraceReport


def design_caustic(
    picture: str | PathLike[str],
    out: str | PathLike[str],
    *,
    setup: str = "window",
    size: float = 100,
    thickness: float = 10,
    throw: float | None = None,
    ior: float | None = None,
    sun_angle: float | None = None,
    lamp_distance: float | None = None,
    lamp_size: float | None = None,
    quality: Quality = "standard",
    seed: int = 0,
    on_progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Design a slab whose caustic paints `picture`, in the new or empty folder `out`.

    Lengths are millimetres, and None is the setup's own value.
    Leaves shape.stl, caustic.png and report.json in `out`.
    Raises `ReslrbError` for bad input, and then leaves `out` free for another try.
    """
    measures = setups.setup_named(
        setup,
        size=size,
        thickness=thickness,
        throw=throw,
        ior=ior,
        sun_angle=sun_angle,
        lamp_distance=lamp_distance,
        lamp_size=lamp_size,
    )
    job, inputs = setups.design_job(Path(picture), setup, measures, quality, seed)
    folder = JobFolder(Path(out))
    folder.create(job, inputs)
    try:
        return cast(Report, Worker(folder).wait(on_progress))
    except JobRefused:
        folder.withdraw(inputs)
        raise


def run_job(
    folder: str | PathLike[str], *, on_progress: Callable[[Progress], None] | None = None
) -> Report | TraceReport:
    """Run the job in `folder`. One that is finished only returns its report."""
    job_folder = JobFolder(Path(folder))
    job_folder.read_job()
    return job_folder.finished_report() or Worker(job_folder).wait(on_progress)


def register() -> None:
    """Add the integrator "reslrb" to Mitsuba's present variant. Call it again after a change.

    Where no variant is set, it sets the best one.
    """
    if "mitsuba" not in sys.modules or sys.modules["mitsuba"].variant() is None:
        backend.activate()
    backend.check_llvm()
    from .tracer import plugin

    plugin.register()
