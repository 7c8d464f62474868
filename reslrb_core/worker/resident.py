"""The worker that stays alive: `python -m reslrb_core.worker.resident MAILBOX DEVICE`."""

from __future__ import annotations

import gc
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from .. import backend
from ..errors import ReslrbError
from ..job.description import DesignJob, OnReceiver, TraceJob
from ..job.live import DARKNESS, LiveLight
from ..launch.children import leave_with_parent
from ..launch.process import Device
from ..storage.folder import JobFolder
from ..storage.mailbox import Mailbox, state_of
from .attempt import attempt
from .memory import forget_peak
from .publisher import Publisher

if TYPE_CHECKING:
    from ..design import Preview
    from ..live.session import Session

# In a drag the next state comes sooner, and should not find the worker busy with the last.
_REST_SECONDS = 0.15


class _Server:
    def __init__(self, mailbox: Mailbox, device: Device) -> None:
        self._mailbox, self._device = mailbox, device
        self._session: Session | None = None

    def serve(self, doorbell: threading.Semaphore) -> None:
        rest = 0.0
        while True:
            is_busy = self._session and self._session.has_work()
            if not doorbell.acquire(timeout=rest if is_busy else None):
                assert self._session
                self._session.work()
                rest = 0
            elif path := self._mailbox.job.take():
                code = self._run(JobFolder(Path(os.fsdecode(path))))
                self._mailbox.exit_code.put(b"%d" % code)
            elif message := self._mailbox.take_state():
                self._show(*message)
                rest = _REST_SECONDS

    def _show(self, number: int, text: bytes) -> None:
        try:
            if not self._session:
                backend.activate(self._device)
                # Its classes derive from Mitsuba's, which exist only once a variant is set.
                from ..live.session import Session

                self._session = Session(self._mailbox)
            self._session.show(number, state_of(text))
        except ReslrbError as error:
            self._mailbox.put_light(
                LiveLight(number, message=str(error), is_settled=True), DARKNESS
            )

    def _run(self, folder: JobFolder) -> int:
        job = None
        with suppress(ReslrbError):  # the attempt reports it
            job = folder.read_job()
        # Every shape and material that is still alive would be compiled into the job's kernels.
        self._session = None
        if bakes := sys.modules.get("reslrb_core.lightmap.scene"):
            bakes.release(keeps_scene=isinstance(job, TraceJob))
        gc.collect()
        forget_peak()
        is_shown = isinstance(job, DesignJob) and isinstance(job.targets[0].view, OnReceiver)
        with _printing_into(folder.log_file):
            publisher = Publisher(folder, on_preview=self._show_fit if is_shown else None)
            code = attempt(folder, publisher, self._device)
        gc.collect()
        return code

    def _show_fit(self, preview: Preview) -> None:
        from ..live.resolving import light_of

        self._mailbox.put_light(*light_of(preview.shot.raster, preview.shot.light, preview.frame))


@contextmanager
def _printing_into(path: Path) -> Iterator[None]:
    """Also what Dr.Jit prints, and the traceback of an error that ends the process."""
    usual = os.dup(1)
    with path.open("ab") as log:
        _print_into(log.fileno())
    yield
    _print_into(usual)
    os.close(usual)


def _print_into(descriptor: int) -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
        os.dup2(descriptor, stream.fileno())


if __name__ == "__main__":
    home = Path(sys.argv[1])
    doorbell = leave_with_parent(partial(shutil.rmtree, home, ignore_errors=True))
    _Server(Mailbox(home), cast(Device, sys.argv[2])).serve(doorbell)
