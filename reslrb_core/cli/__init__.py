"""The `reslrb` command."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from tqdm import tqdm

from .. import Progress, Report, ReslrbError, design_caustic, export_design, preview_mesh, run_job
from ..job.folder import JobFolder, numbered
from ..job.launch import DeviceCheck
from ..job.results import TraceReport
from .arguments import parser

_INTERRUPTED = 130
_LOG_SECONDS = 10
_MOST_PREVIEWS = 1000


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(parser().parse_args(arguments))
    try:
        _COMMANDS[options.pop("command")](**options)
    except ReslrbError as error:
        print(f"reslrb: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as in "reslrb ... | head -1"; the results are on disk
        return 0
    except KeyboardInterrupt:
        print('reslrb: Stopped. "reslrb run" on the same folder starts again.', file=sys.stderr)
        return _INTERRUPTED
    return 0


def _design(picture: Path, out: Path, **settings: Any) -> None:
    with _progress_bar() as show:
        report = design_caustic(picture, out, **settings, on_progress=show)
    _summarize(out, report)


def _run(folder: Path) -> None:
    if JobFolder(folder).finished_report():
        print("This job is already finished.")
    with _progress_bar() as show:
        report = run_job(folder, on_progress=show)
    _summarize(folder, report)


def _export(**settings: Any) -> None:
    for each in export_design(**settings):
        print(f'Wrote "{_shown(each.path)}"', *each.notes, sep="\n")


def _preview(mesh: Path, out: Path | None, **settings: Any) -> None:
    names = numbered(Path(f"{mesh.stem.replace('.', '-')}-preview"), _MOST_PREVIEWS)
    out = out or next((name for name in names if not name.exists()), names[0])
    report = preview_mesh(mesh, out, **settings)
    _warn(report)
    print(
        report if settings["picture"] else f"{report.efficiency:.0%} of the light is in the frame"
    )
    print(f'caustic.png is in "{_shown(out)}"')


def _doctor() -> None:
    print(DeviceCheck().answer())


def _summarize(folder: Path, report: Report | TraceReport) -> None:
    _warn(report)
    print(f"{report}, in {report.seconds:.0f} s")
    *names, last = (path.name for path in JobFolder(folder).result_files())
    print(f'{", ".join(names)} and {last} are in "{_shown(folder)}"')


def _warn(report: Report | TraceReport) -> None:
    for warning in report.warnings:
        print(f"reslrb: warning: {warning}", file=sys.stderr)


def _shown(path: Path) -> str:
    return str(path).encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding)


@contextmanager
def _progress_bar() -> Iterator[Callable[[Progress], None]]:
    """The bar opens with the first score, so that refused input prints its message alone."""
    bars: list[tqdm[NoReturn]] = []

    def show(progress: Progress) -> None:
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


_COMMANDS: dict[str, Callable[..., None]] = {
    "design": _design,
    "run": _run,
    "export": _export,
    "preview": _preview,
    "doctor": _doctor,
}
