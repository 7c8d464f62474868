"""Running a job in a child process, where an abort in Mitsuba or LLVM costs the caller nothing."""

import errno
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from ..errors import ReslrbError
from ..job.results import AnyReport, Progress
from ..storage import files
from ..storage.folder import JobFolder
from .lock import locked_log

LLVM_BUNDLE = Path(__file__).parents[1] / "libllvm"
"""Exists only in the Blender extension for Linux."""

CANNOT_WRITE = 3
"""The exit code of a worker that could not even write its error."""

_POLL_SECONDS = 0.2
_WORKER_NEEDS = ("mitsuba", "drjit", "PIL", "imagecodecs", "tifffile", "numpy")


class Worker:
    def __init__(
        self,
        folder: JobFolder,
        environment: Mapping[str, str] | None = None,
        command: Sequence[str] | None = None,
    ) -> None:
        """Another `command` may do other work in the folder, if it reports as a worker does."""
        self.folder, self._log = folder, locked_log(folder)
        try:
            for stale in (folder.status_file, folder.preview_file, folder.best_file):
                stale.unlink(missing_ok=True)
        except OSError as error:
            self._log.close()
            raise files.cannot_write(folder.path, error) from None
        self._process = subprocess.Popen(
            command or python_command("worker", str(folder.path.absolute())),
            env=(dict(os.environ) if command else python_environment()) | dict(environment or {}),
            stdin=subprocess.PIPE,  # see leave_with_parent
            stdout=self._log,
            stderr=self._log,
        )

    def progress(self) -> Progress:
        return self.folder.read_status().progress or Progress("Starting", 0.0)

    def is_running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        self._process.kill()
        with self._process:  # closes the pipe, and waits
            pass
        self._log.close()

    def wait(self, on_progress: Callable[[Progress], None] | None = None) -> AnyReport:
        """Block until the job ends. Raises its error, if it had one."""
        self.join(on_progress)
        if report := self.folder.finished_report():
            return report
        raise self._death()

    def join(self, on_progress: Callable[[Progress], None] | None = None) -> None:
        try:
            while self.is_running():
                if on_progress:
                    on_progress(self.progress())
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_POLL_SECONDS)
            status = self.folder.read_status()
        finally:
            self.stop()
        if status.error:
            raise ReslrbError(status.error) if status.progress else JobRefused(status.error)
        if self._process.returncode == CANNOT_WRITE:
            raise files.cannot_write(self.folder.path, OSError(errno.EIO, "The disk refuses"))
        if self._process.returncode and not self.folder.finished_report():
            raise self._death()

    def _death(self) -> ReslrbError:
        return WorkerDied(
            f"The worker stopped early, with exit code {self._process.returncode}. "
            f'See "{self.folder.log_file}", check that there is free memory, and run the job again.'
        )


class JobRefused(ReslrbError):
    """The worker gave up before it did any work, so the folder holds nothing worth keeping."""


class WorkerDied(ReslrbError):
    """The worker left no message, so its log is all there is to go by."""


class DeviceCheck:
    """Finds out, in a child process, which back end a worker would take."""

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        self._process = subprocess.Popen(
            python_command("probe", "backend"),
            env=python_environment() | dict(environment or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )

    def is_running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()

    def answer(self) -> str:
        """Waits for it. Where there is no back end, raises the remedy."""
        said, complaints = (text.strip() for text in self._process.communicate())
        if self._process.returncode:
            cause = complaints.rpartition("\n")[2]
            raise ReslrbError(said or f"Mitsuba does not start ({cause}). Install ResLRB again.")
        return said


def leave_with_parent() -> None:
    """In a worker: end when the pipe from whoever started it closes, and so never outlive it."""

    def watch() -> None:
        while os.read(0, 1):
            pass
        os._exit(1)

    # Ctrl-C reaches the whole process group. The parent answers it, and stops us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def python_command(module: str, *arguments: str) -> list[str]:
    # -P keeps the current folder, which holds the user's files, off the import path.
    return [sys.executable, "-P", "-m", f"reslrb_core.{module}", *arguments]


def python_environment() -> dict[str, str]:
    """Lets a child import what we can: it does not see Blender's bundled wheels by itself."""
    specs = filter(None, map(find_spec, _WORKER_NEEDS))
    roots = [Path(__file__).parents[2], *(Path(s.origin).parents[1] for s in specs if s.origin)]
    search_path = os.pathsep.join(dict.fromkeys(map(str, roots)))
    # NumPy does little here, and its idle threads would take cores from the tracer.
    environment = {**os.environ, "PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"}
    if LLVM_BUNDLE.is_dir():
        # Dr.Jit loads a C++ library first, and the system's may be too old for this LLVM.
        folders = filter(None, (os.environ.get("LD_LIBRARY_PATH"), str(LLVM_BUNDLE)))
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(folders)
    return environment
