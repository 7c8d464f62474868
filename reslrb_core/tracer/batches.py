"""Launching many paths as several kernels, and making sure that each kernel ran to its end."""

from __future__ import annotations

from collections.abc import Callable

import drjit as dr
import mitsuba as mi

from ..errors import ReslrbError
from .sampler import PathSampler, rounded_count

# Path indices stay exact in single precision.
_MOST_PATHS = 2**24
_MOST_PATHS_UNDER_WATCHDOG = 2**19


def has_watchdog() -> bool:
    """macOS ends a Metal kernel that keeps the display waiting, and Dr.Jit does not notice."""
    return dr.backend_v(mi.Float) == dr.JitBackend.Metal


class Batches:
    """Equal batches that together hold at least `paths`."""

    def __init__(
        self, sampler: type[PathSampler], paths: int, seed: int | mi.UInt32, most: int | None
    ) -> None:
        self._sampler, self._seed = sampler, seed
        most = most or (_MOST_PATHS_UNDER_WATCHDOG if has_watchdog() else _MOST_PATHS)
        self._count = -(-paths // most)
        self._size = rounded_count(-(-paths // self._count))
        self.share = dr.opaque(mi.Float, 1 / (self._count * self._size))
        """Of the light, for each path."""

    def launch(self, trace: Callable[[PathSampler], mi.Bool], dropped: mi.UInt32) -> None:
        """`trace` returns the paths that it left out, whose number is added to `dropped`."""
        for batch in range(self._count):
            failed = trace(self._sampler(self._size, self._seed, batch))
            dr.scatter_add(dropped, 1, 0, failed)
            if has_watchdog():
                self._count_finished(failed, dropped)
            dr.eval()

    def _count_finished(self, failed: mi.Bool, dropped: mi.UInt32) -> None:
        # Indexed by the path's outcome, so that counting is the last thing that each path does.
        finished = dr.zeros(mi.UInt32, 2)
        dr.scatter_add(finished, 1, mi.UInt32(failed))
        missing = self._size - dr.sum(finished)
        if dr.flag(dr.JitFlag.FreezingScope):
            # A recording cannot read from the device, but its caller reads what was dropped.
            dr.scatter_add(dropped, missing, 0)
        elif missing[0]:
            raise ReslrbError(
                f"The system stopped the GPU before {missing[0]:,} of {self._size:,} light paths "
                "were traced. Close other programs that use the GPU, or choose the CPU."
            )
