"""Reading Blender's meshes, and its collections as NumPy arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


def read_points(mesh: Any) -> np.ndarray:
    positions = mesh.attributes.get("position")
    return read_values(positions.data if positions else (), "vector", 3)


def read_values(collection: Any, name: str, width: int, dtype: type = np.float32) -> np.ndarray:
    values: np.ndarray = np.empty((len(collection), width), dtype)
    if values.size:
        collection.foreach_get(name, values.ravel())
    return values


@contextmanager
def evaluated_mesh(each: Any, depsgraph: Any) -> Iterator[Any]:
    """That of a mesh, a curve or a text, after its modifiers. None if it has none."""
    evaluated = each.evaluated_get(depsgraph)
    try:
        yield evaluated.to_mesh()
    finally:
        evaluated.to_mesh_clear()


def triple(values: np.ndarray) -> tuple[float, float, float]:
    x, y, z = values.tolist()
    return x, y, z
