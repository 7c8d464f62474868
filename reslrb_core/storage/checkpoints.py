"""The state of a fit, kept on disk so that a later run can go on from it."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import ReslrbError
from . import files

_FORMAT = 1
_HEADER = ("format", "job", "recipe", "steps", "fraction")

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Checkpoint:
    steps: int
    fraction: float
    arrays: dict[str, np.ndarray]


class Checkpoints:
    def __init__(self, path: Path, job_digest: str, seconds: float = 4) -> None:
        """`seconds` is the least time between two of them."""
        self._path, self._job, self._recipe = path, files.text_array(job_digest), np.empty(0)
        self._seconds, self._due = seconds, 0.0

    def load(self, warn: Warn, recipe: object = None) -> Checkpoint | None:
        """The last one, if it is of this job, and of the `recipe` if it depends on one."""
        self._recipe = files.text_array(hashlib.sha256(repr(recipe).encode()).hexdigest())
        if self.fraction() is None:
            return None
        arrays = self._read()
        if recipe is not None and not np.array_equal(arrays["recipe"], self._recipe):
            warn("The checkpoint is from another recipe, so the fit started again.")
            return None
        state = {name: each for name, each in arrays.items() if name not in _HEADER}
        return Checkpoint(int(arrays["steps"]), float(arrays["fraction"]), state)

    def fraction(self) -> float | None:
        """How far the last one of this job got."""
        if not self._path.exists():
            return None
        if self._read("format")["format"].tolist() != _FORMAT:
            raise ReslrbError(
                f'"{self._path}" comes from a newer release. '
                "Update ResLRB, or delete it to start again."
            )
        header = self._read(*_HEADER)
        return float(header["fraction"]) if np.array_equal(header["job"], self._job) else None

    def offer(
        self, steps: int, fraction: float, state: Callable[[], dict[str, np.ndarray]], warn: Warn
    ) -> None:
        """Saves one if it is time to, or if the fit is done. A full disk does not end the fit."""
        if time.monotonic() < self._due and fraction < 1:
            return
        self._due = time.monotonic() + self._seconds
        header = zip(_HEADER, (_FORMAT, self._job, self._recipe, steps, fraction), strict=True)
        try:
            with files.writing(self._path, is_durable=True) as stream:
                np.savez(stream, **state(), **dict(header))  # type: ignore[arg-type]
        except ReslrbError as error:
            warn(f"A checkpoint was not saved. {error}")

    def _read(self, *names: str) -> dict[str, np.ndarray]:
        with suppress(ReslrbError):
            # An instance that has diverged is saved as it is.
            return files.read_arrays(self._path, *names, must_be_finite=False)
        raise ReslrbError(f'"{self._path}" is damaged. Delete it to start the job again.')
