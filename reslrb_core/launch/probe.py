"""Asking a child process a question that may abort it. `reslrb_core.probe` gives the answers."""

import subprocess
import tempfile
from collections.abc import Mapping

from ..errors import ReslrbError
from . import children
from .death import Death, tail

REFUSED = 2
"""The exit code of a probe whose answer is no, and which has printed why."""


class ProbeDied(ReslrbError):
    def __init__(self, death: Death) -> None:
        super().__init__(f"The check {death}. If that happens again, report it.")
        self.death = death


class Probe:
    def __init__(self, *question: str, environment: Mapping[str, str] | None = None) -> None:
        self._output, self._errors = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self._process = children.start(
            children.python_command("probe", *question),
            children.python_environment() | dict(environment or {}),
            self._output,
            self._errors,
        )

    def is_running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        children.stop(self._process)
        self._output.close()
        self._errors.close()

    def answer(self, seconds: float | None = None) -> str:
        """Waits for it. An answer of no is raised."""
        try:
            code = self._process.wait(seconds)
            said = "\n".join(tail(self._output).decode(errors="replace").strip().splitlines())
            if code == 0:
                return said
            if code == REFUSED and said:
                raise ReslrbError(said)
            raise ProbeDied(Death.of(code, tail(self._errors)))
        except subprocess.TimeoutExpired:
            raise ProbeDied(Death("aborted", f"no answer within {seconds:.0f} s")) from None
        finally:
            self.stop()
