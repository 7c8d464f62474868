"""With this folder on PYTHONPATH, every Python process finds an NVIDIA card that is really the CPU.

STAND_IN_FAULT says how the card fails. Each process that sets a variant notes it in STAND_IN_LOG.
"""

import builtins
import ctypes
import json
import os
import sys
import threading
import time
from pathlib import Path

FAULT = os.environ.get("STAND_IN_FAULT")


class Driver:
    """What the product asks of libcuda."""

    def __init__(self, cards=(("Stand-in 4090", 8, 9),), cuda=13020, error=0, has_optix=True):
        self.cards, self.cuda, self.error, self.has_optix = cards, cuda, error, has_optix

    def cuInit(self, flags):
        return self.error

    def cuDriverGetVersion(self, answer):
        answer[0] = self.cuda

    def cuDeviceGetCount(self, answer):
        answer[0] = len(self.cards)

    def cuDeviceGetName(self, answer, size, card):
        answer.value = self.cards[card][0].encode()

    def cuDeviceGetAttribute(self, answer, attribute, card):
        answer[0] = self.cards[card][{75: 1, 76: 2}[attribute]]

    def loader(self, load=ctypes.CDLL):
        def library(name, *more, **options):
            if name == "libnvoptix.so.1" and not self.has_optix:
                raise OSError(name)
            is_ours = name in ("libcuda.so.1", "nvcuda.dll", "libnvoptix.so.1")
            return self if is_ours else load(name, *more, **options)

        return library


def abort():
    print("ld.param.u64 %rd1, [params];\n" * 10_000, file=sys.stderr)
    print(">>> optix_check(): API error 7200", file=sys.stderr, flush=True)
    os.abort()


def abort_half_way(folder):
    while not (progress := folder.read_status().progress) or progress.fraction < 0.5:
        time.sleep(0.02)
    abort()


def begin(variant):
    from reslrb_core.storage.folder import JobFolder

    folder = JobFolder(Path(sys.argv[1])) if "worker" in Path(sys.argv[0]).parts else None
    saved = folder and folder.checkpoints().fraction()
    with open(os.environ["STAND_IN_LOG"], "a") as log:
        print(json.dumps(["job" if folder else "check", variant[:4], saved]), file=log)
    if not variant.startswith("cuda"):
        return
    if FAULT == "has no libcuda.so" and os.environ.get("DRJIT_LIBCUDA_PATH") != "libcuda.so.1":
        raise ImportError("the CUDA backend hasn't been initialized")
    if FAULT == "has no OptiX":
        raise RuntimeError("Could not initialize OptiX!")
    if FAULT == "aborts at once":
        abort()
    if FAULT == "aborts half way" and folder:
        threading.Thread(target=abort_half_way, args=[folder], daemon=True).start()


def importing(name, *arguments, real=builtins.__import__, **options):
    is_first = name == "mitsuba" and name not in sys.modules
    module = real(name, *arguments, **options)
    if is_first:
        set_variant = module.set_variant
        module.set_variant = lambda variant: (begin(variant), set_variant("llvm_ad_rgb"))
    return module


if FAULT:
    ctypes.CDLL = Driver().loader()
    builtins.__import__ = importing
