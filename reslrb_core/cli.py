"""The `reslrb` command."""

import argparse
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from tqdm import tqdm

from . import Progress, Report, ReslrbError, design_caustic, run_job
from .job.description import QUALITIES
from .job.folder import JobFolder
from .job.launch import DeviceCheck
from .job.results import TraceReport
from .job.setups import SETUPS

_INTERRUPTED = 130
_LOG_SECONDS = 10


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    try:
        options.pop("command")(**options)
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


def _doctor() -> None:
    print(DeviceCheck().answer())


def _summarize(folder: Path, report: Report | TraceReport) -> None:
    for warning in report.warnings:
        print(f"reslrb: warning: {warning}", file=sys.stderr)
    print(f"{report}, in {report.seconds:.0f} s")
    shown = str(folder).encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding)
    *names, last = (path.name for path in JobFolder(folder).result_files())
    print(f'{", ".join(names)} and {last} are in "{shown}"')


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


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f'reslrb: {message}. See "{self.prog} --help".\n')


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="reslrb", description="Design glass whose caustic paints a picture.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    design = commands.add_parser("design", help="write a job for a picture, and run it")
    design.set_defaults(command=_design)
    design.add_argument("picture", type=Path, metavar="PICTURE")
    design.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    defaults = inspect.signature(design_caustic).parameters

    def setting(name: str, meaning: str, **details: Any) -> None:
        default = defaults[name].default
        by_setup = (getattr(each, name, None) for each in SETUPS.values())
        shown = next(v for v in (default, *by_setup) if v is not None)
        text = f"{meaning} (default: {shown})"
        design.add_argument(f"--{name.replace('_', '-')}", default=default, help=text, **details)

    setting(
        "setup",
        "parallel light, the sun's disc or a lamp through glass, or a mirror",
        choices=SETUPS,
    )
    setting("size", "width of the slab", type=float, metavar="MM")
    setting("thickness", "least thickness of the slab", type=float, metavar="MM")
    setting(
        "throw", "from the unshaped slab to the wall; 200 for a mirror", type=float, metavar="MM"
    )
    setting("ior", "index of refraction", type=float)
    setting("sun_angle", "the width of the sun's disc", type=float, metavar="DEGREES")
    setting("lamp_distance", "from the torch to the slab", type=float, metavar="MM")
    setting("lamp_size", "the width of the torch's lamp", type=float, metavar="MM")
    setting("quality", "better ones take longer", choices=QUALITIES)
    setting("seed", "another seed gives another design of the same picture", type=int, metavar="N")

    run = commands.add_parser("run", help="run a job that is already in a folder")
    run.set_defaults(command=_run)
    run.add_argument("folder", type=Path, metavar="DIR")

    doctor = commands.add_parser("doctor", help="say which back end would be used")
    doctor.set_defaults(command=_doctor)
    return parser
