"""An animation's fits, a file for each. They are known by their jobs, so none is made twice."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..job.results import Verdict
from . import codec, files
from .folder import JobFolder
from .integrity import is_whole
from .layouts import Layout, pack_layouts, read_layouts


@dataclass(frozen=True)
class Notes:
    plan: str
    """As JSON."""
    pictures: tuple[str, ...]
    """A digest of each."""
    likeness: float
    expected: float
    """The likeness of the latest fit that started from nothing."""
    verdict: Verdict
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class FrameFit:
    rests: Sequence[np.ndarray]
    """By face: its heights before it is shaped."""
    rises: Sequence[np.ndarray]
    """By face: what the fit adds to those."""
    receivers: np.ndarray
    """By target: the pose of what its picture lies on."""
    landings: np.ndarray
    """Where some of the unshaped light falls in the pictures, to tell whether it has moved."""
    light: np.ndarray
    """In the first picture's frame, and exposed like it."""
    notes: Notes


def blended(fits: Sequence[FrameFit], morph: float) -> list[np.ndarray]:
    """The rises of a frame. Light moves by a relief's slope, so it travels in a straight line."""
    first, last = fits[0].rises, fits[-1].rises
    return [a + np.float32(morph) * (b - a) for a, b in zip(first, last, strict=True)]


class Fits:
    def __init__(self, folder: JobFolder) -> None:
        self.path = folder.fits_folder
        self._layouts_file = self.path / "layouts.npz"

    def layouts(self) -> list[Layout] | None:
        """One for each piece."""
        return read_layouts(self._layouts_file) if is_whole(self._layouts_file) else None

    def start(self, layouts: Sequence[Layout]) -> None:
        """No fit that was made on other faces is of any more use."""
        self.keep_only(())
        files.make_folder(self.path)
        files.write(self._layouts_file, pack_layouts(layouts))

    def has(self, key: str) -> bool:
        return is_whole(self._file(key))

    def has_any(self) -> bool:
        return any(self.path.glob("fit-*.npz"))

    def read(self, key: str) -> FrameFit:
        arrays = files.read_arrays(self._file(key))
        faces = files.groups_of(arrays)
        return FrameFit(
            [np.broadcast_to(each["rest"], each["rise"].shape) for each in faces],
            [each["rise"] for each in faces],
            arrays["receivers"],
            arrays["landings"],
            arrays["light"],
            codec.from_data(Notes, codec.parse_json(arrays["notes"].tobytes())),
        )

    def write(self, key: str, fit: FrameFit) -> None:
        arrays = files.flattened(
            {"rest": rest if np.ptp(rest) else rest[:1, :1], "rise": rise}
            for rest, rise in zip(fit.rests, fit.rises, strict=True)
        )
        arrays |= {
            "receivers": fit.receivers,
            "landings": fit.landings,
            "light": fit.light.astype(np.float16),
            "notes": np.frombuffer(codec.to_json(fit.notes), np.uint8),
        }
        with files.writing(self._file(key), is_durable=True) as stream:
            np.savez_compressed(stream, **arrays)  # type: ignore[arg-type]

    def keep_only(self, keys: Collection[str]) -> None:
        for path in set(self.path.glob("fit-*.npz")) - set(map(self._file, keys)):
            files.remove(path)

    def _file(self, key: str) -> Path:
        return self.path / f"fit-{key}.npz"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
