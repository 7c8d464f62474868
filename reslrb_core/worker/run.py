"""A job from its folder to its results."""

import math
import time
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from .. import backend
from ..errors import ReslrbError
from ..fabrication.stl import write_stl
from ..image.files import to_png, write_exr
from ..image.reading import check_picture
from ..image.score import psnr_db
from ..job.description import CheckJob, DesignJob, LearnJob, TraceJob
from ..job.results import AnyReport, CheckReport, LearnReport, Report, TraceReport
from ..launch.process import Device
from ..sheet.page import Origin, page
from ..storage import files, sizes
from ..storage.checkpoints import Checkpoints
from ..storage.fitted import Coloring, write_fitted
from ..storage.folder import CAUSTIC, COLOR, SHAPE, JobFolder, numbered
from ..storage.measurements import Measurements
from .memory import peak_memory_mb
from .publisher import Publisher


def run(folder: JobFolder, publisher: Publisher, device: Device, warnings: tuple[str, ...]) -> None:
    started = time.monotonic()
    job = folder.read_job()
    # Before anything that takes time or memory.
    sizes.check(job, folder)
    for target in job.targets if isinstance(job, DesignJob) else ():
        check_picture(folder.input_file(target.picture.file), target.picture.name)
    digest, chosen = folder.digest(), backend.choose(device)
    warnings += chosen.warnings + (job.warnings if isinstance(job, DesignJob) else ())
    print(*warnings, f"Back end: {chosen.detail}", sep="\n", flush=True)
    publisher.begin(chosen.gpu, warnings)
    backend.load(chosen.name, chosen.library)
    checkpoints = Checkpoints(folder.checkpoint_file, digest)
    report: type[AnyReport]
    match job:
        case CheckJob():
            report, figures = CheckReport, _check(job, folder, publisher)
        case DesignJob():
            report, figures = Report, _design(job, folder, checkpoints, publisher)
        case TraceJob():
            report, figures = TraceReport, _trace(job, folder, publisher)
        case LearnJob():
            report, figures = LearnReport, _learn(job, folder, checkpoints, publisher)
    figures |= {
        "seconds": round(time.monotonic() - started, 1),
        "peak_memory_mb": round(peak_memory_mb(), 1),
        "backend": chosen.name,
        "warnings": warnings + figures.get("warnings", ()),
    }
    folder.write_report(report(**figures), digest)
    for spent in (folder.best_file, folder.checkpoint_file):
        with suppress(ReslrbError):
            files.remove(spent)


def _design(
    job: DesignJob, folder: JobFolder, checkpoints: Checkpoints, publisher: Publisher
) -> dict[str, Any]:
    # Its classes derive from Mitsuba's, which exist only once a variant is set.
    from ..design.caustic import design

    result = design(job, folder, checkpoints, publisher.publish)
    write_fitted(folder.fitted_file, result.fitted)
    shapes = [each for each in result.fitted if not isinstance(each, Coloring)]
    for shape, path in zip(shapes, numbered(folder.path / SHAPE, len(shapes)), strict=True):
        with files.writing(path) as stream:
            write_stl(shape.solid(), stream)
    pictures = {
        COLOR: [each.rgb for each in result.fitted if isinstance(each, Coloring)],
        CAUSTIC: [evaluation.caustic for evaluation in result.evaluations],
    }
    for name, images in pictures.items():
        for image, path in zip(images, numbered(folder.path / name, len(images)), strict=True):
            files.write(path, to_png(image))
    measures = result.measures
    publisher.show(target=result.evaluations[0].picture, caustic=result.evaluations[0].caustic)
    scores = tuple(round(evaluation.score_db, 2) for evaluation in result.evaluations)
    figures: dict[str, Any] = {
        "score_db": min(scores),
        "scores_db": scores,
        "efficiency": round(min(scene.efficiency for scene in result.facts.scenes), 3),
        "relief_mm": round(measures.relief, 4),
        "tightest_hollow_mm": round(hollow, 4)
        if (hollow := measures.tightest_hollow) < math.inf
        else None,
        "steepest_slope_degrees": round(measures.steepest_slope, 2),
        "polish_mm": result.facts.polish,
        "light_on_black": round(max(scene.light_on_black for scene in result.facts.scenes), 4),
        "dropped_paths": result.dropped_paths,
        "verdict": result.verdict,
        "correlation": round(result.worst.likeness()[0], 3),
        "contrast": round(result.worst.likeness()[1], 3),
        "advice": result.advice,
        "frames": result.frames,
    }
    warnings = job.warnings + result.facts.warnings
    report = Report(**figures, warnings=warnings, seconds=0, peak_memory_mb=0, backend="")
    meshes = [each.name for each in numbered(Path(SHAPE), len(shapes))]
    origin = Origin(folder.path.name, meshes, job.quality, date.today())
    files.write(folder.sheet_file, page(result.facts, report, origin))
    return figures | {"warnings": result.facts.warnings}


def _check(job: CheckJob, folder: JobFolder, publisher: Publisher) -> dict[str, Any]:
    from ..design.check import check

    figures = dict(vars(check(job, folder)))
    picture, light = figures.pop("picture"), figures.pop("light")
    files.write(folder.path / CAUSTIC, to_png(light))
    publisher.show(target=picture, caustic=light)
    return figures


def _trace(job: TraceJob, folder: JobFolder, publisher: Publisher) -> dict[str, Any]:
    from ..lightmap.maps import trace

    maps = trace(job, folder, publisher.publish)
    write_exr(folder.light_file, maps.image)
    return {"direct": maps.direct, "ambient": maps.ambient, "warnings": maps.warnings}


def _learn(
    job: LearnJob, folder: JobFolder, checkpoints: Checkpoints, publisher: Publisher
) -> dict[str, Any]:
    from ..neural.learning import learn

    measured = Measurements.read(folder.input_file(job.measurements))
    material, real, learnt = learn(job, measured, checkpoints, publisher.publish)
    files.write(folder.material_file, material.pack())
    files.write(folder.portrait_file, to_png(np.hstack([real, learnt])))
    publisher.show(cycles=real, learnt=learnt)
    return {"likeness_db": round(psnr_db(learnt, real), 2), "warnings": tuple(checkpoints.warnings)}
