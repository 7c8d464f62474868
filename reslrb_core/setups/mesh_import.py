"""A mesh file from anywhere, put where a setup's slab would be."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import ReslrbError
from ..fabrication.reading import read_solid
from ..geometry.mesh import Mesh, normalized
from ..storage import files
from ..storage.sizes import MOST_MESH_BYTES

_LEAST_MM, _GREATEST_MM = 5, 10_000
_UPWARD = 0.2


@dataclass(frozen=True)
class Placed:
    solid: Mesh
    """Centred in x and y, and lying on z = 0."""
    size: float
    thickness: float
    """To the lowest point of its upper face."""


def place(path: Path, scale: float | None) -> Placed:
    """`scale` is millimetres to the file's unit. Without it, that must look like 1."""
    if scale is not None and not 1e-6 <= scale <= 1e6:
        raise ReslrbError(f"The scale is {scale:g}. Use the millimetres in one unit of the mesh.")
    solid = read_solid(files.read(path, MOST_MESH_BYTES), str(path)).compacted()
    points = solid.vertices * (scale or 1)
    low, high = points.min(axis=0), points.max(axis=0)
    size = float((high - low).max())
    if scale is None and not _LEAST_MM <= size <= _GREATEST_MM:
        raise ReslrbError(
            f'"{path}" is {size:g} wide, so its units are hardly millimetres. '
            "Give a scale: 1000 for metres, 25.4 for inches, or 1 if it is right."
        )
    solid = Mesh(points - np.append((low + high)[:2] / 2, low[2]), solid.faces)
    upper = solid.faces[normalized(solid.area_vectors())[:, 2] > _UPWARD]
    if not upper.size or (high - low)[2] > (high - low)[:2].max():
        raise ReslrbError(
            f'"{path}" does not lie flat. Turn it so that its shaped face looks to +z.'
        )
    return Placed(solid, size, max(float(solid.vertices[upper, 2].min()), size * 1e-3))
