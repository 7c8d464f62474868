"""Mesh files, ours or another tool's."""

import io
import logging
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import Mesh
from ..geometry.topology import components, open_edges
from ..image.raster import Unreadable
from ..storage import files
from ..storage.sizes import MOST_MESH_BYTES
from .faces import triangles_of

_KINDS = ("stl", "obj", "ply", "3mf", "glb", "off")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_REMEDY = "Export it again, as STL, OBJ, PLY, 3MF or GLB."
_MILLIMETRES = {
    "micron": 0.001,
    "millimeter": 1,
    "centimeter": 10,
    "meter": 1000,
    "inch": 25.4,
    "foot": 304.8,
}


def read_mesh(path: Path) -> tuple[Mesh, float | None]:
    """Welded, with its faces turned one way. Also returns the millimetres in the file's unit."""
    content = files.read(path, MOST_MESH_BYTES)
    kind = _kind_of(content, path)
    try:
        if kind == "3mf":
            _check_unpacked_size(content, path)
        polygonal = {"obj": _obj, "off": _off, "ply": _ply}.get(kind)
        mesh, unit = (polygonal(content), None) if polygonal else _by_trimesh(content, kind)
        if not np.isfinite(mesh.vertices[mesh.faces]).all():
            raise ValueError
    except ReslrbError:
        raise
    except Unreadable as error:
        raise ReslrbError(f'"{path}" {error}.') from None
    except Exception:  # Parsers raise nearly every type for a damaged file.
        raise ReslrbError(f'"{path}" is damaged, or no mesh. {_REMEDY}') from None
    if not (mesh := repaired(mesh)).faces.size:
        raise ReslrbError(f'"{path}" holds no faces, or is cut short. {_REMEDY}')
    return mesh, unit


def repaired(mesh: Mesh) -> Mesh:
    """Welded, without unused vertices, and with its faces turned one way. It may have none."""
    if mesh.faces.size:
        mesh = mesh.welded()[0].compacted()
    return _wound_one_way(mesh) if mesh.faces.size else mesh


def _by_trimesh(content: bytes, kind: str) -> tuple[Mesh, float | None]:
    """From memory, where it can reach for no other file."""
    import trimesh

    logging.getLogger("trimesh").disabled = True
    if kind == "stl":
        # It takes neither padding after a binary file, nor any but UTF-8 in a text's name.
        size = _binary_stl_size(content)
        content = content[:size] if size else content.decode("ascii", "ignore").lower().encode()
    with warnings.catch_warnings(action="ignore"):
        scene = trimesh.load_scene(io.BytesIO(content), kind, process=False, skip_materials=True)
        found = scene.to_mesh()
    mesh = Mesh(np.array(found.vertices), np.array(found.faces, np.int32).reshape(-1, 3))
    return mesh, _MILLIMETRES.get(str(scene.units).removesuffix("s"))


def _obj(content: bytes) -> Mesh:
    """trimesh counts a negative index from the file's last vertex, and not from the latest one."""
    vertices: list[list[float]] = []
    faces = []
    for line in re.sub(rb"\\\r?\n", b" ", content.removeprefix(_BYTE_ORDER_MARK)).splitlines():
        kind, *words = line.partition(b"#")[0].split() or [b""]
        if kind == b"v":
            vertices.append([float(words[axis]) for axis in range(3)])
        elif kind == b"f":
            numbers = (int(word.partition(b"/")[0]) for word in words)
            faces.append([n - 1 if n > 0 else n + len(vertices) for n in numbers])
    return _of_polygons(vertices, faces)


def _off(content: bytes) -> Mesh:
    """trimesh would fill in a concave face."""
    body = re.sub(rb"#.*", b"", content).partition(b"OFF")[2]
    counts, *rows = filter(None, map(bytes.split, body.splitlines()))
    vertices, faces = rows[: int(counts[0])], rows[int(counts[0]) :]
    corners = [
        [int(faces[n][1 + c]) for c in range(int(faces[n][0]))] for n in range(int(counts[1]))
    ]
    return _of_polygons([[float(row[axis]) for axis in range(3)] for row in vertices], corners)


def _ply(content: bytes) -> Mesh:
    """With the faces as the file has them, since trimesh would fill in a concave one."""
    from trimesh.exchange.ply import load_ply

    logging.getLogger("trimesh").disabled = True
    with warnings.catch_warnings(action="ignore"):
        found = load_ply(io.BytesIO(content), fix_texture=False, skip_materials=True)
    if "faces" not in found:
        return _of_polygons([], [])
    element = found["metadata"]["_ply_raw"]["face"]
    faces = element["data"][next(key for key in element["properties"] if "vertex_ind" in key)]
    return _of_polygons(found["vertices"], faces["f1"] if faces.dtype.names else faces)


def _of_polygons(vertices: Any, faces: Any) -> Mesh:
    points = np.array(vertices, float).reshape(-1, 3)
    with np.errstate(all="ignore"):  # Numbers that are not finite are refused later.
        return Mesh(points, triangles_of(points, faces))


def _binary_stl_size(content: bytes) -> int:
    """Zero if it is no binary STL."""
    size = 84 + 50 * int.from_bytes(content[80:84], "little")
    return size if 0 <= len(content) - size < 50 else 0


def _kind_of(content: bytes, path: Path) -> str:
    """By its content where that tells, and else by its name."""
    starts = {b"PK": "3mf", b"glTF": "glb", b"ply": "ply", b"solid": "stl"}
    if _binary_stl_size(content):
        return "stl"
    named = path.suffix[1:].lower()
    by_content = (kind for start, kind in starts.items() if content.startswith(start))
    return next(by_content, named if named in _KINDS else "obj")


def _check_unpacked_size(content: bytes, path: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(each.file_size for each in archive.infolist()) > MOST_MESH_BYTES:
            limit = f"{MOST_MESH_BYTES / 1e6:,.0f} MB"
            raise ReslrbError(f'"{path}" unpacks to more than {limit}. Make it smaller.')


def _wound_one_way(mesh: Mesh) -> Mesh:
    """Each part that hangs together by its edges is turned away from the middle of the whole."""
    import trimesh

    if not open_edges(mesh.faces).size:
        return mesh.outward()
    wound = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    trimesh.repair.fix_winding(wound)
    mesh = Mesh(mesh.vertices, np.array(wound.faces, np.int32))
    parts = components(np.array(wound.faces_unique_edges))
    is_inward = np.bincount(parts, mesh.volumes())[parts] < 0
    return Mesh(mesh.vertices, np.where(is_inward[:, None], mesh.faces[:, ::-1], mesh.faces))
