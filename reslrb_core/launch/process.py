"""Running a job in a child process, where an abort in Mitsuba or LLVM costs the caller nothing."""

import errno
import os
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal, get_args

from ..errors import ReslrbError
from ..job.results import AnyReport, Progress
from ..storage import files
from ..storage.folder import JobFolder
from . import children
from .death import Death, tail
from .lock import locked_log
from .resident import Assignment, Resident

Device = Literal["auto", "gpu", "cpu"]
DEVICES: tuple[Device, ...] = get_args(Device)

CANNOT_WRITE = 74
"""The exit code of a worker that could not even write its error. Windows uses 3 for an abort."""

_POLL_SECONDS = 0.2
_REMEDIES = {
    "memory": "Free some memory or make the job smaller, and run it again.",
    "killed": "The system does that when memory runs out. Free some, and run the job again.",
    "aborted": 'Run the job again. If that fails, report it with "reslrb doctor --full".',
}


def check_device(device: str) -> None:
    if device not in DEVICES:
        raise ReslrbError(f"The device is {device!r}. Use {', '.join(DEVICES)}.")


class Worker:
    """If it dies on a GPU, another takes its place on the CPU, from the job's checkpoint."""

    def __init__(
        self,
        folder: JobFolder,
        device: Device = "auto",
        *,
        resident: Resident | None = None,
        command: Sequence[str] | None = None,
    ) -> None:
        """A `resident` works, on its own device, in place of a new process. Stopping a job ends it.

        Another `command` may do other work in the folder, if it reports as a worker does.
        """
        self.folder, self._log = folder, locked_log(folder)
        self._command, self._gpu_fault, self._log_start = command, "", 0
        try:
            for stale in (folder.status_file, folder.preview_file, folder.best_file):
                files.remove(stale)
            self._process: subprocess.Popen[bytes] | Assignment = (
                Assignment(resident, folder, self._log) if resident else self._start(device)
            )
        except BaseException:
            self._log.close()
            raise

    def progress(self) -> Progress:
        return self.folder.read_status().progress or Progress("Starting", 0.0)

    def is_running(self) -> bool:
        return self._process.poll() is None or self._fall_back()

    def stop(self) -> None:
        self._end_process()
        self._log.close()

    def wait(self, on_progress: Callable[[Progress], None] | None = None) -> AnyReport:
        """Block until the job ends. Raises its error, if it had one."""
        self.join(on_progress)
        if report := self.folder.finished_report():
            return report
        raise ReslrbError(f'The job in "{self.folder.path}" changed while it ran. Run it again.')

    def join(self, on_progress: Callable[[Progress], None] | None = None) -> None:
        try:
            while self.is_running():
                if on_progress:
                    on_progress(self.progress())
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_POLL_SECONDS)
        except BaseException:
            self.stop()
            raise
        try:
            self._raise_any_error()
        finally:
            self.stop()

    def _end_process(self) -> None:
        if isinstance(self._process, Assignment):
            self._process.stop()
        else:
            children.stop(self._process)

    def _start(self, device: Device) -> subprocess.Popen[bytes]:
        self._log_start = self._log.seek(0, os.SEEK_END)
        arguments = [str(self.folder.path.absolute()), device]
        return children.start(
            self._command or children.python_command("worker", *arguments, self._gpu_fault),
            os.environ if self._command else children.python_environment(),
            self._log,
            self._log,
        )

    def _fall_back(self) -> bool:
        """Once the process has ended. Returns whether another now goes on with the job."""
        if self._log.closed or self._gpu_fault or self._process.returncode in (0, CANNOT_WRITE):
            return False
        status = self.folder.read_status()
        if not status.gpu or status.error or self.folder.finished_report():
            return False
        if (death := self._death()).kind == "killed":
            return False
        self._gpu_fault = (
            f"On the GPU ({status.gpu}) the worker {death}, so the CPU took the job over."
        )
        self._end_process()
        self._process = self._start("cpu")
        return True

    def _raise_any_error(self) -> None:
        status, code = self.folder.read_status(), self._process.returncode
        if status.error and self._gpu_fault:
            raise WorkerDied(f"{self._gpu_fault} {status.error}")
        if status.error:
            raise ReslrbError(status.error)
        if code == CANNOT_WRITE:
            raise files.cannot_write(self.folder.path, OSError(errno.EIO, "The disk refuses"))
        if code and not self.folder.finished_report():
            death = self._death()
            raise WorkerDied(
                f'The worker {death}. See "{self.folder.log_file}". {_REMEDIES[death.kind]}'
            )

    def _death(self) -> Death:
        output = b""
        with suppress(OSError), self.folder.log_file.open("rb") as log:
            output = tail(log, self._log_start)
        return Death.of(self._process.returncode or 0, output)


class WorkerDied(ReslrbError):
    """The worker left no message, so its log is all there is to go by."""
