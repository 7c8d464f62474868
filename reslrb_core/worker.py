"""The child process that runs a job. `job.launch.Worker` starts it and reads what it writes."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from . import backend
from .errors import ReslrbError
from .fabricate.stl import write_stl
from .job import files
from .job.folder import JobFolder
from .job.results import Progress, Report, Status
from .memory import peak_memory_mb
from .picture.files import write_png

_STATUS_SECONDS = 0.25


def run(folder: JobFolder) -> None:
    started = time.monotonic()
    job, digest = folder.read_job(), folder.digest()
    device = backend.activate()
    # Its classes derive from Mitsuba's, which exist only once a variant is set.
    from .design.caustic import design

    last_written = -_STATUS_SECONDS

    def publish(progress: Progress) -> None:
        nonlocal last_written
        if time.monotonic() - last_written >= _STATUS_SECONDS or progress.fraction == 1:
            # A lost update is no reason to lose the fit.
            with suppress(ReslrbError):
                folder.write_status(Status(progress))
            last_written = time.monotonic()

    result = design(job, folder, publish)
    folder.write_relief(result.relief)
    with files.writing(folder.shape_file) as stream:
        write_stl(result.relief.solid(), stream)
    write_png(folder.caustic_file, result.caustic)
    report = Report(
        score_db=round(result.score_db, 2),
        efficiency=round(result.efficiency, 3),
        relief_mm=round(result.relief.depth(), 4),
        seconds=round(time.monotonic() - started, 1),
        peak_memory_mb=round(peak_memory_mb(), 1),
        backend=device.name,
        warnings=device.warnings + result.warnings,
    )
    folder.write_report(report, digest)


def _leave_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(1)


def _main() -> int:
    # Ctrl-C reaches the whole process group. The parent answers it, and stops us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    folder = JobFolder(Path(sys.argv[1]))
    try:
        run(folder)
    except ReslrbError as error:
        folder.write_status(Status(folder.read_status().progress, str(error)))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(_main())
