"""Mesh files, ours or another tool's."""

import io
import logging
import warnings
import zipfile
from pathlib import Path

import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import Mesh
from ..geometry.topology import components, open_edges
from ..storage import files
from ..storage.sizes import MOST_MESH_BYTES

_KINDS = ("stl", "obj", "ply", "3mf", "glb", "off")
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
    import trimesh

    content = files.read(path, MOST_MESH_BYTES)
    kind = _kind_of(content, path)
    logging.getLogger("trimesh").disabled = True
    try:
        if kind == "3mf":
            _check_unpacked_size(content, path)
        with warnings.catch_warnings(action="ignore"):
            # From memory, where it can reach for no other file.
            stream = io.BytesIO(content.removeprefix(b"\xef\xbb\xbf") if kind == "obj" else content)
            scene = trimesh.load_scene(stream, kind, process=False, skip_materials=True)
            found = scene.to_mesh()
        mesh = Mesh(np.array(found.vertices), np.array(found.faces, np.int32).reshape(-1, 3))
        if not np.isfinite(mesh.vertices[mesh.faces]).all():
            raise ValueError
    except ReslrbError:
        raise
    except Exception:  # Parsers raise nearly every type for a damaged file.
        raise ReslrbError(f'"{path}" is damaged, or no mesh. {_REMEDY}') from None
    if mesh.faces.size:
        mesh = mesh.welded()[0].compacted()
    if not mesh.faces.size:
        raise ReslrbError(f'"{path}" holds no faces, or is cut short. {_REMEDY}')
    return _wound_one_way(mesh), _MILLIMETRES.get(str(scene.units).removesuffix("s"))


def _kind_of(content: bytes, path: Path) -> str:
    """By its content where that tells, and else by its name."""
    starts = {b"PK": "3mf", b"glTF": "glb", b"ply": "ply", b"solid": "stl"}
    if len(content) == 84 + 50 * int.from_bytes(content[80:84], "little"):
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
    repaired = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    trimesh.repair.fix_winding(repaired)
    mesh = Mesh(mesh.vertices, np.array(repaired.faces, np.int32))
    parts = components(np.array(repaired.faces_unique_edges))
    is_inward = np.bincount(parts, mesh.volumes())[parts] < 0
    return Mesh(mesh.vertices, np.where(is_inward[:, None], mesh.faces[:, ::-1], mesh.faces))
