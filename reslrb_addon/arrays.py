"""Blender's collections as NumPy arrays."""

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


def read_attribute(attribute: Any) -> np.ndarray:
    """By element and component. One that holds text is empty."""
    if not attribute.data or attribute.data_type == "STRING":
        return np.empty((0, 1))
    fields = attribute.data[0].bl_rna.properties
    field = next(fields[name] for name in ("vector", "color", "value") if name in fields)
    dtype = {"FLOAT": np.float32, "INT": np.int32, "BOOLEAN": bool}[field.type]
    return read_values(attribute.data, field.identifier, max(field.array_length, 1), dtype)
