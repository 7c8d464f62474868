"""Recognising a slab, and which of its faces is to be shaped."""

from __future__ import annotations

import numpy as np

from ..errors import ReslrbError
from ..geometry.carving import Carving, Shape
from ..geometry.mesh import Mesh, normalized
from ..geometry.relief import Relief
from ..geometry.topology import components, open_edges
from ..job.description import FreeShape
from ..job.materials import Metal
from ..scene.boxes import Box
from ..scene.landings import upright_axes
from .model import Model

_TOLERANCE = 0.005
_ROUNDING = 1e-3
_LEAST_ISLAND = 0.01
_FLAT_SHARE = 0.2
_THROUGH_FACES = 0.5


def slab_of(free: FreeShape, model: Model, onward: np.ndarray) -> Shape | None:
    """If it is a box, or flat with upright sides. `onward` is the way that light travels."""
    mesh, is_mirror = model.mesh, isinstance(model.material, Metal)
    ways = {"auto": [onward], "entry": [-onward], "both": [onward, -onward]}[free.side]
    if is_mirror:
        ways = [-onward]
    if not model.is_optic.all():
        return None
    box = Box.fitted_to(mesh)
    is_box = _fills(mesh, box.sides())
    if is_box and len(ways) == 1 and model.may_move.all():
        return as_slab(box, ways[0])

    allowed, is_open = model.may_move, open_edges(mesh.faces).size > 0
    if is_open and is_mirror:
        # A mirror that is only a sheet gets a back.
        mesh = Mesh(mesh.vertices, np.concatenate([mesh.faces, mesh.faces[:, ::-1]]))
        allowed = np.tile(allowed, 2)
    if (is_open and not is_mirror) or not (is_box or _is_prism(mesh, onward)):
        return None
    patches = np.full(len(mesh.faces), -1)
    reliefs: list[Relief] = []
    for way in ways:
        chosen, axis = _patch(mesh, allowed & (patches < 0), way)
        if not chosen.any() and free.side == "auto" and not is_mirror:
            chosen, axis = _patch(mesh, allowed, -way)
        if not chosen.any():
            raise nothing_to_shape(free)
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
    return flat_relief(
        Box.around(box.corners(), np.array([right, np.cross(normal, right), normal]))
    )


def facing_box(mesh: Mesh, towards: np.ndarray) -> Box:
    """Around the mesh, with its third axis square to the side that shows from `towards`."""
    x, y, axis = _axes(mesh, _axis(mesh.area_vectors(), towards))
    up = max((x, y, -x, -y), key=upright_axes(axis)[1].dot)
    return Box.around(mesh.compacted().vertices, np.array([np.cross(up, axis), up, axis]))


def flat_relief(box: Box) -> Relief:
    (width, length, thickness), to_world = box.sides().tolist(), np.eye(4)
    to_world[:3, :3], to_world[:3, 3] = box.axes.T, box.centre() - box.axes[2] * thickness / 2
    return Relief((width, length), np.full((2, 2), thickness), to_world)


def _fills(mesh: Mesh, sides: np.ndarray) -> bool:
    """Whether the mesh has the area and the volume of its bounding box."""
    measured = [np.linalg.norm(mesh.area_vectors(), axis=1).sum(), np.abs(mesh.volumes()).sum()]
    expected = [2 * sides @ np.roll(sides, 1), sides.prod()]
    return sides.min() > 1e-6 * sides.max() and np.allclose(measured, expected, _TOLERANCE, 0)


def _is_prism(mesh: Mesh, onward: np.ndarray) -> bool:
    """Whether it has two flat faces and upright sides."""
    areas = mesh.area_vectors()
    axis, sizes = _axis(areas, onward), np.linalg.norm(areas, axis=1)
    heights, across = mesh.vertices @ axis, np.abs(areas @ axis)
    slant = np.minimum(across, np.linalg.norm(np.cross(areas, axis), axis=1))
    level = heights[mesh.faces[across > sizes / 2]]
    width = np.sqrt(across.sum() / 2)
    step = np.minimum(level - heights.min(), heights.max() - level).max(initial=0)
    is_upright = slant.sum() < _ROUNDING * sizes.sum() and step < _ROUNDING * width
    # Light that falls across a rod meets its side, and not its flat ends.
    through_faces = np.abs(areas[across > sizes / 2] @ onward).sum()
    return bool(is_upright and through_faces > _THROUGH_FACES * np.abs(areas @ onward).sum())


def _patch(mesh: Mesh, allowed: np.ndarray, towards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The faces that look to one side, and the axis of that side."""
    areas = mesh.area_vectors()
    axis, sizes = _axis(areas[allowed], towards), np.linalg.norm(areas, axis=1)
    chosen = as_patch(mesh, allowed & ~slivers_of(mesh) & (areas @ axis > sizes / 2))
    if chosen.any():
        islands = components(mesh.faces[chosen])
        shares = np.bincount(islands, sizes[chosen]) / sizes[chosen].sum()
        chosen[chosen] = shares[islands] > _LEAST_ISLAND
    return chosen, axis


def slivers_of(mesh: Mesh) -> np.ndarray:
    """The faces that are too thin to have a normal."""
    sizes = np.linalg.norm(mesh.area_vectors(), axis=1)
    return np.asarray(sizes < 1e-9 * sizes.sum())


def as_patch(mesh: Mesh, chosen: np.ndarray) -> np.ndarray:
    """The `chosen` faces with the slivers among them, less those where the outline meets itself."""
    chosen = chosen | slivers_of(mesh) & np.isin(mesh.faces, mesh.faces[chosen]).all(axis=1)
    while chosen.any():
        uses = np.bincount(open_edges(mesh.faces[chosen])[:, 0])
        if uses.max(initial=0) <= 1:
            break
        chosen = chosen & ~np.isin(mesh.faces, np.flatnonzero(uses > 1)).any(axis=1)
    return chosen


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


def _grid_over(mesh: Mesh, chosen: np.ndarray, axis: np.ndarray) -> Relief:
    patch = Mesh(mesh.vertices, mesh.faces[chosen])
    return relief_over(mesh, Box.around(patch.compacted().vertices, _axes(patch, axis)), 0.01)


def relief_over(mesh: Mesh, box: Box, overhang: float, headroom: float = 0) -> Relief:
    """A flat one that reaches past a patch's `box`, with its back `headroom` behind the mesh."""
    margin = np.array([1, 1, 0]) * overhang * box.sides()[:2].max()
    low = np.append(box.low[:2], (mesh.vertices @ box.axes[2]).min() - headroom)
    return flat_relief(Box(box.axes, low - margin, box.high + margin))


def nothing_to_shape(free: FreeShape) -> ReslrbError:
    if free.group:
        return ReslrbError(
            f'The vertex group "{free.group.name}" of "{free.object}" holds no face that is '
            "turned along the light. Assign whole faces to it."
        )
    return ReslrbError(f'"{free.object}" has no face that is turned along the light. Turn it.')
