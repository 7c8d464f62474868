"""A piece's outline from the lines of a drawing, as seen from the side that is shaped."""

from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ReslrbError
from ..geometry.numbers import plain, sides
from ..geometry.polygons import loops_around
from ..io.drawings import Drawing, read_drawing, unusable
from ..io.lengths import Size
from .framing import fitted

_ROUND_CORNERS = 360
_MOST_CORNERS = 10_000
_LEAST_MM, _GREATEST_MM = 5, 5000
# Of the outline's size: how far lines may stray from a curve, and ends from each other.
_CHORD_ERROR, _GAP = 2e-5, 5e-4


def ellipse(size: tuple[float, float]) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, _ROUND_CORNERS, endpoint=False)
    return np.asarray(np.stack([np.cos(angles), np.sin(angles)], axis=1) * size / 2)


def read_outline(
    path: Path, size: Size | None, usual_size: Size
) -> tuple[list[np.ndarray], list[str]]:
    """Centred, with the outer loop first and never stretched. Also returns any warnings."""
    drawing = read_drawing(path)
    loops = loops_around(_region(drawing, path))
    if sum(map(len, loops)) > _MOST_CORNERS:
        raise unusable(path, f"has more than {_MOST_CORNERS} corners. Simplify it")
    low, high = loops[0].min(axis=0), loops[0].max(axis=0)
    width, height = high - low
    scale, warnings = drawing.unit_mm or 1, []
    if size or drawing.is_in_pixels:
        scale = fitted(size or usual_size, lambda: width / height)[0] / width
    found = sides((high - low) * scale)
    if not size and not _LEAST_MM <= max(width, height) * scale <= _GREATEST_MM:
        raise unusable(path, f"is {found} by its own units. Give its real size with --size")
    if not size and not drawing.unit_mm:
        warnings.append(f'"{path}" names no unit, so it is made {found}. --size changes that.')
    return [(loop - (low + high) / 2) * scale for loop in loops], warnings


def _region(drawing: Drawing, path: Path) -> Any:
    import shapely

    extent = float(np.ptp(np.concatenate(drawing.lines), axis=0).max()) if drawing.lines else 0
    lines = _with_ends_joined(drawing.lines, _GAP * extent)
    if not lines:
        raise unusable(path, "has no lines. Draw the outline as a closed path")
    # Programs often write a line twice, as for its fill and its stroke.
    distinct = dict.fromkeys(shapely.normalize([shapely.LineString(each) for each in lines]))
    rings = [each for each in distinct if each.is_closed]
    parts = shapely.MultiLineString([each for each in distinct if not each.is_closed])
    rings += list(shapely.get_parts(shapely.line_merge(parts)))
    for ring in rings:
        if not ring.is_closed:
            place = drawing.place(ring.coords[0])
            raise unusable(path, f"is open or forks at {place}. Close it, or delete that line")
    tangle = shapely.simplify(shapely.MultiLineString(rings), _CHORD_ERROR * extent)
    if not tangle.is_simple:
        raise unusable(path, "crosses or touches itself. Unite its shapes into one closed path")
    regions = shapely.get_parts(shapely.build_area(tangle))
    if len(regions) != 1:
        count = plain(len(regions))
        raise ReslrbError(
            f'The outline "{path}" holds {count} separate shapes, and a piece is one. '
            "Join them, or delete all but one."
        )
    # A closed line keeps its first point, even where that lies on a straight.
    return shapely.simplify(regions[0], 1e-3 * _CHORD_ERROR * extent)


def _with_ends_joined(lines: list[np.ndarray], gap: float) -> list[np.ndarray]:
    """Each end that lies near another line's end, or near its own other end, is moved onto it."""
    import shapely

    ends = np.array([line[[0, -1]] for line in lines]).reshape(-1, 2)
    lengths = np.array([np.linalg.norm(np.diff(line, axis=0), axis=1).sum() for line in lines])
    # A short line must not collapse into a point.
    reach = np.clip(np.repeat(lengths, 2) / 3, 0, gap)
    points = shapely.points(ends)
    this, near = shapely.STRtree(points).query(points, "dwithin", reach)
    is_mutual = np.linalg.norm(ends[this] - ends[near], axis=1) <= reach[near]
    first = np.arange(len(ends))
    np.minimum.at(first, this[is_mutual], near[is_mutual])
    return [
        np.vstack([start, line[1:-1], end])
        for line, (start, end), length in zip(
            lines, ends[first].reshape(-1, 2, 2), lengths, strict=True
        )
        if length > 1e-6 * gap
    ]
