"""Taking every entry of a batch to its end."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ..errors import ReslrbError
from ..job.results import Progress, Timer, failure_of
from ..launch.process import Device, Worker
from ..storage.folder import JobFolder
from .entries import Entry

OnProgress = Callable[[int, Progress], None]
Runner = Callable[[Sequence[JobFolder], Device, OnProgress], Iterator[tuple[int, str | None]]]
"""Yields the index of each folder once, with its error if it had one."""


def run_here(
    folders: Sequence[JobFolder], device: Device, tell: OnProgress
) -> Iterator[tuple[int, str | None]]:
    """One at a time, since a job uses the whole device."""

    for index, folder in enumerate(folders):
        try:
            # Another batch may have got there first.
            if not folder.finished_report():
                Worker(folder, device).wait(partial(tell, index))
            yield index, None
        except ReslrbError as error:
            yield index, str(error)


def run_all(
    entries: Sequence[Entry],
    runner: Runner,
    device: Device,
    on_progress: Callable[[Progress], None],
) -> None:
    waiting = [each for each in entries if not (each.report or each.error)]
    folders = [each.folder for each in waiting if each.folder]
    fractions, timer = [0.0] * len(waiting), Timer()

    def tell(index: int, progress: Progress) -> None:
        fractions[index] = progress.fraction
        ended, share = (
            sum(bool(e.report or e.error) for e in entries),
            sum(fractions) / len(waiting),
        )
        stage = f"{ended} of {len(entries)} ended"
        warnings = tuple(f"{waiting[index].given}: {each}" for each in progress.warnings)
        on_progress(Progress(stage, share, None, timer.seconds_left(share), warnings))

    for index, error in runner(folders, device, tell):
        entry = waiting[index]
        entry.report = None if error else folders[index].finished_report()
        changed = "Its job changed while it ran. Run it again."
        entry.error = failure_of(entry.report) if entry.report else error or changed
        tell(index, Progress("Ended", 1))
