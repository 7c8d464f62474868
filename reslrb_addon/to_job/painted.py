"""A picture as the fit will read it. Blender cannot draw every kind, so a child process does."""

import tempfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...reslrb_core.job.description import Picture
from ...reslrb_core.launch.probe import Probe
from ...reslrb_core.storage import files


@dataclass(frozen=True)
class Painted:
    color: np.ndarray
    """sRGB bytes, top row first."""
    grey: np.ndarray
    hint: str

    def sides(self) -> np.ndarray:
        """Its width and its height, of which the greater is 1."""
        return np.array(self.grey.shape[1::-1]) / max(self.grey.shape[:2])


class Painting:
    def __init__(self, picture: Picture, content: bytes) -> None:
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        source, self._out = (Path(self._folder.name, name) for name in (picture.file, "shown.npz"))
        files.write(source, content)
        # A name may hold what a command line cannot.
        name = "".join(filter(str.isprintable, picture.name))
        self.probe = Probe("picture", str(source), name, "invert" * picture.invert, str(self._out))

    def result(self) -> Painted:
        """Waits for it. What is wrong with the picture is raised."""
        with self._folder:
            hint = self.probe.answer()
            arrays = files.read_arrays(self._out, "color", "grey")
        return Painted(arrays["color"], arrays["grey"], hint)

    def stop(self) -> None:
        self.probe.stop()
        self._folder.cleanup()


@lru_cache(maxsize=8)
def painted(picture: Picture, content: bytes) -> Painted:
    return Painting(picture, content).result()
