"""A progress bar on stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from tqdm import tqdm

from ..job.results import Progress

_LOG_SECONDS = 10


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """The bar opens with the first score, so that refused input prints its message alone."""
    bars: list[tqdm[NoReturn]] = []
    memory_mb = None

    def show(progress: Progress) -> None:
        nonlocal memory_mb
        if memory_mb is None and (memory_mb := progress.expected_memory_mb):
            print(f"Expected memory: about {memory_mb:,.0f} MB", flush=True)
        if not bars and progress.fraction > 0:
            interval = 0.1 if sys.stderr.isatty() else _LOG_SECONDS
            layout = "{percentage:3.0f}%|{bar:24}| {desc}"
            bars.append(
                tqdm(
                    desc=str(progress), total=1, bar_format=layout, mininterval=interval, miniters=0
                )
            )
        for bar in bars:
            bar.set_description_str(str(progress), refresh=False)
            bar.update(progress.fraction - bar.n)

    try:
        yield show
    finally:
        for bar in bars:
            bar.close()
