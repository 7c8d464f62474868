"""The trials of "reslrb doctor --full": one of each kind of work, on the GPU and on the CPU."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..backend import Backend, import_drjit, llvm
from ..errors import ReslrbError
from ..image.light_map import irradiance_at
from ..job.results import LearnReport, Report
from ..launch.probe import Probe
from ..launch.process import Worker
from ..storage.folder import JobFolder
from . import samples

_LEAST_SCORE_DB, _LEAST_LIKENESS_DB, _DB_APART = 25, 30, 2
_LIGHT_APART = 0.01


@dataclass(frozen=True)
class _Result:
    text: str
    is_right: bool
    figure: float = 0
    tolerance: float = 0
    """How far another device's figure may be from this one."""


def run_trials(chosen: Backend, say: Callable[[str], None]) -> bool:
    """Says a line for each, and returns whether all passed."""
    names = dict.fromkeys([chosen.name, "llvm"] if chosen.library else [chosen.name])
    if not chosen.library:
        say("No LLVM works here, so nothing is compared with the CPU.")
    trials: dict[str, Callable[[str], _Result]] = {
        "Gradient": partial(_gradient, chosen.library),
        "Design on a slab": partial(_job, samples.slab_design),
        "Design on a mesh": partial(_job, samples.disc_design),
        "Bake": partial(_job, samples.window_bake),
        "Learning": partial(_job, samples.glossy_paint),
    }
    have_passed = []
    for title, trial in trials.items():
        first, *others = results = [_timed(trial, name) for name in names]
        agree = all(abs(each.figure - first.figure) <= first.tolerance for each in others)
        have_passed.append(agree and all(each.is_right for each in results))
        texts = "; ".join(each.text for each in results)
        say(f"{'ok' if have_passed[-1] else 'FAILED':6} {title + ':':17} {texts}")
    return all(have_passed)


def _timed(trial: Callable[[str], _Result], name: str) -> _Result:
    started = time.monotonic()
    try:
        result = trial(name)
    except ReslrbError as error:
        result = _Result(str(error), False)
    text = f"{'CPU' if name == 'llvm' else 'GPU'} {time.monotonic() - started:.1f} s, {result.text}"
    return _Result(text, result.is_right, result.figure, result.tolerance)


def _gradient(library: str | None, name: str) -> _Result:
    settings = {llvm.PATH_VARIABLE: library} if library else {}
    return _Result(Probe("gradient", name, environment=settings).answer(), True)


def _job(write: Callable[[JobFolder], None], name: str) -> _Result:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        write(folder := JobFolder(Path(temporary)))
        report = Worker(folder, "cpu" if name == "llvm" else "gpu").wait()
        if report.backend != name:
            raise ReslrbError(report.warnings[0])
        match report:
            case Report(score_db=score):
                return _in_decibels(score, _LEAST_SCORE_DB)
            case LearnReport(likeness_db=likeness):
                return _in_decibels(likeness, _LEAST_LIKENESS_DB)
        return _light_behind_glass(folder)


def _in_decibels(figure: float, least: float) -> _Result:
    return _Result(f"{figure:.1f} dB (at least {least})", figure >= least, figure, _DB_APART)


def _light_behind_glass(folder: JobFolder) -> _Result:
    """In the middle of its patch, against Fresnel's share with all reflections in the slab."""
    import_drjit("llvm", None)  # Mitsuba reads the file, and must not open the GPU for that
    found = float(np.mean(irradiance_at(folder, samples.BEHIND_THE_SLAB)))
    expected = 2 * samples.IOR / (samples.IOR**2 + 1)
    text = f"{found:.1%} of the sun passes the slab ({expected:.1%} should)"
    return _Result(text, abs(found - expected) < _LIGHT_APART, found, _LIGHT_APART)
