"""Finding a libLLVM that Dr.Jit can use.

Dr.Jit accepts LLVM 15 and 16 and then aborts the process, so each candidate is tried in a child.
"""

import glob
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from .launch.process import LLVM_BUNDLE, python_command, python_environment

PATH_VARIABLE = "DRJIT_LIBLLVM_PATH"
LEAST_VERSION = 17
USER_PREFIX = Path("~/.local/share/reslrb/llvm")

_NEWEST_MEASURED = 19
_PROBE_SECONDS = 60
_IN_PREFIX = ("lib/libLLVM*.so*", "lib/libLLVM*.dylib", "Library/bin/LLVM-C*.dll")
_ON_SYSTEM = (
    "/usr/lib/*-linux-gnu/libLLVM*.so*",
    "/usr/lib*/libLLVM*.so*",
    "/usr/lib*/llvm*/lib*/libLLVM*.so*",
    "/usr/lib/llvm/*/lib*/libLLVM*.so*",
    "/usr/local/lib/libLLVM*.so*",
    "/opt/homebrew/opt/llvm*/lib/libLLVM.dylib",
    "/usr/local/opt/llvm*/lib/libLLVM.dylib",
    "C:/Program Files/LLVM/bin/LLVM-C.dll",
)
_INSTALL = {
    "darwin": 'Run "brew install llvm@19"',
    "win32": 'Run "winget install LLVM.LLVM"',
    "linux": 'Run "sudo apt install libllvm19" (Debian, Ubuntu), "sudo dnf install llvm-libs" '
    '(Fedora) or "conda install -c conda-forge libllvm19"',
}


def remedy() -> str:
    install = _INSTALL.get(sys.platform, _INSTALL["linux"])
    return f"{install}, or set {PATH_VARIABLE} to a libLLVM of version {LEAST_VERSION} or later."


def find_working() -> str | None:
    """The first library that runs a kernel. The user's own choice comes first."""
    return next(filter(works, candidates()), None)


def candidates() -> Iterator[str]:
    if chosen := os.environ.get(PATH_VARIABLE):
        yield chosen
    yield from map(str, LLVM_BUNDLE.glob("libLLVM*"))
    prefixes = filter(None, (sys.prefix, os.environ.get("CONDA_PREFIX"), str(USER_PREFIX)))
    folders = [glob.escape(os.path.expanduser(prefix)) for prefix in prefixes]
    patterns = [*(f"{folder}/{name}" for folder in folders for name in _IN_PREFIX), *_ON_SYSTEM]
    found = {os.path.realpath(path) for pattern in patterns for path in glob.glob(pattern)}
    yield from sorted(found, key=lambda path: (_preference(path), path))


def works(library: str) -> bool:
    try:
        probe = subprocess.run(
            python_command("probe", "llvm"),
            env=python_environment() | {PATH_VARIABLE: library},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROBE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return False
    return probe.returncode == 0


def _preference(path: str) -> tuple[bool, int]:
    """Goes by the file's name, which only saves probes: the probe decides."""
    match = re.search(r"LLVM(?:-|\.so\.)(\d+)", os.path.basename(path))
    version = int(match[1]) if match else _NEWEST_MEASURED
    return version < LEAST_VERSION, abs(version - _NEWEST_MEASURED)


def try_a_kernel() -> int:
    """With the library that is configured. Returns an exit code."""
    import drjit as dr

    if not dr.has_backend(dr.JitBackend.LLVM) or dr.detail.llvm_version()[0] < LEAST_VERSION:
        return 1
    return 0 if dr.minimum(dr.arange(dr.llvm.Float, 3), 1)[2] == 1 else 1
