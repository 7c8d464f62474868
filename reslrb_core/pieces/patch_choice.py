"""Choosing the patches of a modelled piece that are displaced, from where its light goes."""

from __future__ import annotations

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.carving import Carving
from ..geometry.mesh import Mesh, moved, normalized
from ..geometry.relief import Relief
from ..geometry.topology import components, doubled_edges
from ..job.description import FreeShape
from ..job.materials import Metal
from ..scene.boxes import Box
from ..scene.meshes import bare_scene
from ..scene.opaque import vector
from ..storage.layouts import Layout
from .contribution import Contribution
from .model import Model
from .recognition import as_patch, nothing_to_shape, relief_over, slivers_of

_STEEPEST = np.cos(np.radians(70))
_LEVEL = np.cos(np.radians(0.1))
# Of the light. A flat face that sends more is shaped alone, so that its bevels stay as they are.
_FLAT_SHARE = 0.4
# Light leaves by the better side to shape, unless it lands almost at once.
_LEAST_EXIT_SHARE = 0.15
_GRID_OVERHANG, _WITHIN = 0.02, 0.99


def patches_of(free: FreeShape, model: Model, found: Contribution, headroom: float) -> Carving:
    """Flat reliefs over the patches. Each one's back lies `headroom` behind the whole mesh."""
    entries, exits = found.entries * model.may_move, found.exits * model.may_move
    if free.side == "entry" or isinstance(model.material, Metal):
        sides = [entries]
    elif free.side == "both":
        sides = [exits, entries]
    else:
        sides = [exits if exits.sum() > _LEAST_EXIT_SHARE * entries.sum() else entries]
    patches = np.full(len(model.mesh.faces), -1)
    reliefs: list[Relief] = []
    for weights in sides:
        chosen, axis = _patch(model.mesh, model.may_move & (patches < 0), weights)
        if not chosen.any():
            raise nothing_to_shape(free)
        _check_is_manifold(model, chosen)
        patches[chosen] = len(reliefs)
        reliefs.append(_grid_over(model.mesh, chosen, axis, headroom))
    return Carving(model.mesh, patches, tuple(reliefs))


def patches_in(layout: Layout, free: FreeShape, model: Model) -> Carving:
    """Under the reliefs of another frame. On a mesh that deforms they are looked for again."""
    mesh, blank = model.mesh, layout.blank
    earlier = blank.patches if isinstance(blank, Carving) else np.empty(0)
    is_same_mesh = len(earlier) == len(mesh.faces)
    if is_same_mesh and not layout.deforms:
        return Carving(mesh, earlier, blank.reliefs)
    areas, patches = mesh.area_vectors(), np.full(len(mesh.faces), -1)
    for index, relief in enumerate(blank.reliefs):
        axis, local = relief.to_world[:3, 2], moved(mesh.vertices, np.linalg.inv(relief.to_world))
        is_under = (np.abs(local[:, :2]) < _WITHIN * np.array(relief.size) / 2).all(axis=1)
        allowed = model.may_move & (patches < 0) & (is_under & (local[:, 2] > 0))[mesh.faces].all(1)
        weights = np.abs(areas @ axis) * (earlier == index if is_same_mesh else 1)
        chosen = _facing(mesh, allowed & (normalized(areas) @ axis > _STEEPEST), weights, axis)
        if not chosen.any():
            raise nothing_to_shape(free)
        _check_is_manifold(model, chosen)
        patches[chosen] = index
    return Carving(mesh, patches, blank.reliefs)


def _patch(mesh: Mesh, allowed: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The connected faces that hold most weight and look one way, and that way."""
    areas, weights = mesh.area_vectors(), weights * allowed
    normals = normalized(areas)
    axis, least = normalized(weights @ normals), _STEEPEST
    if not weights.any():
        return np.zeros_like(allowed), axis
    for normal in normals[np.argsort(-weights)[:8]]:
        if weights[normals @ normal > _LEVEL].sum() > _FLAT_SHARE * weights.sum():
            axis, least = normal, _LEVEL
    return _facing(mesh, allowed & (normals @ axis > least), weights, axis), axis


def _facing(mesh: Mesh, allowed: np.ndarray, weights: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """The heaviest part of the `allowed` faces that is one height field along the `axis`."""
    chosen = _heaviest(mesh, allowed & ~slivers_of(mesh), weights)
    if chosen.any():
        chosen[chosen] = _are_uncovered(mesh, mesh.faces[chosen], axis)
    return _heaviest(mesh, as_patch(mesh, chosen), weights)


def _heaviest(mesh: Mesh, chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if chosen.any():
        islands = components(mesh.faces[chosen])
        chosen[chosen] = islands == np.argmax(np.bincount(islands, weights[chosen] + 1e-30))
    return chosen


def _are_uncovered(mesh: Mesh, faces: np.ndarray, axis: np.ndarray) -> np.ndarray:
    centred = mesh.vertices - mesh.vertices.mean(axis=0)
    scene = bare_scene(Mesh(centred, faces))
    near_corners = 0.9 * centred[faces] + 0.1 * centred[faces].mean(axis=1, keepdims=True)
    origins = near_corners.reshape(-1, 3) + axis * 1e-4 * np.abs(centred).max()
    is_covered = scene.ray_test(mi.Ray3f(mi.Point3f(origins.T), vector(axis))).numpy()
    return np.asarray(~is_covered.reshape(-1, 3).any(axis=1))


def _check_is_manifold(model: Model, chosen: np.ndarray) -> None:
    faces = model.mesh.faces
    faults = doubled_edges(faces[model.is_optic])
    in_the_way = faults[np.isin(faults, faces[chosen]).all(axis=1)]
    if len(in_the_way):
        x, y, z = model.mesh.vertices[in_the_way[0]].mean(axis=0)
        raise ReslrbError(
            f'"{model.name}" has {len(faults)} faulty edges. One is where it is to be shaped, at '
            f"{x:.1f} mm, {y:.1f} mm, {z:.1f} mm. Delete the faces that lie inside it, and "
            "recalculate its normals."
        )


def _grid_over(mesh: Mesh, chosen: np.ndarray, axis: np.ndarray, headroom: float) -> Relief:
    """The smallest grid that covers the patch, among those turned by whole degrees."""
    points = Mesh(mesh.vertices, mesh.faces[chosen]).compacted().vertices
    x = normalized(np.cross(axis, np.eye(3)[np.argmin(np.abs(axis))]))
    rights = (x * np.cos(a) + np.cross(axis, x) * np.sin(a) for a in np.radians(np.arange(90)))
    boxes = (Box.around(points, np.array([each, np.cross(axis, each), axis])) for each in rights)
    box = min(boxes, key=lambda each: each.sides()[:2].prod())
    return relief_over(mesh, box, _GRID_OVERHANG, headroom)
