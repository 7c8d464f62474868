"""Outlines in a plane, as loops of points with the material on their left."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .mesh import Mesh
from .topology import quads

Loops = Sequence[np.ndarray]


def rectangle(size: Sequence[float] | np.ndarray) -> np.ndarray:
    return np.asarray(np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * size / 2)


def area(loop: np.ndarray) -> float:
    """Negative for a hole."""
    (x, y), (next_x, next_y) = loop.T, np.roll(loop, -1, axis=0).T
    return float(x @ next_y - y @ next_x) / 2


def encloses(loop: np.ndarray, point: np.ndarray) -> bool:
    ways = (loop - point) @ (1, 1j)
    return bool(abs(np.angle(np.roll(ways, -1) / ways).sum()) > np.pi)


def regions(loops: Loops) -> list[list[int]]:
    """The numbers of the loops of each connected region, with its outer loop first."""
    areas = [area(loop) for loop in loops]
    found = {int(index): [int(index)] for index in np.argsort(areas) if areas[index] > 0}
    for hole in (index for index, each in enumerate(areas) if each < 0):
        around = (index for index in found if encloses(loops[index], loops[hole][0]))
        found[next(index for index in around if areas[index] > -areas[hole])].append(hole)
    return list(found.values())


def triangulated(loops: Loops) -> np.ndarray:
    """Anticlockwise triangles, as numbers of the loops' points taken in a row."""
    import shapely

    polygons = [
        shapely.Polygon(loops[outer], [loops[each] for each in holes])
        for outer, *holes in regions(loops)
    ]
    triangles = shapely.orient_polygons(shapely.constrained_delaunay_triangles(polygons))
    numbers = {tuple(point): n for n, point in enumerate(np.concatenate(loops).tolist())}
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3].tolist()
    return np.array([[numbers[tuple(point)] for point in each] for each in corners], np.int32)


def loops_around(geometry: Any) -> list[np.ndarray]:
    """Of Shapely's polygons."""
    import shapely

    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(geometry)))
    return [shapely.get_coordinates(ring)[:-1] for ring in rings]


def prism(loops: Loops, height: float) -> Mesh:
    """It stands on z = 0."""
    plan, cap = np.concatenate(loops), triangulated(loops)
    count, ends = len(plan), np.cumsum([len(loop) for loop in loops])
    here = np.arange(count)
    onward = np.concatenate([np.roll(each, -1) for each in np.split(here, ends[:-1])])
    vertices = np.concatenate([np.column_stack([plan, np.full(count, z)]) for z in (0, height)])
    walls = quads(here, onward, onward + count, here + count)
    return Mesh(vertices, np.concatenate([cap[:, ::-1], cap + count, walls], dtype=np.int32))
