"""Progress and warnings on stderr: a bar on a terminal, and plain lines anywhere else."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from tqdm import tqdm

from ..job.results import Progress

_LINE_SECONDS = 10


class Display:
    """It starts with the first score, so that refused input prints its message alone."""

    def __init__(self) -> None:
        self._bar: tqdm[NoReturn] | None = None
        self._memory_mb: float | None = None
        self._warned: set[str] = set()
        self._stage, self._line_due = "", 0.0

    def __call__(self, progress: Progress) -> None:
        self.warn(progress.warnings)
        if self._memory_mb is None and progress.expected_memory_mb:
            self._memory_mb = progress.expected_memory_mb
            print(f"Expected memory: about {self._memory_mb:,.0f} MB", flush=True)
        if progress.fraction > 0:
            (self._draw if sys.stderr.isatty() else self._write_line)(progress)

    def warn(self, warnings: Iterable[str]) -> None:
        """Of each only once."""
        for warning in warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                tqdm.write(f"reslrb: warning: {printable(warning)}", sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _draw(self, progress: Progress) -> None:
        if self._bar is None:
            layout = "{percentage:3.0f}%|{bar:24}| {desc}"
            self._bar = tqdm(desc=str(progress), total=1, bar_format=layout, miniters=0)
        self._bar.set_description_str(str(progress), refresh=False)
        self._bar.update(progress.fraction - self._bar.n)

    def _write_line(self, progress: Progress) -> None:
        is_due = time.monotonic() > self._line_due and progress.fraction < 1
        if progress.stage != self._stage or is_due:
            self._stage, self._line_due = progress.stage, time.monotonic() + _LINE_SECONDS
            print(f"{progress.fraction:4.0%} {progress}", file=sys.stderr)


@contextmanager
def displayed() -> Iterator[Display]:
    display = Display()
    try:
        yield display
    finally:
        display.close()


def printable(text: str) -> str:
    """A name may hold a line break, or a terminal's control codes."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
