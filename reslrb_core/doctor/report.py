"""What "reslrb doctor" says: the back end, and with --full, a block for a bug report."""

import os
import platform
from collections.abc import Callable
from importlib import metadata
from typing import Literal

from .. import backend
from ..backend import gpus, verdicts
from ..errors import ReslrbError
from ..launch.process import Device
from ..version import VERSION

Depth = Literal["choose", "check", "full"]
"""As a job would, by remembered verdicts. Or with every probe run again. Or with the trials too."""


def examine(device: Device, depth: Depth, say: Callable[[str], None]) -> None:
    """Raises if there is no device, or if a trial fails."""
    if depth == "full":
        say(_software())
        say(f"{platform.platform()}, {platform.machine()}, {os.cpu_count()} CPUs")
    if depth != "choose":
        verdicts.forget()
    chosen = backend.choose(device)
    for line in (f"Back end: {chosen.detail}", *chosen.warnings):
        say(line)
    if device == "auto" and not (chosen.gpu or chosen.warnings):
        say(f"A GPU would be faster. {gpus.NONE_FOUND}")
    if depth == "full":
        from .trials import run_trials

        if not run_trials(chosen, say):
            raise ReslrbError("This machine cannot be trusted. Put these lines in a bug report.")
        say("All trials passed.")


def _software() -> str:
    others = (f"{name} {metadata.version(name)}" for name in ("mitsuba", "drjit", "numpy"))
    return f"ResLRB {VERSION}, {', '.join(others)}, Python {platform.python_version()}"
