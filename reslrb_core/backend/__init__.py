"""Choosing the device that traces. The choice does not import Dr.Jit, which a GPU can abort."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr
from dataclasses import dataclass

from ..errors import ReslrbError
from ..launch.process import Device, check_device
from . import cache, gpus, llvm, verdicts, windows


@dataclass(frozen=True)
class Backend:
    name: str
    """Dr.Jit's: "cuda", "metal" or "llvm"."""
    detail: str
    library: str | None
    """The libLLVM that works, if one does."""
    gpu: str | None = None
    warnings: tuple[str, ...] = ()


def activate(device: Device = "auto") -> Backend:
    chosen = choose(device)
    load(chosen.name, chosen.library)
    return chosen


def choose(device: Device = "auto") -> Backend:
    """A GPU that passes its check, or else vectorised LLVM on all cores."""
    check_device(device)
    windows.check_runtime()
    library, verdict = llvm.find_working()
    gpu = None if device == "cpu" else gpus.find()
    fault = gpu.fault(library) if gpu else None
    if gpu and not fault:
        detail = f"{gpu.interface} on the GPU ({gpu.name}, {gpu.driver})"
        return Backend(gpu.interface.lower(), detail, library, gpu.name)
    if device == "gpu":
        if gpu:
            verdicts.forget()
        raise ReslrbError(f"No GPU can be used. {fault or gpus.NONE_FOUND}")
    if not library:
        # Whatever the user now mends, the next run must see it.
        verdicts.forget()
        raise ReslrbError(" ".join(filter(None, (fault, verdict, llvm.remedy()))))
    warnings = (f"The CPU traces. {fault}",) if fault else ()
    return Backend("llvm", f"{verdict} on the CPU ({library})", library, warnings=warnings)


def load(name: str, library: str | None) -> None:
    """Set Mitsuba's variant."""
    if "drjit" not in sys.modules:
        import_drjit(name, library)
    import mitsuba as mi

    mi.set_variant(f"{name}_ad_rgb")


def import_drjit(name: str, library: str | None) -> None:
    """It reads its settings once, as it starts."""
    cache.use_for_kernels()
    if library:
        os.environ[llvm.PATH_VARIABLE] = library
        windows.compile_to_elf(library)
    if name == "cuda":
        os.environ[gpus.CUDA_VARIABLE] = gpus.cuda_library()
    with _without_cuda() if name == "llvm" else nullcontext():
        import drjit as dr

        # Another thread starts the back ends, and needs the GIL to warn of anything. This call
        # releases the GIL while it waits for that thread. Most others keep it, and would deadlock.
        dr.sync_thread()


@contextmanager
def _without_cuda() -> Iterator[None]:
    """Dr.Jit opens every NVIDIA card as it starts, and aborts if one is full or faulty."""
    chosen = os.environ.get(gpus.CUDA_VARIABLE)
    os.environ[gpus.CUDA_VARIABLE] = os.devnull
    try:
        with redirect_stderr(io.StringIO()):  # that it is unable to load that file
            yield
    finally:
        del os.environ[gpus.CUDA_VARIABLE]
        os.environ.update({gpus.CUDA_VARIABLE: chosen} if chosen else {})
