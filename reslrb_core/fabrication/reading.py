"""STL and OBJ files, ours or another tool's."""

import re
from itertools import pairwise

import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import Mesh
from ..geometry.topology import open_edges
from .stl import FACET, HEADER_BYTES


def read_solid(content: bytes, name: str) -> Mesh:
    """Welded, with its faces turned outwards. It goes by the content, not by the name."""
    try:
        mesh = _binary_stl(content) or _text_stl(content) or _obj(content)
        if not np.isfinite(mesh.vertices[mesh.faces]).all():
            raise ValueError
    except (ValueError, IndexError, OverflowError):
        raise ReslrbError(f'"{name}" is damaged. Export it again, as STL or OBJ.') from None
    mesh, _ = mesh.welded()
    if not mesh.faces.size:
        raise ReslrbError(f'"{name}" holds no faces, or is cut short. Export it as STL or OBJ.')
    if gaps := len(open_edges(mesh.faces)):
        raise ReslrbError(
            f'"{name}" is open along {gaps} edges. Fill its holes, and recalculate its normals.'
        )
    return mesh.outward()


def _binary_stl(content: bytes) -> Mesh | None:
    count = int.from_bytes(content[HEADER_BYTES : HEADER_BYTES + 4], "little")
    if not 0 <= len(content) - (HEADER_BYTES + 4 + count * FACET.itemsize) < FACET.itemsize:
        return None
    return _of_corners(np.frombuffer(content, FACET, count, HEADER_BYTES + 4)["corners"])


def _text_stl(content: bytes) -> Mesh | None:
    corners = re.findall(rb"(?im)^\s*vertex\s+(\S+)\s+(\S+)\s+(\S+)", content)
    return _of_corners(np.array(corners).astype(np.float32)) if corners else None


def _of_corners(corners: np.ndarray) -> Mesh:
    vertices = corners.reshape(-1, 3)
    return Mesh(vertices, np.arange(len(vertices), dtype=np.int32).reshape(-1, 3))


def _obj(content: bytes) -> Mesh:
    vertices: list[list[float]] = []
    faces = []
    for line in content.removeprefix(b"\xef\xbb\xbf").splitlines():
        kind, *words = line.partition(b"#")[0].split() or [b""]
        if kind == b"v":
            vertices.append([float(words[axis]) for axis in range(3)])
        elif kind == b"f":
            numbers = (int(word.partition(b"/")[0]) for word in words)
            first, *rest = (n - 1 if n > 0 else n + len(vertices) for n in numbers)
            faces += [(first, *pair) for pair in pairwise(rest)]
    return Mesh(np.array(vertices).reshape(-1, 3), np.array(faces, np.int32).reshape(-1, 3))
