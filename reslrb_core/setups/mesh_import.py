"""A mesh from anywhere, put where a setup's slab would be."""

import math
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import Mesh, normalized
from ..geometry.numbers import plain, sides
from ..geometry.topology import components, open_edges, quads
from ..io.given_meshes import MeshSource, mesh_from
from ..io.lengths import UNITS, Size
from ..io.mesh_files import read_mesh, repaired
from .framing import fitted

# For each way that the shaped face may look, the file's axes that become x and y.
FACES = {
    "+z": ((1, 0, 0), (0, 1, 0)),
    "+y": ((1, 0, 0), (0, 0, -1)),
    "+x": ((0, 1, 0), (0, 0, 1)),
    "-z": ((1, 0, 0), (0, -1, 0)),
    "-y": ((1, 0, 0), (0, 0, 1)),
    "-x": ((0, -1, 0), (0, 0, 1)),
}

_LEAST_MM, _DOUBTFUL_MM, _GREATEST_MM = 5, 20, 10_000
_UPWARD = 0.2
_FLAT = 2  # how many times as wide as it is thick a piece must be, to count as flat
_LEVEL_SLOPE, _MOSTLY = 0.01, 0.75
_FLAT_SLOPE = 1e-5
_NO_GAP = 1e-5  # of the mesh's area


@dataclass(frozen=True)
class Placed:
    name: str
    """Of its object in a job."""
    solid: Mesh
    """Centred in x and y, and lying on z = 0."""
    thickness: float
    """To the lowest point of its upper face."""
    reading: str
    """The size and the pose that were understood."""
    warnings: tuple[str, ...]
    is_sheet: bool
    """Whether it was a face without a body, and has been given a back."""

    @property
    def size(self) -> tuple[float, float]:
        width, height, _ = np.ptp(self.solid.vertices, axis=0).tolist()
        return width, height

    @property
    def height(self) -> float:
        return float(self.solid.vertices[:, 2].max())

    def is_plate(self) -> bool:
        """Whether it is mostly level, and so sends its light where a slab would."""
        areas = self.solid.area_vectors()
        seen = np.abs(areas[:, 2])
        is_level = np.linalg.norm(areas[:, :2], axis=1) < _LEVEL_SLOPE * seen
        return bool(seen[is_level].sum() > _MOSTLY * seen.sum())


def place(
    source: MeshSource,
    scale: float | None = None,
    units: str | None = None,
    face: str | None = None,
    turn: float = 0,
    back: float = 10,
    *,
    size: Size | None = None,
    is_blank: bool = False,
) -> Placed:
    """`scale` is the millimetres in the mesh's unit, unless it is scaled to fit a `size`.

    A mere sheet gets a `back` of so many. A blank is a piece that is yet to be shaped.
    """
    scale = _given_scale(scale, units)
    if scale and size:
        raise ReslrbError("--size scales the mesh, as do --units and --scale. Give only one.")
    if face is not None and face not in FACES:
        raise ReslrbError(f"The face is {face!r}. Use {', '.join(FACES)}.")
    if not math.isfinite(turn):
        raise ReslrbError(f"The turn is {turn}. Use a number of degrees.")
    if isinstance(source, str | PathLike):
        (mesh, own_unit), name = read_mesh(Path(source)), Path(source).name
        called = f'"{name}"'
    else:
        called = "`piece`" if is_blank else "`mesh`"
        mesh, own_unit, name = repaired(mesh_from(source, called).mesh()), None, "piece"
    warnings: list[str] = []
    width, gaps = float(np.ptp(mesh.vertices, axis=0).max()), _gaps(mesh)
    scale = 1 if size else scale or _likely_scale(called, width, own_unit, warnings)
    looks = face or (_way_of_blank(mesh) if is_blank else _way_of_face(mesh, is_sheet=gaps > 0))
    if looks != "+z" and not face:
        warnings.append(
            f"{called} is turned, since its shaped face looks to {looks}. If that is wrong, give "
            "--face. If the picture is not upright, give --turn."
        )
    pose, angle = np.eye(4), math.radians(turn)
    turning = [[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]
    pose[:3, :3] = np.vstack([turning @ np.array(FACES[looks]), np.cross(*FACES[looks])])
    mesh = mesh.transformed(pose)
    no_face = ReslrbError(f"{called} has no face that looks to {looks}. Name another with --face.")
    if not (np.abs(normalized(mesh.area_vectors())[:, 2]) > _UPWARD).any():
        raise no_face
    if size:
        across, along, _ = np.ptp(mesh.vertices, axis=0).tolist()
        scale = fitted(size, lambda: across / along)[0] / across
    mesh = Mesh(scale * mesh.vertices, mesh.faces)
    if gaps:
        mesh = _with_a_back(mesh, back, f"{called} is open along {gaps} edges")
        warnings.append(
            f"{called} is a face without a body, so it gets a back of {plain(back)} mm. "
            "--thickness changes that."
        )
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    solid = Mesh(mesh.vertices - np.append((low + high)[:2] / 2, low[2]), mesh.faces)
    upper = solid.faces[normalized(solid.area_vectors())[:, 2] > _UPWARD]
    if not upper.size:
        raise no_face
    reading = f"{called} is {sides(high - low)}, and its shaped face looks to {looks}."
    thickness = max(float(solid.vertices[upper, 2].min()), width * scale * 1e-3)
    name = "piece" if name in ("wall", "floor") else name
    return Placed(name, solid, thickness, reading, tuple(warnings), is_sheet=gaps > 0)


def _given_scale(scale: float | None, units: str | None) -> float | None:
    if scale is not None and units is not None:
        raise ReslrbError("--units and --scale both give the mesh's unit. Leave out one of them.")
    if units is not None and units not in UNITS:
        raise ReslrbError(f"The units are {units!r}. Use {', '.join(UNITS)}.")
    if scale is not None and not 1e-6 <= scale <= 1e6:
        raise ReslrbError(f"The scale is {scale:g}. Use the millimetres in one unit of the mesh.")
    return UNITS[units] if units else scale


def _likely_scale(called: str, width: float, own_unit: float | None, warnings: list[str]) -> float:
    """The file's own unit, or else millimetres."""
    remedy = "give --units, such as in, cm or m."
    if own_unit and _LEAST_MM <= width * own_unit <= _GREATEST_MM:
        return own_unit
    if not _LEAST_MM <= width <= _GREATEST_MM:
        raise ReslrbError(
            f"{called} is {plain(width)} wide, so its units are hardly millimetres. "
            f"To say what they are, {remedy}"
        )
    if own_unit or width < _DOUBTFUL_MM:
        own = f"would be {plain(width * own_unit)} mm wide by its own unit" if own_unit else ""
        warnings.append(
            f"{called} {own or 'names no unit'}, so it is read in millimetres, as "
            f"{plain(width)} mm wide. If that is wrong, {remedy}"
        )
    return 1


def _gaps(mesh: Mesh) -> int:
    """The number of open edges around holes. Those of a T-junction enclose no area."""
    edges = open_edges(mesh.faces)
    if not edges.size:
        return 0
    start, end = (mesh.vertices - mesh.vertices.mean(axis=0))[edges.T]
    rims = components(edges)
    areas = np.linalg.norm([np.bincount(rims, each) for each in np.cross(start, end).T], axis=0)
    return int(np.sum(areas[rims] > _NO_GAP * np.linalg.norm(mesh.area_vectors(), axis=1).sum()))


def _way_of_blank(mesh: Mesh) -> str:
    """Upwards, unless it is flat and stands on its edge. It has no relief to go by."""
    extents = np.ptp(mesh.vertices, axis=0)
    thinnest = int(np.argmin(extents))
    is_flat = np.sort(extents)[1] > _FLAT * extents[thinnest]
    return f"+{'xyz'[thinnest]}" if is_flat else "+z"


def _way_of_face(mesh: Mesh, is_sheet: bool) -> str:
    """The first that shows nearly as much shaped area as any, or else as much area."""
    areas = mesh.area_vectors()
    shown = np.array([np.cross(*axes) for axes in FACES.values()]) @ areas.T
    sizes = np.linalg.norm(areas, axis=1)
    is_facing = shown > 0.7 * sizes
    is_shaped = shown**2 < (1 - _FLAT_SLOPE**2) * sizes**2
    # A sheet's normals say little, since nothing in its file shows them to be wrong.
    whole = np.abs(shown).sum(axis=1) if is_sheet else (shown * is_facing).sum(axis=1)
    shaped = (shown * is_facing * is_shaped).sum(axis=1)
    scores = whole if is_sheet else shaped + 0.3 * whole
    return list(FACES)[int(np.argmax(scores > 0.7 * scores.max()))]


def _with_a_back(sheet: Mesh, thickness: float, problem: str) -> Mesh:
    rises = sheet.area_vectors()[:, 2]
    faces = sheet.faces if rises.sum() > 0 else sheet.faces[:, ::-1]
    if abs(rises.sum()) < 0.999 * np.abs(rises).sum():
        raise ReslrbError(f"{problem}. Fill its holes, or leave only its shaped face.")
    count, (start, end) = len(sheet.vertices), open_edges(faces).T
    back = sheet.vertices * (1, 1, 0) + (0, 0, sheet.vertices[:, 2].min() - thickness)
    walls = quads(start + count, end + count, end, start)
    return Mesh(
        np.vstack([sheet.vertices, back]), np.vstack([faces, faces[:, ::-1] + count, walls])
    )
