"""The lines of an SVG outline: the edges of what is filled, and the middles of other strokes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from ..geometry.polygons import loops_around
from ..image.raster import Unreadable
from ..image.svg import checked_svg
from .drawings import GAP, Drawing, extent_of
from .fills import TANGLED, check_crossings, painted, polygons_of
from .svg_marks import Mark, Paint, read_marks

_PIXEL_MM = 25.4 / 96
_WHITE = (1, 1, 1)
_SAME_COLOR = 0.03
_MOST_OVERLAPS = 50_000
# As shares of the page: the rounding of its size, a seam between shapes, and a background.
_OVERHANG, _SEAM, _WHOLE_PAGE = 5e-3, 2e-6, 0.97
_WIDE_STROKE = 0.05  # of the drawing


@dataclass(frozen=True)
class _Shape:
    area: Any
    paint: Paint | None
    """None with a stroke around it, which sets it off from any colour."""


def read_svg(content: bytes) -> Drawing:
    root = checked_svg(content)
    has_unit = root.get("width", "").endswith(("mm", "cm", "in", "pt", "pc"))
    marks, page, warnings = read_marks(root)
    side = max(page.bounds)
    shapes, strokes = _shapes_and_strokes([each for each in marks if each.lines], page)
    paper = _paper(shapes, strokes, page, warnings)
    material = _material(shapes, paper, warnings)
    if len(shapes) > 1:
        for distance in (1, -2, 1):
            material = material.buffer(distance * _SEAM * side, join_style="mitre")
    lines = _visible_lines(strokes, material, paper, side, warnings)
    with_margin = page.buffer(_OVERHANG * side, join_style="mitre")
    if lines and not with_margin.covers(shapely.MultiLineString(lines)):
        raise Unreadable("has a line that runs off its page. Fit the page to the drawing")
    if not material.is_empty and not with_margin.covers(material):
        warnings.append("runs off its page, and is cut there. Fit the page to it, to keep it whole")
        material = polygons_of(material & page)
    lines += [np.vstack([loop, loop[:1]]) for loop in loops_around(material) if len(loop)]
    return Drawing(lines, _PIXEL_MM if has_unit else None, not has_unit, warnings)


def _shapes_and_strokes(marks: list[Mark], page: Any) -> tuple[list[_Shape], list[Mark]]:
    """Those that show, with one line to a stroke. A stroke around a fill belongs to its shape."""
    fills = {order: each for order, each in enumerate(marks) if each.width is None}
    strokes = [
        (order, replace(each, lines=[line]))
        for order, each in enumerate(marks)
        for line in each.lines
        if order not in fills
    ]
    inked = {each.lines[0].tobytes() for _, each in strokes if not _is_like(each.paint, _WHITE)}
    edges = [line for each in fills.values() for line in each.lines]
    if len(fills) > 1 and not shapely.MultiLineString(edges).is_simple:
        check_crossings(edges)
    shapes, around, covers = [], set(), np.full(len(marks), None)
    for order, fill in fills.items():
        keys = {line.tobytes() for line in fill.lines}
        is_stroked = keys <= inked
        area = (replace(fill, is_even_odd=True) if is_stroked else fill).area()
        if area.area and area.intersects(page):
            shapes.append(_Shape(area, None if is_stroked else fill.paint))
            around |= keys
            covers[order] = area if fill.is_opaque else None
    tree = shapely.STRtree(covers)
    shapely.prepare(covers)

    def shows(order: int, line: Any) -> bool:
        near = tree.query(line)
        is_covered = shapely.contains_properly(covers[near[near > order]], line).any()
        return bool(page.intersects(line) and not is_covered)

    return shapes, [
        each
        for order, each in strokes
        if each.lines[0].tobytes() not in around and shows(order, _line(each))
    ]


def _paper(
    shapes: list[_Shape], strokes: list[Mark], page: Any, warnings: list[str]
) -> Paint | None:
    """The colour that stands for nothing: a background's, or white unless all is white."""
    ground = shapes[0].paint if shapes else None
    if ground and shapes[0].area.area > _WHOLE_PAGE * page.area and not _is_like(ground, _WHITE):
        others = [each for each in shapes if not _is_like(each.paint, ground)]
        enclosed = shapely.polygonize([_line(each) for each in strokes]).geoms
        on_it = shapely.union_all([*(each.area for each in others), *enclosed])
        if on_it.geom_type == "Polygon" and shapes[0].area.contains_properly(on_it):
            left, bottom, right, top = on_it.bounds
            is_large = max(np.divide((right - left, top - bottom), page.bounds[2:])) > 0.5
            if is_large or (others and not _is_like(others[0].paint, _WHITE)):
                warnings.append(
                    "has a shape that fills its page, which is taken as a background. "
                    "If that is the piece, make the page larger"
                )
                return ground
    paints = [each.paint for each in shapes] + [each.paint for each in strokes]
    if all(_is_like(each, _WHITE) for each in paints):
        return None
    if _is_like(ground, _WHITE) and shapes[0].area.area < _WHOLE_PAGE * page.area:
        warnings.append(
            "has a white shape at the back, which is taken as a background. "
            "If that is the piece, give it a colour"
        )
    return _WHITE


def _material(shapes: list[_Shape], paper: Paint | None, warnings: list[str]) -> Any:
    """Shapes unite. One in the paper's colour erases, and one that lies inside others is a hole."""
    areas = np.array([each.area for each in shapes])
    tree, overlaps = shapely.STRtree(areas), 0
    shapely.prepare(areas)
    adds, is_unseen = np.zeros(len(shapes), bool), np.zeros(len(shapes), bool)
    for index, shape in enumerate(shapes):
        near = tree.query(shape.area)
        if (overlaps := overlaps + len(near)) > _MOST_OVERLAPS:
            raise Unreadable(TANGLED)
        if _is_like(shape.paint, paper):
            continue
        near = near[(near < index) & ~is_unseen[near]]
        under = near[shapely.intersects(areas[near], shape.area)]
        solid = under[adds[under]]
        is_inside = shapely.contains_properly(areas[under], shape.area) & adds[under]
        if any(_is_like(shape.paint, shapes[each].paint) for each in solid):
            is_unseen[index] = is_inside.all()
            adds[index] = not is_unseen[index]
        elif not is_inside.any():
            adds[index] = not shapely.union_all(areas[solid]).contains_properly(shape.area)
    if is_unseen.any():
        warnings.append(
            "has shapes inside it in its own colour, which are taken as holes. "
            "Delete those that are none"
        )
    return painted(list(zip(areas, adds.tolist(), strict=True)))


def _visible_lines(
    strokes: list[Mark], material: Any, paper: Paint | None, side: float, warnings: list[str]
) -> list[np.ndarray]:
    """Without those that only border the material."""
    lines: list[np.ndarray] = []
    widest, edge = 0.0, None if material.is_empty else material.boundary
    shapely.prepare([material, edge])
    for stroke in strokes:
        line, width = _line(stroke), stroke.width or 0
        if _is_like(stroke.paint, paper) and not material.covers(line):
            continue
        if edge and _runs_along(line, edge, width / 2 + GAP * side):
            continue
        if stroke.clip is not None and not _runs_along(line, stroke.clip, width / 2):
            line &= stroke.clip
        parts = [shapely.get_coordinates(each) for each in shapely.get_parts(line) if each.length]
        lines += parts
        widest = max(widest, width * bool(parts))
    if widest > _WIDE_STROKE * extent_of(lines):
        warnings.append(
            "has a wide stroke, and follows its middle. To follow its edges, convert it to a path"
        )
    return lines


def _runs_along(line: Any, other: Any, reach: float) -> bool:
    points = shapely.points(shapely.get_coordinates(line.segmentize(line.length / 8 or 1)))
    return all(shapely.dwithin(other, point, reach) for point in points)


def _line(stroke: Mark) -> Any:
    return shapely.LineString(stroke.lines[0])


def _is_like(paint: Paint | None, other: Paint | None) -> bool:
    if isinstance(paint, tuple) and isinstance(other, tuple):
        return bool(np.abs(np.subtract(paint, other)).max() < _SAME_COLOR)
    return paint is not None and paint == other
