"""Child processes: how one is started, and how it makes sure never to outlive its parent."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import IO

LLVM_BUNDLE = Path(__file__).parents[1] / "libllvm"
"""Exists only in a Blender extension."""
_CODECS = Path(__file__).parents[1] / "codecs"
"""The part of imagecodecs that a Blender extension brings for its children."""

_WORKER_NEEDS = ("mitsuba", "drjit", "PIL", "imagecodecs", "tifffile", "numpy")
# Blender has no console on Windows, so each child would open one in a window of its own.
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def start(
    command: Sequence[str], environment: Mapping[str, str], output: IO[bytes], errors: IO[bytes]
) -> subprocess.Popen[bytes]:
    """`output` and `errors` are files: a pipe that nobody reads would fill, and block the child."""
    return subprocess.Popen(
        command,
        env=environment,
        stdin=subprocess.PIPE,  # see leave_with_parent
        stdout=output,
        stderr=errors,
        bufsize=0,
        creationflags=_NO_WINDOW,
    )


def stop(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    with child:  # closes the pipe, and waits
        pass


def leave_with_parent(tidy_up: Callable[[], object] = lambda: None) -> threading.Semaphore:
    """In a child: end when the pipe from the parent closes. The result counts the bytes sent."""
    # On Windows, a DLL that looks at stdin as it loads waits until any read of stdin has returned.
    pipe, sent = os.dup(0), threading.Semaphore(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def watch() -> None:
        while os.read(pipe, 1):
            sent.release()
        tidy_up()
        os._exit(1)

    # Ctrl-C reaches the whole process group. The parent answers it, and stops us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    return sent


def python_command(module: str, *arguments: str) -> list[str]:
    # -P keeps the current folder, which holds the user's files, off the import path.
    return [sys.executable, "-P", "-m", f"reslrb_core.{module}", *arguments]


def python_environment() -> dict[str, str]:
    """Lets a child import what we can: it does not see Blender's bundled wheels by itself."""
    specs = filter(None, map(find_spec, _WORKER_NEEDS))
    roots = [Path(__file__).parents[2], *([_CODECS] if _CODECS.is_dir() else [])]
    roots += [Path(spec.origin).parents[1] for spec in specs if spec.origin]
    # Blender ignores PYTHONPATH, which may be meant for another Python.
    given = [p for p in os.environ.get("PYTHONPATH", "").split(os.pathsep) if p and p in sys.path]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(dict.fromkeys([*map(str, roots), *given])),
        "PYTHONIOENCODING": "utf-8:backslashreplace",
        # NumPy does little here, and its idle threads would take cores from the tracer.
        "OPENBLAS_NUM_THREADS": "1",
        # Or else glibc keeps the large arrays that each stage frees.
        "MALLOC_MMAP_THRESHOLD_": str(2**21),
    }
    if sys.platform == "linux" and LLVM_BUNDLE.is_dir():
        # Dr.Jit loads a C++ library first, and the system's may be too old for this LLVM.
        folders = filter(None, (os.environ.get("LD_LIBRARY_PATH"), str(LLVM_BUNDLE)))
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(folders)
    return environment
