"""Outlines in a plane, as loops of points with the material on their left."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .mesh import Mesh
from .topology import quads

Loops = Sequence[np.ndarray]

_ROUND, _SPECK = 1e-5, 1e-7
# In radii. Such chords enclose 0.2% less than their circle.
_LONGEST_CHORD = 0.11


def rectangle(size: Sequence[float] | np.ndarray) -> np.ndarray:
    return np.asarray(np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * size / 2)


def area(loop: np.ndarray) -> float:
    """Negative for a hole."""
    (x, y), (next_x, next_y) = loop.T, np.roll(loop, -1, axis=0).T
    return float(x @ next_y - y @ next_x) / 2


def encloses(loop: np.ndarray, point: np.ndarray) -> bool:
    ways = (loop - point) @ (1, 1j)
    return bool(abs(np.angle(np.roll(ways, -1) / ways).sum()) > np.pi)


def circle_through(points: np.ndarray) -> tuple[np.ndarray, float] | None:
    """The centre and the radius of the arc that a line of short chords stands for, if any."""
    ways = points - points.mean(axis=0)
    terms = np.column_stack([2 * ways, np.ones(len(ways))])
    centre = np.linalg.lstsq(terms, np.sum(ways**2, axis=1), None)[0][:2]
    radii = np.linalg.norm(ways - centre, axis=1)
    longest = np.linalg.norm(np.diff(points, axis=0), axis=1).max()
    is_round = np.ptp(radii) < _ROUND * np.ptp(ways, axis=0).max()
    if len(points) > 4 and is_round and longest < _LONGEST_CHORD * radii.mean():
        return centre + points.mean(axis=0), float(radii.mean())
    return None


def silhouette(solid: Mesh) -> list[np.ndarray]:
    """As it is seen from above."""
    import shapely

    upper = solid.faces[solid.area_vectors()[:, 2] > 0]
    grain = 1e-7 * float(np.ptp(solid.vertices, axis=0).max())
    whole = shapely.union_all(shapely.polygons(solid.vertices[upper, :2]), grid_size=grain)
    polygons = [each for each in shapely.get_parts(whole) if each.area]
    return [each for each in loops_around(polygons) if abs(area(each)) > _SPECK * whole.area]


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
