"""How a piece lies on a workshop's table: square, on its back or on its foot."""

from dataclasses import replace
from itertools import product

import numpy as np

from .carving import Shape
from .mesh import Mesh, moved, normalized
from .relief import Relief

FLAT = 1e-4
"""How far a point may lie off a flat face, as a share of the piece's size."""

# Shares of the piece's plan.
_LEAST_BACK, _LEAST_FOOT = 0.5, 0.05
_LARGEST_FACES = 20


def pose_of(shape: Shape, own_axes: np.ndarray | None = None) -> np.ndarray:
    """Centres it on z = 0. `own_axes` are those that it was modelled along, as rows."""
    if isinstance(shape, Relief):
        return np.linalg.inv(shape.to_world)
    own_axes = np.eye(3) if own_axes is None else normalized(own_axes)
    grid_axes = shape.reliefs[0].to_world[:3, :3].T if shape.reliefs else own_axes
    up = _up(shape.blank.compacted(), grid_axes[2], own_axes[2])
    axes = own_axes if np.abs(own_axes @ up).max() > 1 - FLAT else grid_axes
    # What was up in an upright piece is at the top of its plan.
    top = axes[1] if abs(axes[2] @ up) > 0.7 else axes[2]
    right, pose = normalized(np.cross(top, up)), np.eye(4)
    pose[:3, :3] = right, np.cross(up, right), up
    plan, lowest = moved(shape.blank.vertices, pose), (shape.solid().vertices @ up).min()
    pose[:3, 3] = *-(plan.min(axis=0) + plan.max(axis=0))[:2] / 2, -lowest
    return pose


def placed(shape: Shape, pose: np.ndarray, scale: float = 1) -> Shape:
    """Moved rigidly, and then scaled about the origin."""

    def moved_relief(relief: Relief) -> Relief:
        to_world, (width, length) = pose @ relief.to_world, relief.size
        to_world[:3, 3] *= scale
        return Relief((width * scale, length * scale), relief.heights * scale, to_world)

    if isinstance(shape, Relief):
        return moved_relief(shape)
    blank = Mesh(moved(shape.blank.vertices, pose) * scale, shape.blank.faces)
    cuts = shape._cuts if scale == 1 else {}
    return replace(shape, blank=blank, reliefs=tuple(map(moved_relief, shape.reliefs)), _cuts=cuts)


def outermost_points(shape: Shape) -> np.ndarray:
    """Points that reach as far as its solid does, which may have millions."""
    if not isinstance(shape, Relief):
        return shape.solid().vertices
    x, y = np.array(shape.size) / 2
    return moved(
        np.array(list(product((-x, x), (-y, y), (0, shape.heights.max())))), shape.to_world
    )


def has_flat_back(lying: Shape) -> bool:
    """Whether its first shaped face looks up, from a blank that lies flat."""
    if isinstance(lying, Relief):
        return True
    looks_up = bool(lying.reliefs) and lying.reliefs[0].to_world[2, 2] > 1 - FLAT
    return looks_up and _footprint(lying.blank.compacted(), np.eye(3)[2]) > _LEAST_BACK


def planes_of(mesh: Mesh) -> np.ndarray:
    """A number for each face, which those in the same plane share."""
    normals, points = normalized(mesh.area_vectors()), mesh.vertices - mesh.vertices.mean(axis=0)
    offsets = np.sum(normals * points[mesh.faces[:, 0]], axis=1) / np.abs(points).max()
    # The shift keeps the commonest values off the borders between bins.
    bins = np.floor(np.column_stack([normals, offsets]) / FLAT + 0.37)
    return np.unique(bins, axis=0, return_inverse=True)[1].ravel()


def _up(blank: Mesh, shaped: np.ndarray, own: np.ndarray) -> np.ndarray:
    if _footprint(blank, shaped) > _LEAST_BACK:
        return shaped
    areas, planes = blank.area_vectors(), planes_of(blank)
    totals = np.column_stack([np.bincount(planes, each) for each in areas.T])
    largest = np.argsort(-np.linalg.norm(totals, axis=1))[:_LARGEST_FACES]
    ways = [own, *-normalized(totals[largest])]
    return next((way for way in ways if _footprint(blank, way) > _LEAST_FOOT), own)


def _footprint(blank: Mesh, up: np.ndarray) -> float:
    """The box around its lowest points, as a share of that around its plan."""
    heights = blank.vertices @ up
    plan = blank.vertices @ np.linalg.svd(up[None])[2][1:].T
    lowest = plan[heights < heights.min() + FLAT * np.ptp(plan, axis=0).max()]
    # Along their own axes, so that a slanting line has no area.
    axes = np.linalg.eigh((lowest - lowest[0]).T @ (lowest - lowest[0]))[1]
    foot, whole = (np.ptp(each @ axes, axis=0).prod() for each in (lowest, plan))
    return float(foot / max(whole, 1e-30))
