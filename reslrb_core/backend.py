"""Choosing the device that traces. Mitsuba is imported late, since Blender loads this module."""

import os
from dataclasses import dataclass

from . import llvm
from .errors import ReslrbError

_GPUS = {"CUDA": "cuda_ad_rgb", "Metal": "metal_ad_rgb"}
_CPU = "llvm_ad_rgb"


@dataclass(frozen=True)
class Backend:
    name: str
    detail: str
    warnings: tuple[str, ...] = ()


def activate() -> Backend:
    """Set Mitsuba's variant: a GPU that passes its check, else vectorised LLVM on all cores."""
    # Dr.Jit reads this once, so it must be right before the import.
    library = llvm.find_working()
    if library:
        os.environ[llvm.PATH_VARIABLE] = library
    import drjit as dr
    import mitsuba as mi

    faults = []
    for name, variant in _present_gpus().items():
        fault = _gpu_fault(variant)
        if fault is None:
            return Backend(name.lower(), f"{name} on the GPU")
        faults.append(f"The GPU ({name}) {fault}, so the CPU traces. Update the GPU's driver.")
    if not library:
        problem = f"There is no usable GPU, and no working LLVM {llvm.LEAST_VERSION} or later."
        raise ReslrbError(" ".join([problem, llvm.remedy()]))
    mi.set_variant(_CPU)
    detail = f"LLVM {dr.detail.llvm_version()[0]} on {dr.thread_count()} CPU threads ({library})"
    return Backend("llvm", detail, tuple(faults))


def check_llvm() -> None:
    """For a variant that someone else has set: an error now, in place of an abort later."""
    import drjit as dr
    import mitsuba as mi

    if mi.variant().startswith("llvm") and dr.detail.llvm_version()[0] < llvm.LEAST_VERSION:
        version = dr.detail.llvm_version()[0]
        raise ReslrbError(f"Dr.Jit has loaded LLVM {version}, which aborts. {llvm.remedy()}")


def _present_gpus() -> dict[str, str]:
    import drjit as dr
    import mitsuba as mi

    return {
        name: variant
        for name, variant in _GPUS.items()
        if variant in mi.variants() and dr.has_backend(getattr(dr.JitBackend, name))
    }


def _gpu_fault(variant: str) -> str | None:
    import mitsuba as mi

    from .tracer import self_check

    try:
        mi.set_variant(variant)
        return None if self_check.gradient_is_right() else "failed its check of a gradient"
    except (ImportError, RuntimeError) as error:
        return f"does not start ({str(error).strip().partition(chr(10))[0]})"


def describe() -> int:
    """Print the choice, for "reslrb doctor". Returns an exit code."""
    try:
        backend = activate()
    except ReslrbError as error:
        print(error)
        return 1
    print(f"Back end: {backend.detail}", *backend.warnings, sep="\n")
    if backend.name == "llvm":
        print(
            "For a faster one, use an NVIDIA GPU with a current driver (CUDA and OptiX), "
            "or a Mac with Apple silicon (Metal)."
        )
    return 0
