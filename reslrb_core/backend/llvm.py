"""Finding a libLLVM that Dr.Jit can use.

Dr.Jit accepts LLVM 15 and 16 and then aborts the process, so each candidate is tried in a child.
"""

import glob
import os
import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..errors import ReslrbError
from ..launch.children import LLVM_BUNDLE
from ..launch.probe import Probe
from . import cache, verdicts, windows

PATH_VARIABLE = "DRJIT_LIBLLVM_PATH"
LEAST_VERSION = 17
USER_PREFIX = Path("~/.local/share/reslrb/llvm")
REGISTER_FIRST = "Call reslrb_core.register() before anything imports Mitsuba or Dr.Jit."

_NEWEST_MEASURED = 19
_PROBE_SECONDS = 60
_IN_BUNDLE = ("libLLVM*", "LLVM-C*.dll")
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


def find_working() -> tuple[str | None, str]:
    """The first library that runs a kernel, and what it is. Or none, and why."""
    problems = []
    for library in candidates():
        verdict = verdicts.remembered(verdicts.stamp(library), partial(_probe, library))
        if verdict.has_passed:
            return library, verdict.text
        problems.append(f' "{library}" {verdict.text}.')
    return None, f"There is no working LLVM {LEAST_VERSION} or later.{''.join(problems[:1])}"


def candidates() -> Iterator[str]:
    if chosen := os.environ.get(PATH_VARIABLE):
        yield chosen
    yield from (str(path) for name in _IN_BUNDLE for path in LLVM_BUNDLE.glob(name))
    prefixes = filter(None, (sys.prefix, os.environ.get("CONDA_PREFIX"), str(USER_PREFIX)))
    folders = [glob.escape(os.path.expanduser(prefix)) for prefix in prefixes]
    patterns = [*(f"{folder}/{name}" for folder in folders for name in _IN_PREFIX), *_ON_SYSTEM]
    found = {os.path.realpath(path) for pattern in patterns for path in glob.glob(pattern)}
    yield from sorted(found, key=lambda path: (_preference(path), path))


def _probe(library: str) -> str:
    # With a kernel from the cache, even a broken LLVM would pass.
    settings = {cache.KERNELS_VARIABLE: cache.NOWHERE}
    return Probe("llvm", library, environment=settings).answer(_PROBE_SECONDS)


def _preference(path: str) -> tuple[bool, int]:
    """Goes by the file's name, which only saves probes: the probe decides."""
    match = re.search(r"LLVM(?:-|\.so\.)(\d+)", os.path.basename(path))
    version = int(match[1]) if match else _NEWEST_MEASURED
    return version < LEAST_VERSION, abs(version - _NEWEST_MEASURED)


def try_a_kernel() -> str:
    """With the library that Dr.Jit has loaded. A fault is raised, as words that follow its name."""
    import drjit as dr

    if not dr.has_backend(dr.JitBackend.LLVM):
        raise ReslrbError("is not a library that Dr.Jit can load")
    if (version := dr.detail.llvm_version()[0]) < LEAST_VERSION:
        raise ReslrbError(f"is LLVM {version}")
    if dr.minimum(dr.arange(dr.llvm.Float, 3), 1.5)[2] != 1.5:
        raise ReslrbError("compiles wrong code")
    return f"LLVM {version}"


def check_loaded() -> None:
    """For a variant that someone else has set: an error now, in place of an abort later."""
    import drjit as dr

    if (version := dr.detail.llvm_version()[0]) < LEAST_VERSION:
        raise ReslrbError(f"Dr.Jit has loaded LLVM {version}, which aborts. {remedy()}")
    if windows.compiles_to_coff(os.environ.get(PATH_VARIABLE) or "LLVM-C.dll"):
        raise ReslrbError(f"Dr.Jit has loaded an LLVM that aborts on Windows. {REGISTER_FIRST}")
