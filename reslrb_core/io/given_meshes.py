"""A mesh as a caller of the library gives it: a file's name, a trimesh, or arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ReslrbError
from ..geometry.mesh import Mesh
from ..storage.meshes import InstancedMesh
from .mesh_files import read_mesh


class Triangles(Protocol):
    """Such as a `trimesh.Trimesh`."""

    @property
    def vertices(self) -> Any: ...

    @property
    def faces(self) -> Any: ...


MeshSource = str | PathLike[str] | Triangles | tuple[ArrayLike, ArrayLike] | Mapping[str, ArrayLike]
"""A pair is vertices and faces. A mapping has the arrays of a job's mesh file."""

_KEYS = [each.name for each in fields(InstancedMesh)]


def mesh_from(given: MeshSource, argument: str) -> InstancedMesh:
    """In millimetres. Arrays keep their order, and messages call them `argument`."""
    if isinstance(given, str | PathLike):
        mesh, unit = read_mesh(Path(given))
        return InstancedMesh(mesh.vertices * (unit or 1), mesh.faces)
    arrays = {
        key: numbers(each, f"{argument}, under {key},") for key, each in _named(given, argument)
    }
    if not arrays["faces"].size:
        raise ReslrbError(f"{argument} has no faces. Give a mesh of triangles.")
    count = len(arrays["faces"]) if arrays["faces"].ndim else 0
    shapes = {"vertices": ("n", 3), "faces": ("m", 3), "poses": ("k", 4, 4)}
    by_face = {"material_indices": (count,), "normals": (count, 3, 3), "uvs": (count, 3, 2)}
    for key, array in arrays.items():
        wanted: Sequence[int | str] = (shapes | by_face)[key]
        is_right = array.shape == wanted if key in by_face else array.shape[1:] == wanted[1:]
        if not (is_right and array.size):
            raise ReslrbError(
                f"{argument} has {key} of shape {array.shape}. "
                f"Give {' x '.join(map(str, wanted))} numbers."
            )
    vertices, faces = arrays.pop("vertices").astype(float), arrays.pop("faces")
    if faces.dtype.kind not in "iu" or not 0 <= faces.min() <= faces.max() < len(vertices):
        raise ReslrbError(
            f"{argument} has faces that name no vertex. Use integers from 0 to {len(vertices) - 1}."
        )
    found = InstancedMesh(vertices, faces.astype(np.int32), **arrays)
    if not (Mesh(vertices, faces).area_vectors().any() and np.linalg.det(found.poses).all()):
        raise ReslrbError(f"{argument} has no faces with an area. Check its vertices and its pose.")
    return found


def numbers(given: object, name: str) -> np.ndarray:
    """A copy, as an array of finite real numbers."""
    try:
        array = np.array(given)
    except ValueError:
        raise ReslrbError(f"{name} has rows of different lengths. Give a whole array.") from None
    if array.dtype.kind not in "biuf":
        raise ReslrbError(f"{name} is no array of real numbers. Give one.")
    if not np.isfinite(array).all():
        raise ReslrbError(f"{name} holds NaN or infinity. Give finite numbers.")
    return array


def _named(given: Any, argument: str) -> list[tuple[str, object]]:
    if isinstance(given, Mapping) and {"vertices", "faces"} <= given.keys() <= set(_KEYS):
        return list(given.items())
    if isinstance(given, tuple | list) and len(given) == 2:
        return list(zip(_KEYS, given, strict=False))
    if hasattr(given, "to_mesh"):  # What trimesh loads from a file of several parts.
        given = given.to_mesh()
    if hasattr(given, "vertices"):
        return [("vertices", given.vertices), ("faces", getattr(given, "faces", ()))]
    raise ReslrbError(
        f"{argument} is no mesh. Give a file's name, a trimesh, the pair (vertices, faces), or a "
        f"dict of those two and any of {', '.join(_KEYS[2:])}."
    )
