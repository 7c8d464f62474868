"""A job from its folder to its results."""

import time
from contextlib import suppress
from typing import Any

import numpy as np

from .. import backend
from ..errors import ReslrbError
from ..image.files import to_png, write_exr
from ..image.reading import check_picture
from ..image.score import psnr_db
from ..io.job_meshes import with_meshes_as_arrays
from ..job.description import AnimationJob, CheckJob, DesignJob, Job, LearnJob, TraceJob
from ..job.own_loss import OwnLoss, check_loss
from ..job.results import AnimationReport, AnyReport, CheckReport, LearnReport, Report, TraceReport
from ..launch.process import Device
from ..storage import files, sizes
from ..storage.fitted import FittedJob, pack_fitted
from ..storage.folder import CAUSTIC, JobFolder
from ..storage.learnt import LearntMaterial
from ..storage.measurements import REFLECTED, Measurements
from ..storage.results import Outputs, fitted_of
from ..storage.sharing import without_folders
from .animation_files import run_animation
from .design_files import figures_of, needs_no_tracing, write_pieces, write_prediction
from .memory import peak_memory_mb
from .publisher import Publisher


def run(
    folder: JobFolder,
    publisher: Publisher,
    device: Device,
    warnings: tuple[str, ...],
    loss: OwnLoss | None = None,
) -> None:
    with with_meshes_as_arrays(folder.read_job(), folder) as job:
        _run(job, folder, publisher, device, warnings, loss)


def _run(
    job: Job,
    folder: JobFolder,
    publisher: Publisher,
    device: Device,
    warnings: tuple[str, ...],
    loss: OwnLoss | None,
) -> None:
    started = time.monotonic()
    # Before anything that takes time or memory.
    sizes.check(job, folder)
    for target in job.targets if isinstance(job, DesignJob) else ():
        check_picture(folder.input_file(target.picture.file), target.picture.name)
    mark, outputs = FittedJob(folder.digest(), folder.job_text()), Outputs.of(folder)
    if outputs.source and needs_no_tracing(outputs):
        outputs.make_room()
        if outputs.wanted:
            write_pieces(fitted_of(folder), outputs)
        return
    if not outputs.source:
        check_loss(job, loss)
    chosen = backend.choose(device)
    warnings += chosen.warnings + (job.warnings if isinstance(job, DesignJob) else ())
    publisher.log(*warnings, f"Back end: {chosen.detail}")
    publisher.begin(chosen.gpu, warnings)
    backend.load(chosen.name, chosen.library)
    report: type[AnyReport]
    match job:
        case CheckJob():
            report, figures = CheckReport, _check(job, outputs, publisher)
        case DesignJob():
            report, figures = Report, _design(job, mark, outputs, publisher, loss)
        case AnimationJob():
            report, figures = AnimationReport, run_animation(job, folder, publisher)
        case TraceJob():
            report, figures = TraceReport, _trace(job, outputs, publisher)
        case LearnJob():
            report, figures = LearnReport, _learn(job, outputs, publisher)
    figures |= {
        "seconds": round(time.monotonic() - started, 1),
        "peak_memory_mb": round(peak_memory_mb(), 1),
        "backend": chosen.name,
        "warnings": tuple(map(without_folders, warnings + figures.get("warnings", ()))),
    }
    if folder.report_file in outputs.wanted:
        folder.write_report(report(**figures), mark.digest)
    for spent in (folder.best_file, folder.checkpoint_file):
        with suppress(ReslrbError):
            files.remove(spent)


def _design(
    job: DesignJob, mark: FittedJob, outputs: Outputs, publisher: Publisher, loss: OwnLoss | None
) -> dict[str, Any]:
    # Their classes derive from Mitsuba's, which exist only once a variant is set.
    from ..design import design, predict

    folder = outputs.folder
    if outputs.source:
        result = predict(job, folder, fitted_of(folder))
    else:
        result = design(job, folder, folder.checkpoints(), publisher.publish, loss=loss)
    notes = outputs.make_room()
    outputs.write(folder.fitted_file, pack_fitted(result.fitted, mark))
    write_pieces(result.fitted, outputs)
    write_prediction(job, result, outputs)
    publisher.show_shot(result.shots[0])
    return figures_of(result) | {"warnings": result.facts.warnings + notes}


def _check(job: CheckJob, outputs: Outputs, publisher: Publisher) -> dict[str, Any]:
    from ..design import check

    figures = dict(vars(check(job, outputs.folder)))
    picture, light = figures.pop("picture"), figures.pop("light")
    notes = outputs.make_room()
    outputs.write(outputs.folder.path / CAUSTIC, to_png(light))
    publisher.show(target=picture, caustic=light)
    return figures | {"warnings": figures.get("warnings", ()) + notes}


def _trace(job: TraceJob, outputs: Outputs, publisher: Publisher) -> dict[str, Any]:
    from ..lightmap.maps import trace

    figures = dict(vars(trace(job, outputs.folder, publisher.publish)))
    notes = outputs.make_room()
    write_exr(outputs.folder.light_file, figures.pop("image"))
    return figures | {"warnings": figures["warnings"] + notes}


def _learn(job: LearnJob, outputs: Outputs, publisher: Publisher) -> dict[str, Any]:
    from ..neural.learning import learn, portrait

    folder, checkpoints = outputs.folder, outputs.folder.checkpoints()
    said: dict[str, None] = {}
    measured = Measurements.read(folder.input_file(job.measurements))
    if outputs.source:
        material = LearntMaterial.read(outputs.source)
        real, learnt = measured.portrait[..., REFLECTED], portrait(material, measured)
    else:
        material, real, learnt = learn(
            job, measured, checkpoints, publisher.publish, warn=said.setdefault
        )
    warnings = (*said, *outputs.make_room())
    outputs.write(folder.material_file, material.pack())
    outputs.write(folder.portrait_file, to_png(np.hstack([real, learnt])))
    publisher.show(cycles=real, learnt=learnt)
    return {"likeness_db": round(psnr_db(learnt, real), 2), "warnings": warnings}
