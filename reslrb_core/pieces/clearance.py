"""Where a displaced face may move, and how far: it must not meet itself or anything else."""

from __future__ import annotations

from dataclasses import dataclass

import mitsuba as mi
import numpy as np

from ..geometry.displacement import normals_of
from ..geometry.mesh import moved
from ..geometry.relief import Relief
from ..image.files import resized
from ..scene.opaque import number
from ..tracer import scene as tracer

# In widths of the face: the gap that counts as touching, the edge that stays as it is, and how
# far in the relief takes to rise. A steeper rise would throw the edge's light about at each step.
_TOUCHING, _EDGE, _RISE = 0.02, 0.006, 0.07
_MEMBRANE_CELLS, _RELAXATIONS = 96, 250
# Of a gap or a wall. The other side may move too.
_SHARE = 0.45


@dataclass(frozen=True)
class Clearance:
    """By grid point."""

    fade: np.ndarray
    """From 0 at the edge of the region that may move, to 1 within it."""
    loose_fade: np.ndarray
    """The same, but it vanishes only where the piece touches something."""
    lowest: np.ndarray
    highest: np.ndarray
    """Heights."""


def clearance_of(
    rest: Relief,
    facets: np.ndarray,
    is_inside: np.ndarray,
    scenes: tuple[tracer.Scene, tracer.Scene],
    most_relief: float,
    least_wall: float,
) -> Clearance:
    """`rest` leads to the coordinates of both `scenes`: the piece's own glass, and all else.

    `facets` has the heights of its mesh, and no point gets further from that than `most_relief`.
    """
    (own, others), points = scenes, rest.points()
    points[..., 2] = facets
    points, axis = moved(points[is_inside], rest.to_world), rest.to_world[:3, 2]
    origins, skin = mi.Point3f(points.T), 1e-3 * most_relief + 1e-5 * max(rest.size)

    def distances(scene: tracer.Scene, direction: np.ndarray) -> np.ndarray:
        way = mi.Vector3f(np.broadcast_to(direction, points.shape).T.astype(np.float32))
        ray = mi.Ray3f(origins + way * number(skin), way)
        found = np.full(facets.shape, np.inf)
        found[is_inside] = scene.intersect(ray, mi.Bool(True), mi.Bool(True)).t.numpy()
        return found

    # What touches the piece, such as a table or a cap, must go on fitting it.
    ways = np.concatenate([rest.to_world[:3, :3].T, -rest.to_world[:3, :3].T])
    gaps = np.array([distances(others, way) for way in ways])
    is_free = is_inside & (np.delete(gaps, 5, axis=0).min(axis=0) > _TOUCHING * min(rest.size))
    normals = normals_of(rest.heights, rest.cell())
    across = distances(own, -normals[is_inside] @ rest.to_world[:3, :3].T) / normals[..., 2]
    walls = np.minimum(distances(own, -axis), across)
    above = _SHARE * np.minimum(gaps[2], distances(own, axis))
    spare = np.maximum(walls - least_wall / normals[..., 2], 0)
    below = np.minimum(_SHARE * np.minimum(gaps[5], walls), spare)
    highest = np.minimum(facets + above, _offset(facets, normals, rest.cell(), most_relief))
    lowest = np.maximum(facets - below, _offset(facets, normals, rest.cell(), -most_relief))
    return Clearance(
        _fade_within(is_free),
        _fade_within(is_free | ~is_inside, border=1)
        if (is_inside & ~is_free).any()
        else np.ones(facets.shape),
        np.minimum(lowest, rest.heights),
        np.maximum(highest, rest.heights),
    )


def _offset(
    heights: np.ndarray, normals: np.ndarray, cell: np.ndarray, distance: float
) -> np.ndarray:
    """Heights that are no further than `distance` from a point of the surface."""
    steps = np.trunc(normals[..., :2] * distance / cell).astype(int)
    here = np.indices(heights.shape)
    rows, columns = (
        np.clip(here[n] - steps[..., 1 - n], 0, heights.shape[n] - 1) for n in range(2)
    )
    aside = ((columns - here[1]) * cell[0]) ** 2 + ((rows - here[0]) * cell[1]) ** 2
    rise = np.sign(distance) * np.sqrt(np.maximum(distance**2 - aside, 0))
    return np.asarray(heights[rows, columns] + rise)


def _fade_within(mask: np.ndarray, border: float = 0) -> np.ndarray:
    """`border` is its value beyond the grid."""
    return np.asarray(_faded(mask, _EDGE * np.sqrt(mask.size)) * _membrane(mask, border))


def _faded(mask: np.ndarray, radius: float) -> np.ndarray:
    """The mask, shrunk by `radius` cells and then blurred by as much."""
    along_y, along_x = (
        np.maximum(1 - (np.subtract.outer(*[np.arange(count)] * 2) / radius) ** 2, 0) ** 2
        for count in mask.shape
    )
    fade = along_y @ (along_y @ ~mask @ along_x == 0) @ along_x
    return np.asarray(fade / np.outer(along_y.sum(axis=1), along_x.sum(axis=1)))


def _membrane(mask: np.ndarray, border: float) -> np.ndarray:
    """About 1 - exp(-d / rise) at a distance d within the mask, and smooth even if that is not."""
    scale = _MEMBRANE_CELLS / np.sqrt(mask.size)
    rows, columns = (max(3, round(count * scale)) for count in mask.shape)
    inside, load = resized(mask, columns, rows) ** 4, (_RISE * _MEMBRANE_CELLS) ** -2
    height = np.pad(inside, 1, constant_values=border)
    for _ in range(_RELAXATIONS):
        around = height[:-2, 1:-1] + height[2:, 1:-1] + height[1:-1, :-2] + height[1:-1, 2:]
        height[1:-1, 1:-1] = inside * (around + load) / (4 + load)
    along_y, along_x = (
        np.exp(-0.5 * np.subtract.outer(np.linspace(0.5, n + 0.5, count), np.arange(n + 2)) ** 2)
        for count, n in zip(mask.shape, (rows, columns), strict=True)
    )
    smooth = along_y @ height @ along_x.T / np.outer(along_y.sum(axis=1), along_x.sum(axis=1))
    return np.asarray(smooth / max(smooth.max(), 1e-9))
