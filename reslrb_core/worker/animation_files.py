"""The files and the figures of an animation. Each frame's are written as soon as it is done."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..fabrication.stl import write_stl
from ..image.files import to_png
from ..job.description import AnimationJob
from ..job.results import FrameReport, Progress, Verdict
from ..storage import files
from ..storage.folder import CAUSTIC, SHAPE, JobFolder, numbered, of_frame
from ..storage.results import keep_results
from .publisher import Publisher

if TYPE_CHECKING:
    from ..animation.sequence import Animation, FittedFrame
    from ..design import Preview


def run_animation(job: AnimationJob, folder: JobFolder, publisher: Publisher) -> dict[str, Any]:
    # Its classes derive from Mitsuba's, which exist only once a variant is set.
    from ..animation.sequence import Animation

    def on_step(progress: Progress, preview: Preview | None) -> None:
        publisher.publish(progress)
        if preview:
            publisher.show_shot(preview.shot)

    animation, frames, fitted = Animation(job, folder, on_step), [], 0
    verdicts: list[tuple[float, Verdict]] = []
    is_edited = folder.report_file.exists() and not folder.read_report()
    notes = keep_results(folder) if is_edited else ()
    for each in animation.frames():
        figures = [(fit.notes.likeness, fit.notes.verdict) for fit in each.fits]
        likeness = min(figures)[0] if figures else 0.0
        frames.append(FrameReport(each.frame.number, each.keys, each.frame.morph, likeness))
        verdicts, fitted = verdicts + figures, fitted + each.is_new
        if job.writes_shapes:
            _write_frame(animation, each, folder.path)
    warnings = animation.warnings() + notes
    return {
        "frames": tuple(frames),
        "fitted": fitted,
        "verdict": min(verdicts)[1],
        "warnings": warnings,
    }


def _write_frame(animation: Animation, fitted: FittedFrame, folder: Path) -> None:
    number, solids = fitted.frame.number, animation.solids(fitted)
    for solid, path in zip(solids, numbered(folder / SHAPE, len(solids)), strict=True):
        with files.writing(of_frame(path, number)) as stream:
            write_stl(solid, stream)
    if len(fitted.fits) == 1:
        files.write(of_frame(folder / CAUSTIC, number), to_png(fitted.fits[0].light.astype("f")))
