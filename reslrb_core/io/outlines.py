"""The one region that the lines of an SVG or a DXF file enclose."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import ReslrbError
from ..geometry.polygons import loops_around
from ..image.raster import Unreadable
from ..image.svg import MOST_BYTES, is_svg
from ..storage import files
from .drawings import GAP, Drawing, extent_of

# Past so many corners, curves are followed less closely. The errors are shares of the size.
_MOST_CORNERS = 50_000
_CHORD_ERRORS = (2e-7, 5e-5, 2e-4, 5e-4)


def unusable(path: Path, problem: str) -> ReslrbError:
    return ReslrbError(f'The outline "{path.name}" {problem}.')


def read_loops(path: Path) -> tuple[list[np.ndarray], Drawing]:
    """In the drawing's own units, with the outer loop first."""
    if not path.suffix and not path.exists():
        raise unusable(path, 'is not known. Use "round", or an SVG or DXF file')
    try:
        drawing = _read_drawing(path, files.read(path, MOST_BYTES))
        region, extent = _region(drawing), extent_of(drawing.lines)
    except Unreadable as error:
        raise unusable(path, str(error)) from None
    for error_share in _CHORD_ERRORS:
        simpler = shapely.simplify(region, error_share * extent)
        if shapely.get_num_coordinates(simpler) <= _MOST_CORNERS:
            break
    return loops_around(simpler), drawing


def _read_drawing(path: Path, content: bytes) -> Drawing:
    if not content:
        raise Unreadable("is empty. Save it again")
    try:
        # Each of the two takes long to import.
        if is_svg(content):
            from .svg_drawings import read_svg

            drawing = read_svg(content)
        else:
            from .dxf_drawings import read_dxf

            drawing = read_dxf(path, content)
        if all(np.abs(line).max() < 1e15 for line in drawing.lines):
            return drawing
    except (Unreadable, ImportError):
        raise
    except Exception:  # Parsers raise nearly every type for a damaged file.
        pass
    raise Unreadable("is damaged, or neither SVG nor DXF. Save it again as one of those")


def _region(drawing: Drawing) -> Any:
    lines = _with_ends_joined(drawing.lines, GAP * extent_of(drawing.lines))
    if not lines:
        raise Unreadable("has no lines that show. Draw the outline as a closed path")
    # Programs often write a line twice, as for its fill and its stroke.
    distinct = dict.fromkeys(shapely.normalize([shapely.LineString(each) for each in lines]))
    rings = [each for each in distinct if each.is_closed]
    parts = shapely.MultiLineString([each for each in distinct if not each.is_closed])
    rings += list(shapely.get_parts(shapely.line_merge(parts)))
    for ring in rings:
        if not ring.is_closed:
            place = drawing.place(ring.coords[0])
            raise Unreadable(f"is open or forks at {place}. Close it, or delete that line")
    tangle = shapely.MultiLineString(rings)
    if not tangle.is_simple:
        raise Unreadable("crosses or touches itself. Unite its shapes into one closed path")
    shells = shapely.polygons([shapely.LinearRing(each.coords) for each in rings])
    depths = np.bincount(shapely.STRtree(shells).query(shells, "contains")[1]) - 1
    if (count := np.sum(depths % 2 == 0)) != 1:
        raise Unreadable(
            f"holds {count} separate shapes, and a piece is one. "
            "Join them, or delete all but one, and any border around them"
        )
    outer, *holes = shapely.get_exterior_ring(shells[np.argsort(depths, kind="stable")])
    return shapely.Polygon(outer, holes)


def _with_ends_joined(lines: list[np.ndarray], gap: float) -> list[np.ndarray]:
    """Each end that lies near another line's end, or near its own other end, is moved onto it."""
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
