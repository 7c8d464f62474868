"""Which GPU Dr.Jit would take, and whether it may. The driver is asked, as Dr.Jit could abort."""

import ctypes
import os
import platform
import sys
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Literal

from ..launch.probe import Probe
from . import llvm, verdicts

CUDA_VARIABLE, OPTIX_VARIABLE = "DRJIT_LIBCUDA_PATH", "DRJIT_LIBOPTIX_PATH"
NONE_FOUND = "There is no NVIDIA card with a working driver, and this is no Mac with Apple silicon."

_LEAST_CAPABILITY, _LEAST_MACOS = (7, 5), 15
_LEAST_CUDA, _REFUSED_CUDA = (12, 2), (12, 7)
_CAPABILITY_ATTRIBUTES = (75, 76)
# CUDA_ERROR_STUB_LIBRARY and CUDA_ERROR_NO_DEVICE.
_NO_CARD_ERRORS = (34, 100)
_CHECK_SECONDS = 600
_IS_WINDOWS = sys.platform == "win32"
_CUDA = "nvcuda.dll" if _IS_WINDOWS else "libcuda.so.1"
_NVML = "nvml.dll" if _IS_WINDOWS else "libnvidia-ml.so.1"
_OPTIX = "libnvoptix.so.1"
_CONTAINER_MARKS = ("/.dockerenv", "/run/.containerenv")
_UPDATES = {"CUDA": "Update the driver to one with CUDA 13.2 or later", "Metal": "Update macOS"}


@dataclass(frozen=True)
class Gpu:
    interface: Literal["CUDA", "Metal"]
    name: str
    driver: str
    obstacle: str | None = None
    """What rules it out before any check, with the remedy."""

    def fault(self, library: str | None) -> str | None:
        """Why it cannot be used, with the remedy. A child process runs the check."""
        if self.obstacle:
            return self.obstacle
        question = "gradient", self.interface.lower()
        settings = {llvm.PATH_VARIABLE: library} if library else {}
        verdict = verdicts.remembered(
            astuple(self), lambda: Probe(*question, environment=settings).answer(_CHECK_SECONDS)
        )
        if verdict.has_passed:
            return None
        # Only Dr.Jit knows where Windows keeps OptiX.
        lacks_optix = "initialize OptiX" in verdict.text
        remedy = _optix_remedy() if lacks_optix else _UPDATES[self.interface]
        return (
            f"In its check, the GPU ({self.name}, {self.driver}) {verdict.text}. "
            f'{remedy}. Then run "reslrb doctor" to check again.'
        )


def cuda_library() -> str:
    """Dr.Jit must be told it. By itself it opens "libcuda.so", which many systems lack."""
    return os.environ.get(CUDA_VARIABLE) or _CUDA


def find() -> Gpu | None:
    return _apple() if sys.platform == "darwin" else _nvidia()


def _apple() -> Gpu | None:
    release, _, machine = platform.mac_ver()
    if machine != "arm64":
        return None
    too_old = f"Metal needs macOS {_LEAST_MACOS} or later, and this is {release}. Update macOS."
    is_new = int(release.partition(".")[0]) >= _LEAST_MACOS
    return Gpu("Metal", "Apple silicon", f"macOS {release}", None if is_new else too_old)


def _nvidia() -> Gpu | None:
    """The first card that is new enough, as in Dr.Jit, or else the first."""
    try:
        cuda = ctypes.CDLL(cuda_library())
    except OSError:
        if cuda_library() == _CUDA:
            return None
        return Gpu("CUDA", "", "", _wrong_setting(CUDA_VARIABLE))

    def number(function: str, *arguments: int) -> int:
        answer = ctypes.c_int()
        getattr(cuda, function)(ctypes.pointer(answer), *arguments)
        return answer.value

    if (error := cuda.cuInit(0)) in _NO_CARD_ERRORS:
        return None
    if error:
        remedy = "Restart the machine, or install the driver again."
        return Gpu("CUDA", "", "", f"NVIDIA's driver does not start (CUDA error {error}). {remedy}")
    cards = []
    for card in range(number("cuDeviceGetCount")):
        cuda.cuDeviceGetName(name := ctypes.create_string_buffer(256), len(name), card)
        capability = tuple(number("cuDeviceGetAttribute", a, card) for a in _CAPABILITY_ATTRIBUTES)
        cards.append((name.value.decode(errors="replace"), capability))
    if not cards:
        return None
    model, capability = min(cards, key=lambda card: card[1] < _LEAST_CAPABILITY)
    version = divmod(number("cuDriverGetVersion") // 10, 100)
    driver = f"driver {_driver_release()}with CUDA {_dotted(version)}"
    return Gpu("CUDA", model, driver, _too_old(model, capability, version) or _no_optix(model))


def _too_old(model: str, capability: tuple[int, ...], cuda: tuple[int, int]) -> str | None:
    if capability < _LEAST_CAPABILITY:
        return (
            f"The {model} has compute capability {_dotted(capability)}, and the minimum is "
            f"{_dotted(_LEAST_CAPABILITY)}. Use a GTX 16 or RTX card."
        )
    if cuda < _LEAST_CUDA:
        return (
            f"The driver of the {model} has CUDA {_dotted(cuda)}, and the minimum is "
            f"{_dotted(_LEAST_CUDA)} (R535). Update the driver."
        )
    if cuda == _REFUSED_CUDA:
        return (
            f"The driver of the {model} is R565 (CUDA {_dotted(cuda)}), which Dr.Jit refuses. "
            "Update it to R570 or later."
        )
    return None


def _no_optix(model: str) -> str | None:
    if _IS_WINDOWS:
        return None
    chosen = os.environ.get(OPTIX_VARIABLE)
    try:
        ctypes.CDLL(chosen or _OPTIX)
    except OSError:
        if chosen:
            return _wrong_setting(OPTIX_VARIABLE)
        return (
            f"The {model} works, but its driver's OptiX ({_OPTIX}) is missing. {_optix_remedy()}."
        )
    return None


def _optix_remedy() -> str:
    if _IS_WINDOWS:
        return "Install NVIDIA's own driver, which brings OptiX (nvoptix.dll)"
    if "microsoft" in platform.release().lower():
        return "WSL does not bring it. Copy it in, as Mitsuba's docs/src/optix_setup.rst describes"
    if any(map(os.path.exists, _CONTAINER_MARKS)) or "NVIDIA_VISIBLE_DEVICES" in os.environ:
        return "Start the container with NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics"
    branch = _driver_release().partition(".")[0] or "NNN"
    return (
        f"Install the driver's graphics libraries (libnvidia-gl-{branch} on Ubuntu, libnvoptix1 on "
        f"Debian), or set {OPTIX_VARIABLE} to the file"
    )


def _wrong_setting(variable: str) -> str:
    return f'{variable} is "{os.environ[variable]}", which cannot be loaded. Mend it, or unset it.'


def _driver_release() -> str:
    """CUDA's own interface does not tell it. Empty, or ends in a space."""
    with suppress(OSError):
        nvml, release = ctypes.CDLL(_NVML), ctypes.create_string_buffer(80)
        if nvml.nvmlInit_v2() == 0:
            nvml.nvmlSystemGetDriverVersion(release, len(release))
            nvml.nvmlShutdown()
            return f"{release.value.decode()} "
    return ""


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
