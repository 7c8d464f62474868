"""The child process that runs a job. `job.launch.Worker` starts it and reads what it writes."""

import math
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

from . import backend
from .errors import ReslrbError
from .fabricate.stl import write_stl
from .job import files
from .job.description import DesignJob, TraceJob
from .job.fitted import Coloring, write_fitted
from .job.folder import CAUSTIC, COLOR, SHAPE, JobFolder, numbered
from .job.launch import CANNOT_WRITE
from .job.results import Report, TraceReport
from .memory import peak_memory_mb
from .picture.files import to_png, write_exr
from .publisher import Publisher
from .sheet.page import page


def run(folder: JobFolder, publisher: Publisher) -> None:
    started = time.monotonic()
    job, digest = folder.read_job(), folder.digest()
    device = backend.activate()
    if isinstance(job, DesignJob):
        figures = _design(job, folder, publisher)
    else:
        figures = _trace(job, folder, publisher)
    figures |= {
        "seconds": round(time.monotonic() - started, 1),
        "peak_memory_mb": round(peak_memory_mb(), 1),
        "backend": device.name,
        "warnings": device.warnings + figures.get("warnings", ()),
    }
    folder.write_report((Report if isinstance(job, DesignJob) else TraceReport)(**figures), digest)
    folder.best_file.unlink(missing_ok=True)


def _design(job: DesignJob, folder: JobFolder, publisher: Publisher) -> dict[str, Any]:
    # Its classes derive from Mitsuba's, which exist only once a variant is set.
    from .design.caustic import design

    result = design(job, folder, publisher.publish)
    write_fitted(folder.fitted_file, result.fitted)
    shapes = [each for each in result.fitted if not isinstance(each, Coloring)]
    for shape, path in zip(shapes, numbered(folder.path / SHAPE, len(shapes)), strict=True):
        with files.writing(path) as stream:
            write_stl(shape.solid(), stream)
    pictures = {
        COLOR: [each.rgb for each in result.fitted if isinstance(each, Coloring)],
        CAUSTIC: [verdict.caustic for verdict in result.verdicts],
    }
    for name, images in pictures.items():
        for image, path in zip(images, numbered(folder.path / name, len(images)), strict=True):
            files.write(path, to_png(image))
    files.write(folder.sheet_file, page(result.facts))
    measures = result.measures
    publisher.show(result.verdicts[0])
    scores = tuple(round(verdict.score_db, 2) for verdict in result.verdicts)
    return {
        "score_db": min(scores),
        "scores_db": scores,
        "efficiency": round(min(scene.efficiency for scene in result.facts.scenes), 3),
        "relief_mm": round(measures.relief, 4),
        "tightest_hollow_mm": round(hollow, 4)
        if (hollow := measures.tightest_hollow) < math.inf
        else None,
        "steepest_slope_degrees": round(measures.steepest_slope, 2),
        "warnings": result.facts.warnings,
    }


def _trace(job: TraceJob, folder: JobFolder, publisher: Publisher) -> dict[str, Any]:
    from .lightmap.maps import trace

    maps = trace(job, folder, publisher.publish)
    write_exr(folder.light_file, maps.image)
    return {"whole": maps.whole.window(), "close": maps.close.window()}


def _leave_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(1)


def _main() -> int:
    # Ctrl-C reaches the whole process group. The parent answers it, and stops us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    folder = JobFolder(Path(sys.argv[1]))
    publisher = Publisher(folder)
    try:
        run(folder, publisher)
    except ReslrbError as error:
        return 1 if publisher.fail(error) else CANNOT_WRITE
    return 0


if __name__ == "__main__":
    sys.exit(_main())
