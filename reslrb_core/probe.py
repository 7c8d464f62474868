"""Checks that run in a child process: `python -m reslrb_core.probe QUESTION ARGUMENTS`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import cast

from . import backend
from .backend import cache, llvm
from .doctor.report import Depth, examine
from .errors import ReslrbError
from .launch.children import leave_with_parent
from .launch.probe import REFUSED
from .launch.process import Device
from .storage import files

_SHOWN_PIXELS = 256


def _llvm(library: str) -> None:
    backend.import_drjit("llvm", library)
    print(llvm.try_a_kernel())


def _gradient(name: str) -> None:
    backend.load(name, os.environ.get(llvm.PATH_VARIABLE))
    # It derives classes from Mitsuba's, which exist only once a variant is set.
    from .doctor.self_check import check

    print(check())


def _doctor(device: str, depth: str) -> None:
    examine(cast(Device, device), cast(Depth, depth), print)


def _picture(source: str, name: str, invert: str, out: str) -> None:
    """Writes it as it will be painted, and prints any hint."""
    from .image.color import luminance, to_bytes
    from .image.reading import read_picture

    cache.use_for_kernels()  # Mitsuba decodes OpenEXR
    light = read_picture(Path(source), name, _SHOWN_PIXELS, bool(invert), print)
    shown = {"color": to_bytes(light), "grey": to_bytes(luminance(light))}
    files.write(Path(out), files.pack_arrays(shown))


_ANSWERS: dict[str, Callable[..., None]] = {
    "llvm": _llvm,
    "gradient": _gradient,
    "doctor": _doctor,
    "picture": _picture,
}

if __name__ == "__main__":
    leave_with_parent()
    try:
        _ANSWERS[sys.argv[1]](*sys.argv[2:])
    except ReslrbError as error:
        print(error)
        sys.exit(REFUSED)
