"""Why a child process ended without a message, going by its exit code and its last output."""

import os
import re
import signal
import sys
from dataclasses import dataclass
from typing import IO, Literal

_TAIL_BYTES, _LONGEST_QUOTE = 16_384, 200
_NO_MEMORY = re.compile(r"MemoryError|bad_alloc|out.of.memory", re.IGNORECASE)
# Windows' STATUS_NO_MEMORY and STATUS_COMMITMENT_LIMIT.
_NO_MEMORY_CODES = (0xC0000017, 0xC000012D)
_KILLING_SIGNALS = ("SIGKILL", "SIGTERM", "SIGHUP")


@dataclass(frozen=True)
class Death:
    kind: Literal["memory", "killed", "aborted"]
    evidence: str

    @classmethod
    def of(cls, code: int, output: bytes) -> "Death":
        text = output.decode(errors="replace")
        last_lines = [line.strip("> \t") for line in text.splitlines() if line.strip()][-3:]
        sign = _name_of(code)
        evidence = f"{sign}: {last_lines[-1][:_LONGEST_QUOTE]}" if last_lines else sign
        if code in _NO_MEMORY_CODES or any(map(_NO_MEMORY.search, last_lines)):
            return cls("memory", evidence)
        # Windows has no signals: a process that is ended from outside exits with 1.
        if sign in _KILLING_SIGNALS or (
            sys.platform == "win32" and code == 1 and "Traceback" not in text
        ):
            return cls("killed", sign)
        return cls("aborted", evidence)

    def __str__(self) -> str:
        verb = {"memory": "ran out of memory", "killed": "was killed"}.get(self.kind, self.kind)
        return f"{verb} ({self.evidence})"


def tail(log: IO[bytes], start: int = 0) -> bytes:
    """The end of what follows `start`. A failed compile prints its whole kernel before it."""
    log.seek(max(start, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
    return log.read()


def _name_of(code: int) -> str:
    if -code in list(signal.Signals):
        return signal.Signals(-code).name
    return f"exit code {code:#x}" if code > 255 else f"exit code {code}"
