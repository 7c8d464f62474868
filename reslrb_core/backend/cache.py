"""Where compiled kernels and the verdicts on devices are kept."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from . import windows

VARIABLE, KERNELS_VARIABLE = "RESLRB_CACHE_DIR", "DRJIT_CACHE_DIR"
NOWHERE = os.devnull
"""Given a file in place of a folder, Dr.Jit keeps no kernels."""


def folder(name: str) -> Path | None:
    """None if it cannot be had, which only costs time."""
    try:
        path = Path(os.environ.get(VARIABLE) or _on_this_machine()) / name
        path.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return path


def use_for_kernels() -> None:
    if path := os.environ.get(KERNELS_VARIABLE):
        # Only a folder that exists has a short name on Windows.
        with suppress(OSError):
            os.makedirs(path, exist_ok=True)
    usable = path or folder("kernels")
    os.environ[KERNELS_VARIABLE] = (usable and windows.ansi_name(str(usable))) or NOWHERE


def _on_this_machine() -> Path:
    """OptiX aborts if its cache is on a network, as a studio's home folders often are."""
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local", "reslrb")
    if sys.platform == "darwin":
        return Path.home() / "Library/Caches/reslrb"
    path = Path(f"/var/tmp/reslrb-{os.getuid()}")
    path.mkdir(0o700, exist_ok=True)
    # Kernels are machine code, and any user could have made a folder of this name.
    found = path.lstat()
    if found.st_uid != os.getuid() or found.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise PermissionError(path)
    return path
