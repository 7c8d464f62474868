"""The files and the figures of a design. Only those that are wanted are written."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..fabrication.stl import write_stl
from ..image.files import to_png
from ..job.description import DesignJob
from ..job.results import Report
from ..sheet.page import Origin, page
from ..storage import files
from ..storage.fitted import Coloring, Fitted
from ..storage.folder import CAUSTIC, COLOR, SHAPE, SHOT, numbered
from ..storage.results import Outputs
from ..storage.sharing import without_folders

if TYPE_CHECKING:
    from ..report.outcome import Design


def needs_no_tracing(outputs: Outputs) -> bool:
    """Whether `write_pieces` gives all that is wanted."""
    stems = Path(SHAPE).stem, Path(COLOR).stem
    return all(path.name.startswith(stems) for path in outputs.wanted)


def write_pieces(fitted: Sequence[Fitted], outputs: Outputs) -> None:
    shapes = [each for each in fitted if not isinstance(each, Coloring)]
    for shape, path in zip(shapes, numbered(outputs.folder.path / SHAPE, len(shapes)), strict=True):
        if path in outputs.wanted:
            with files.writing(path) as stream:
                write_stl(shape.solid(), stream)
    _write_pictures(COLOR, [each.rgb for each in fitted if isinstance(each, Coloring)], outputs)


def write_prediction(job: DesignJob, result: Design, outputs: Outputs) -> None:
    """The caustics and the sheet. A sheet that is rebuilt repeats the stored report."""
    folder = outputs.folder
    _write_pictures(CAUSTIC, [each.caustic for each in result.evaluations], outputs)
    _write_extras(result, outputs)
    report = folder.read_report()
    if not isinstance(report, Report):
        warnings = job.warnings + result.facts.warnings
        report = Report(
            **figures_of(result), warnings=warnings, seconds=0, peak_memory_mb=0, backend=""
        )
    report = replace(report, warnings=tuple(map(without_folders, report.warnings)))
    meshes = [each.name for each in numbered(Path(SHAPE), len(job.free_shapes()))]
    origin = Origin(folder.path.resolve().name, meshes, job.quality, date.today())
    outputs.write(folder.sheet_file, page(result.facts, report, origin))


def figures_of(result: Design) -> dict[str, Any]:
    measures = result.measures
    scores = tuple(round(evaluation.score_db, 2) for evaluation in result.evaluations)
    return {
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
        "stray": round(result.stray, 3),
        "advice": result.advice,
        "frames": result.frames,
        "accuracy_um": result.facts.accuracy,
        "mask_mm": result.facts.mask,
    }


def _write_extras(result: Design, outputs: Outputs) -> None:
    """With each caustic: its linear light, and the whole shot. A job is finished without them."""
    names = (numbered(outputs.folder.path / n, len(result.shots)) for n in (CAUSTIC, SHOT))
    for seen, shot, caustic, path in zip(result.evaluations, result.shots, *names, strict=True):
        if caustic in outputs.wanted:
            light = {"light": seen.caustic.astype(np.float32)}
            files.write(caustic.with_suffix(".npz"), files.pack_arrays(light))
            files.write(path, to_png(shot.shown()[1]))


def _write_pictures(name: str, images: Sequence[np.ndarray], outputs: Outputs) -> None:
    for image, path in zip(images, numbered(outputs.folder.path / name, len(images)), strict=True):
        outputs.write(path, to_png(image))
