"""A worker that stays alive, and so starts, loads and compiles only once."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ..storage import files
from ..storage.folder import JobFolder
from ..storage.mailbox import Mailbox
from . import children
from .death import Death, tail

_POLL_SECONDS = 0.02


class Resident:
    """It sleeps until it is rung, and then does what its mailbox asks."""

    def __init__(self, device: str) -> None:
        self.device, self.is_stopped, self.jobs_given = device, False, 0
        try:
            self._log = tempfile.TemporaryFile()  # noqa: SIM115
            self.mailbox = Mailbox(Path(tempfile.mkdtemp(prefix="reslrb-")))
        except OSError as error:
            raise files.cannot_write(Path(tempfile.tempdir or "TEMP"), error) from None
        self.process = children.start(
            children.python_command("worker.resident", str(self.mailbox.path), device),
            children.python_environment(),
            self._log,
            self._log,
        )

    def ring(self) -> None:
        assert self.process.stdin
        with suppress(OSError):  # whoever waits for its answer finds that it has died
            self.process.stdin.write(b"\n")

    def is_alive(self) -> bool:
        return self.process.poll() is None

    def output(self) -> bytes:
        """The end of what it has printed outside any job."""
        return b"" if self.is_stopped else tail(self._log)

    def death(self) -> Death:
        return Death.of(self.process.returncode, self.output())

    def stop(self) -> None:
        self.is_stopped = True
        children.stop(self.process)
        self._log.close()
        shutil.rmtree(self.mailbox.path, ignore_errors=True)


class Assignment:
    """A job in a resident, which is watched as if it were a process of its own."""

    def __init__(self, resident: Resident, folder: JobFolder, log: BinaryIO) -> None:
        self._resident, self._log = resident, log
        self.returncode: int | None = None
        resident.mailbox.job.put(os.fsencode(folder.path.absolute()))
        resident.jobs_given += 1
        resident.ring()

    def poll(self) -> int | None:
        if self.returncode is None:
            died = self._resident.process.poll()
            code = self._resident.mailbox.exit_code.take()
            self.returncode = int(code) if code else died
            if died is not None and not code:
                self._explain_death()
        return self.returncode

    def wait(self, timeout: float) -> int:
        deadline = time.monotonic() + timeout
        while (code := self.poll()) is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("the job", timeout)
            time.sleep(_POLL_SECONDS)
        return code

    def stop(self) -> None:
        """A job that is at work ends only with its resident."""
        if self.poll() is None or not self._resident.is_alive():
            self._resident.stop()
            self.poll()

    def _explain_death(self) -> None:
        """One that died before it came to the job has printed nothing into the job's log."""
        with suppress(OSError):
            if not (self._log.closed or os.fstat(self._log.fileno()).st_size):
                self._log.write(self._resident.output())
