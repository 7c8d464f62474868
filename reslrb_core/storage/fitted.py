"""What a design found, for each entry that was free, and the file that holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import ReslrbError
from ..geometry.carving import Carving, Shape
from ..geometry.displacement import Displacement
from ..geometry.mesh import Mesh
from ..geometry.relief import Relief
from . import files


@dataclass(frozen=True)
class Coloring:
    rgb: np.ndarray
    """Linear, top row first. For glass, what each crossing of the surface lets through."""
    to_uv: np.ndarray
    """2 x 4, from the job's coordinates."""


Fitted = Shape | Coloring


@dataclass(frozen=True)
class FittedJob:
    """The job that a fit belongs to, which may since have been edited."""

    digest: str
    text: bytes
    """Of its job.json."""


def write_fitted(path: Path, entries: Sequence[Fitted], job: FittedJob | None = None) -> None:
    files.write(path, pack_fitted(entries, job))


def job_of_fit(path: Path) -> FittedJob | None:
    try:
        digest, text = files.read_arrays(path, "job_sha256", "job").values()
    except ReslrbError:
        return None
    return FittedJob(digest.tobytes().decode(errors="replace"), text.tobytes())


def read_fitted(path: Path) -> list[Fitted]:
    return unpack_fitted(files.read(path), path)


def pack_fitted(entries: Sequence[Fitted], job: FittedJob | None = None) -> bytes:
    arrays = files.flattened(map(_arrays, entries))
    if job:
        arrays["job_sha256"] = files.text_array(job.digest)
        arrays["job"] = np.frombuffer(job.text, np.uint8)
    return files.pack_arrays(arrays)


def unpack_fitted(content: bytes, path: Path) -> list[Fitted]:
    try:
        return list(map(_entry, files.groups_of(files.unpack_arrays(content, path))))
    except (KeyError, TypeError, ValueError):
        raise files.damaged(path) from None


def _arrays(entry: Fitted) -> dict[str, np.ndarray]:
    if not isinstance(entry, Carving):
        return {name: np.asarray(value) for name, value in vars(entry).items()}
    reliefs = list(map(_arrays, entry.reliefs))
    if isinstance(entry, Displacement):
        reliefs = [a | {"rest": b} for a, b in zip(reliefs, entry.rest_heights, strict=True)]
    return vars(entry.blank) | {"patches": entry.patches} | files.flattened(reliefs)


def _entry(arrays: dict[str, np.ndarray]) -> Fitted:
    if "rgb" in arrays:
        return Coloring(**arrays)
    if "patches" in arrays:
        blank, groups = Mesh(arrays["vertices"], arrays["faces"]), files.groups_of(arrays)
        reliefs, rests = tuple(map(_relief, groups)), [g["rest"] for g in groups if "rest" in g]
        if rests:
            return Displacement(blank, arrays["patches"], reliefs, rest_heights=tuple(rests))
        return Carving(blank, arrays["patches"], reliefs)
    return _relief(arrays)


def _relief(arrays: dict[str, np.ndarray]) -> Relief:
    width, length = arrays["size"].tolist()
    return Relief((width, length), arrays["heights"], arrays["to_world"])
