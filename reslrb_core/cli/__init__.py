"""The `reslrb` command."""

import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from .. import ReslrbError, backend, design_caustic, export_design, preview_mesh, run_job
from ..batch import cluster, summary
from ..batch.entries import SHEET, TABLE, entries_of
from ..batch.running import run_all, run_here
from ..doctor.report import examine
from ..job.description import LearnJob
from ..job.results import AnyReport
from ..launch.process import Device
from ..setups.options import DesignOptions
from ..storage import files
from ..storage.folder import JobFolder, numbered
from .arguments import parser
from .blender import measure
from .progress import progress_bar
from .streams import tolerant_streams

_INTERRUPTED = 130
_MOST_PREVIEWS = 1000


def main(arguments: Sequence[str] | None = None) -> int:
    with tolerant_streams():
        return _main(vars(parser().parse_args(arguments)))


def _main(options: dict[str, Any]) -> int:
    try:
        _COMMANDS[options.pop("command")](**options)
    except ReslrbError as error:
        print(f"reslrb: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(
            'reslrb: Stopped. To go on, use "reslrb run" on its folder, or the same batch again.',
            file=sys.stderr,
        )
        return _INTERRUPTED
    return 0


def _design(picture: Path, out: Path, **settings: Any) -> None:
    with progress_bar() as show:
        report = design_caustic(picture, out, **settings, on_progress=show)
    _summarize(out, report)


def _run(folder: Path, device: Device) -> None:
    job = JobFolder(folder)
    if job.finished_report():
        print("This job is already finished.")
    elif job.checkpoint_file.exists() and (fraction := job.checkpoints().fraction()):
        print(f"Going on from {fraction:.0%}.")
    with progress_bar() as show:
        report = run_job(folder, device=device, on_progress=show)
    _summarize(folder, report)


def _batch(
    inputs: list[Path], out: Path, scheduler: str | None, device: Device, **settings: Any
) -> None:
    options = DesignOptions.of(**settings)
    if scheduler is None:
        _require(device)
    with nullcontext(run_here) if scheduler is None else cluster.connected(scheduler) as runner:
        files.make_folder(out)
        entries = entries_of(inputs, out, options)
        with progress_bar() as show:
            run_all(entries, runner, device, show)
    print(*summary.lines_of(entries), sep="\n")
    summary.write_summary(entries, out)
    print(f'{SHEET} and {TABLE} are in "{out}"')
    if any(entry.error for entry in entries):
        raise ReslrbError("Some jobs failed. Mend them, and run the same batch again.")


def _learn(
    source: Path, material: str, out: Path | None, quality: str, blender: str, device: Device
) -> None:
    if source.is_dir():
        if not isinstance(JobFolder(source).read_job(), LearnJob):
            raise ReslrbError(f'"{source}" holds no material. Use "reslrb run" on it.')
        return _run(source, device)
    if out is None:
        raise ReslrbError(f'Name a new or empty folder for the material of "{source}", with --out.')
    _require(device)
    print("Measuring with Cycles", flush=True)
    measure(source, material, out, quality, blender)
    return _run(out, device)


def _export(**settings: Any) -> None:
    for each in export_design(**settings):
        print(f'Wrote "{each.path}"', *each.notes, sep="\n")


def _preview(mesh: Path, out: Path | None, **settings: Any) -> None:
    names = numbered(Path(f"{mesh.stem.replace('.', '-')}-preview"), _MOST_PREVIEWS)
    out = out or next((name for name in names if not name.exists()), names[0])
    report = preview_mesh(mesh, out, **settings)
    _warn(report)
    print(
        report if settings["picture"] else f"{report.efficiency:.0%} of the light is in the frame"
    )
    print(f'caustic.png is in "{out}"')


def _doctor(device: Device, full: bool) -> None:
    examine(device, "full" if full else "check", print)


def _require(device: Device) -> None:
    """Says once, and before any slow work, that there is no GPU."""
    if device == "gpu":
        backend.choose(device)


def _summarize(folder: Path, report: AnyReport) -> None:
    _warn(report)
    print(f"{report}, in {report.seconds:.0f} s")
    *names, last = (path.name for path in JobFolder(folder).result_files())
    print(f'{", ".join(names)} and {last} are in "{folder}"')


def _warn(report: AnyReport) -> None:
    for warning in report.warnings:
        print(f"reslrb: warning: {warning}", file=sys.stderr)


_COMMANDS: dict[str, Callable[..., None]] = {
    "design": _design,
    "run": _run,
    "batch": _batch,
    "learn": _learn,
    "export": _export,
    "preview": _preview,
    "doctor": _doctor,
}
