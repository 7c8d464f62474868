"""The `reslrb` command."""

import math
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from .. import ReslrbError, backend, export_design, run_job
from ..batch import cluster, summary
from ..batch.entries import SHEET, TABLE, check_flags_apply, entries_of
from ..batch.running import run_all, run_here
from ..doctor.report import examine
from ..geometry.numbers import microns, plain
from ..job.description import LearnJob
from ..job.own_loss import check_loss
from ..job.results import AnyReport, Report, failure_of
from ..launch.again import start_again
from ..launch.process import Device
from ..setups.animation import animation_of, created
from ..setups.jobs import run_new
from ..setups.options import DesignOptions
from ..setups.pictures import picture_or_text
from ..setups.preview import Preview
from ..setups.settings import DesignSettings, PreviewSettings
from ..storage import files
from ..storage.folder import JobFolder, numbered
from ..storage.results import Outputs
from .arguments import parser
from .blender import measure
from .progress import Display, displayed, printable
from .streams import tolerant_streams

_INTERRUPTED = 130
_MOST_PREVIEWS, _MOST_NAMED = 1000, 12


def main(arguments: Sequence[str] | None = None) -> int:
    with tolerant_streams():
        return _main(vars(parser().parse_args(arguments)))


def _main(options: dict[str, Any]) -> int:
    try:
        command, given = options.pop("command"), options.pop("given")
        _check_flags_apply(command, options, given)
        _COMMANDS[command](**options)
    except ReslrbError as error:
        print(f"reslrb: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(
            'reslrb: Stopped. To go on, use "reslrb run" on its folder, or the same batch again.',
            file=sys.stderr,
        )
        return _INTERRUPTED
    return 0


def _check_flags_apply(command: str, options: dict[str, Any], given: dict[str, str]) -> None:
    """`given` has the flag of each option that was typed."""
    of_any_job = ("out", "scheduler", "device") if command == "batch" else ("device",)
    flags = [flag for name, flag in given.items() if name not in of_any_job]
    if command == "batch":
        check_flags_apply(options["inputs"], options["out"], flags)
    if command == "learn" and flags and options["source"].is_dir():
        raise ReslrbError(
            f'"{options["source"]}" is a job, and keeps its own settings. '
            f"Leave out {', '.join(flags)}."
        )


def _design(
    picture: Path | None,
    out: Path,
    text: str | None,
    font: Path | None,
    device: Device,
    animation: bool,
    **settings: Any,
) -> None:
    options = DesignOptions.from_settings(DesignSettings(**settings))
    if animation:
        if picture is None or text is not None or font is not None:
            raise ReslrbError("--animation takes a folder of pictures, and no --text or --font.")
        with created(*animation_of(options, picture, out), out):
            _run(out, device)
        return
    job, inputs = options.job_for(picture_or_text(picture, text, font))
    if reading := options.reading():
        print(printable(reading))
    with displayed() as show:
        report = run_new(job, inputs, out, device, show)
    _summarize(out, report, show)


def _run(folder: Path, device: Device, again: bool = False) -> None:
    job = JobFolder(folder)
    if again:
        _require(device)
        check_loss(job.read_job(), None)
        for note in start_again(job):
            print(note)
    elif job.finished_report():
        print("This job is already finished.")
    elif (outputs := Outputs.of(job)).source:
        for path in outputs.wanted:
            problem = "is damaged" if path.exists() else "is missing"
            print(f"{path.name} {problem}, and is rebuilt from {outputs.source.name}.")
    elif job.checkpoint_file.exists() and (fraction := job.checkpoints().fraction()):
        print(f"Going on from {fraction:.0%}.")
    with displayed() as show:
        report = run_job(folder, device=device, on_progress=show)
    _summarize(folder, report, show)


def _batch(
    inputs: list[Path], out: Path, scheduler: str | None, device: Device, **settings: Any
) -> None:
    options = DesignOptions.from_settings(DesignSettings(**settings))
    summary.check_is_ours(out)
    if scheduler is None:
        _require(device)
    with nullcontext(run_here) if scheduler is None else cluster.connected(scheduler) as runner:
        files.make_folder(out)
        entries = entries_of(inputs, out, options)
        with displayed() as show:
            run_all(entries, runner, device, show)
    print(*map(printable, summary.lines_of(entries)), sep="\n")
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
        size = plain(each.path.stat().st_size / 1e6, 2)
        print(f'Wrote "{each.path}", {size} MB', *each.notes, sep="\n")


def _preview(
    mesh: Path, out: Path | None, picture: Path | None, device: Device, **settings: Any
) -> None:
    names = numbered(Path(f"{mesh.stem.replace('.', '-')}-preview"), _MOST_PREVIEWS)
    out = out or next((name for name in names if not name.exists()), names[0])
    preview = Preview.from_settings(mesh, picture, PreviewSettings(**settings))
    print(printable(preview.reading))
    with displayed() as show:
        report = run_new(preview.job, preview.inputs, out, device, show)
    show.warn(report.warnings)
    if picture:
        print(report)
    (frame,) = report.frames
    centre = ", ".join(plain(round(each, 1) + 0, 4) for each in frame.centre)
    print(
        f"{report.efficiency:.0%} of the light is in the frame, which is "
        f"{plain(math.hypot(*frame.right))} mm wide and has its centre at ({centre})"
    )
    print(f'caustic.png is in "{out}"')


def _doctor(device: Device, full: bool) -> None:
    examine(device, "full" if full else "check", print)


def _require(device: Device) -> None:
    """Says once, and before any slow work, that there is no GPU."""
    if device == "gpu":
        backend.choose(device)


def _summarize(folder: Path, report: AnyReport, show: Display) -> None:
    show.warn(report.warnings)
    print(f"{report}, in {report.seconds:.0f} s")
    *names, last = (path.name for path in JobFolder(folder).result_files())
    if len(names) > _MOST_NAMED:
        names = [f"{names[0]} to {names[-1]}"]
    print(f'{", ".join(names)} and {last} are in "{folder}"')
    if failure := failure_of(report):
        raise ReslrbError(failure)
    if isinstance(report, Report) and report.verdict and report.relief_mm:
        print(f"The picture is {report.verdict}. {report.advice}".strip())
        if report.accuracy_um:
            print(f"A waviness of {microns(report.accuracy_um)} would cost it 3 dB.")
        if report.mask_mm:
            print('It needs a mask, whose DXF comes from "reslrb export --format mask".')


_COMMANDS: dict[str, Callable[..., None]] = {
    "design": _design,
    "run": _run,
    "batch": _batch,
    "learn": _learn,
    "export": _export,
    "preview": _preview,
    "doctor": _doctor,
}
