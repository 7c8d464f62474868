"""Recognising the unshaped piece, and which part of it is to be shaped."""

from __future__ import annotations

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.carving import Carving, Shape
from ..geometry.mesh import Mesh, normalized
from ..geometry.relief import Relief
from ..geometry.topology import components, open_edges
from ..job.description import FreeShape
from ..storage.meshes import InstancedMesh
from .boxes import Box
from .build import scene_of, to_shape
from .landings import upright_axes
from .opaque import vector

_TOLERANCE = 0.005
# Glass lets no light out beyond about 45 degrees, but a vertex group may ask for more.
_STEEPEST, _STEEPEST_IN_GROUP = np.cos(np.radians([50, 75]))
_GRID_OVERHANG = 1.02
_LEAST_ISLAND = 0.01
_FLAT_SHARE = 0.2


def blank_of(
    free: FreeShape, mesh: Mesh, may_move: np.ndarray, onward: np.ndarray, is_mirror: bool
) -> Shape:
    """`onward` is the way that light travels, and `may_move` says it of each vertex."""
    ways = {"auto": [onward], "entry": [-onward], "both": [onward, -onward]}[free.side]
    if is_mirror:
        ways = [-onward]
    box = Box.fitted_to(mesh)
    if len(ways) == 1 and may_move.all() and _fills(mesh, box.sides()):
        return as_slab(box, ways[0])

    mesh, may_move = _closed(free.object, mesh, may_move, is_mirror)
    allowed = may_move[mesh.faces].all(axis=1)
    steepest = _STEEPEST_IN_GROUP if free.group else _STEEPEST
    patches = np.full(len(mesh.faces), -1)
    reliefs: list[Relief] = []
    for way in ways:
        chosen, axis = _patch(mesh, allowed & (patches < 0), way, steepest)
        if not chosen.any() and free.side == "auto" and not is_mirror:
            chosen, axis = _patch(mesh, allowed, -way, steepest)
        if not chosen.any():
            raise _nothing_to_shape(free)
        patches[chosen] = len(reliefs)
        reliefs.append(_grid_over(mesh, chosen, axis))
    return Carving(mesh, patches, tuple(reliefs))


def as_slab(box: Box, towards: np.ndarray) -> Relief:
    """The box as a flat relief, whose face is the one that looks largest from `towards`."""
    axes, sides = box.axes, box.sides()
    facing = axes @ towards
    z = int(np.argmax(np.abs(facing) / sides))
    x = max(sorted({0, 1, 2} - {z}), key=lambda axis: abs(axes[axis, 0]))
    normal = axes[z] * (-1 if facing[z] < 0 else 1)
    right = axes[x] * (-1 if axes[x, 0] < 0 else 1)
    return _flat(Box.around(box.corners(), np.array([right, np.cross(normal, right), normal])))


def facing_box(mesh: Mesh, towards: np.ndarray) -> Box:
    """Around the mesh, with its third axis square to the side that shows from `towards`."""
    x, y, axis = _axes(mesh, _axis(mesh.area_vectors(), towards))
    up = max((x, y, -x, -y), key=upright_axes(axis, np.eye(4))[1].dot)
    return Box.around(mesh.compacted().vertices, np.array([np.cross(up, axis), up, axis]))


def _flat(box: Box) -> Relief:
    (width, length, thickness), to_world = box.sides().tolist(), np.eye(4)
    to_world[:3, :3], to_world[:3, 3] = box.axes.T, box.centre() - box.axes[2] * thickness / 2
    return Relief((width, length), np.full((2, 2), thickness), to_world)


def _fills(mesh: Mesh, sides: np.ndarray) -> bool:
    """Whether the mesh has the area and the volume of its bounding box."""
    measured = [np.linalg.norm(mesh.area_vectors(), axis=1).sum(), np.abs(mesh.volumes()).sum()]
    expected = [2 * sides @ np.roll(sides, 1), sides.prod()]
    return sides.min() > 1e-6 * sides.max() and np.allclose(measured, expected, _TOLERANCE, 0)


def _closed(
    name: str, mesh: Mesh, may_move: np.ndarray, is_mirror: bool
) -> tuple[Mesh, np.ndarray]:
    """Welded, with its faces turned outwards. A mirror that is only a sheet gets a back."""
    mesh, kept = mesh.welded()
    faces = mesh.faces
    is_open = not faces.size or open_edges(faces).size > 0
    if is_open and not (is_mirror and faces.size):
        raise ReslrbError(
            f'"{name}" is not a closed solid, as glass must be. '
            "Fill its holes, and recalculate its normals."
        )
    backed = Mesh(mesh.vertices, np.concatenate([faces, faces[:, ::-1]]))
    return backed if is_open else mesh.outward(), may_move[kept]


def _patch(
    mesh: Mesh, allowed: np.ndarray, towards: np.ndarray, steepest: float
) -> tuple[np.ndarray, np.ndarray]:
    """The faces that are open to one side and not too steep, and the axis of that side."""
    areas = mesh.area_vectors()
    axis, sizes = _axis(areas[allowed], towards), np.linalg.norm(areas, axis=1)
    is_sliver = sizes < 1e-9 * sizes.sum()
    chosen = allowed & ~is_sliver & (areas @ axis > steepest * sizes)
    if chosen.any():
        chosen[chosen] = _are_uncovered(mesh, mesh.faces[chosen], axis)
    chosen |= is_sliver & np.isin(mesh.faces, mesh.faces[chosen]).all(axis=1)
    # An outline must not touch itself.
    while chosen.any() and (uses := np.bincount(open_edges(mesh.faces[chosen])[:, 0])).max() > 1:
        chosen &= ~np.isin(mesh.faces, np.flatnonzero(uses > 1)).any(axis=1)
    if chosen.any():
        islands = components(mesh.faces[chosen])
        shares = np.bincount(islands, sizes[chosen]) / sizes[chosen].sum()
        chosen[chosen] = shares[islands] > _LEAST_ISLAND
    return chosen, axis


def _axis(areas: np.ndarray, towards: np.ndarray) -> np.ndarray:
    """Square to a large flat face if there is one, so that upright walls stay upright."""
    seen = areas @ towards
    if not seen.any():
        return normalized(towards) if towards.any() else np.eye(3)[2]
    turned = areas * np.sign(seen)[:, None]
    # The offset keeps the commonest normals off the borders between bins.
    bins = np.floor(normalized(turned) * 200 + 0.37)
    kinds = np.unique(bins @ (1, 1e3, 1e6), return_inverse=True)[1]
    weights = np.bincount(kinds, np.abs(seen))
    is_flat = weights.max() > _FLAT_SHARE * weights.sum()
    return normalized(turned[kinds == np.argmax(weights) if is_flat else ...].sum(axis=0))


def _axes(mesh: Mesh, axis: np.ndarray) -> np.ndarray:
    """The first runs along the longest edge of the outline that shows from `axis`."""
    areas = mesh.area_vectors()
    front = mesh.faces[areas @ axis > 0.01 * np.linalg.norm(areas, axis=1)]
    start, end = mesh.vertices[open_edges(front if front.size else mesh.faces).T]
    across = np.cross(end - start, axis)
    if not across.any():
        across = np.cross(np.eye(3), axis)
    right = normalized(across[np.argmax(np.linalg.norm(across, axis=1))])
    return np.array([right, np.cross(axis, right), axis])


def _are_uncovered(mesh: Mesh, faces: np.ndarray, axis: np.ndarray) -> np.ndarray:
    centred = mesh.vertices - mesh.vertices.mean(axis=0)
    scene = scene_of([to_shape(InstancedMesh(centred, mesh.faces))])
    near_corners = 0.9 * centred[faces] + 0.1 * centred[faces].mean(axis=1, keepdims=True)
    origins = near_corners.reshape(-1, 3) + axis * 1e-4 * np.abs(centred).max()
    is_covered = scene.ray_test(mi.Ray3f(mi.Point3f(origins.T), vector(axis))).numpy()
    return np.asarray(~is_covered.reshape(-1, 3).any(axis=1))


def _grid_over(mesh: Mesh, chosen: np.ndarray, axis: np.ndarray) -> Relief:
    patch = Mesh(mesh.vertices, mesh.faces[chosen])
    box = Box.around(patch.compacted().vertices, _axes(patch, axis))
    margin = np.array([1, 1, 0]) * (_GRID_OVERHANG - 1) / 2 * box.sides().max()
    low = np.append(box.low[:2], (mesh.vertices @ axis).min())
    return _flat(Box(box.axes, low - margin, box.high + margin))


def _nothing_to_shape(free: FreeShape) -> ReslrbError:
    if free.group:
        return ReslrbError(
            f'The vertex group "{free.group.name}" of "{free.object}" holds no face that is '
            "turned along the light. Assign whole faces to it."
        )
    return ReslrbError(f'"{free.object}" has no face that is turned along the light. Turn it.')
