"""The areas that lines enclose and that paint covers, as Shapely's geometries."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from ..image.raster import Unreadable

TANGLED = "has too many shapes or lines that cross. Unite them into one closed path"

_MOST_CROSSINGS, _MOST_NEIGHBOURS, _BATCH = 10_000, 500_000, 64


def filled(lines: Sequence[np.ndarray], is_even_odd: bool) -> Any:
    """The area of a path, by the even-odd or the nonzero rule. Each line is closed first."""
    rings = [np.vstack([line, line[:1]]) for line in lines if len(line) > 2]
    if not rings:
        return shapely.Polygon()
    edges = shapely.MultiLineString(rings)
    if not edges.is_simple:
        check_crossings(rings)
        edges = shapely.union_all(edges)
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(edges)))
    marks = shapely.point_on_surface(faces)
    tree, places = shapely.STRtree(marks), shapely.get_coordinates(marks)
    windings = np.zeros(len(faces), int)
    for ring in rings:
        near = tree.query(shapely.LineString(ring))
        for batch in np.array_split(near, len(near) // _BATCH + 1):
            windings[batch] += _windings(ring, places[batch])
    return shapely.union_all(faces[windings % 2 == 1 if is_even_odd else windings != 0])


def painted(layers: Sequence[tuple[Any, bool]]) -> Any:
    """What is left of areas laid on each other, each with whether it adds or erases."""

    def merged(some: Sequence[tuple[Any, bool]]) -> tuple[Any, Any]:
        """What they leave, and all that they cover."""
        if len({adds for _, adds in some}) < 2:
            covered = shapely.union_all([area for area, _ in some])
            return covered if some and some[0][1] else shapely.Polygon(), covered
        (below, under), (above, over) = (
            merged(some[: len(some) // 2]),
            merged(some[len(some) // 2 :]),
        )
        return (below - over) | above, under | over

    return polygons_of(merged(layers)[0])


def polygons_of(geometry: Any) -> Any:
    """Without the lines and points that are left where areas only touch."""
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > 0]))


def check_crossings(lines: Sequence[np.ndarray]) -> None:
    """n lines can cross n squared times, and each crossing takes time and memory."""
    ends = np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in lines])
    chords, neighbours, crossings = shapely.linestrings(ends), 0, 0
    tree = shapely.STRtree(chords)
    for batch in np.array_split(chords, len(chords) // _BATCH + 1):
        if (neighbours := neighbours + tree.query(batch).shape[1]) > _MOST_NEIGHBOURS:
            raise Unreadable(TANGLED)
        if (crossings := crossings + tree.query(batch, "crosses").shape[1]) > 2 * _MOST_CROSSINGS:
            raise Unreadable(TANGLED)


def _windings(ring: np.ndarray, points: np.ndarray) -> np.ndarray:
    ways = (ring - points[:, None]) @ (1, 1j)
    turns = np.angle(ways[:, 1:] * ways[:, :-1].conj()).sum(axis=1) / (2 * np.pi)
    return np.asarray(np.round(turns), int)
