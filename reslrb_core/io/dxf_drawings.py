"""The lines of a DXF outline: those of its model space that would be printed."""

import io
import logging
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from ezdxf.entities.layer import Layer
from ezdxf.filemanagement import read, readfile
from ezdxf.math import fit_points_to_cad_cv
from ezdxf.path import Command, from_hatch, make_path
from ezdxf.xclip import XClip

from ..image.raster import Unreadable
from .curves import MOST_SEGMENTS, Segment, check_count, flattened
from .drawings import GAP, HOLDS_TEXT, Drawing, extent_of

_Curve = tuple[complex, list[Segment]]

# By $INSUNITS.
_MILLIMETRES = {1: 25.4, 2: 304.8, 4: 1, 5: 10, 6: 1000, 9: 0.0254, 10: 914.4, 13: 0.001, 14: 100}
_CURVES = ("LINE", "ARC", "CIRCLE", "ELLIPSE", "LWPOLYLINE", "POLYLINE")
_FILLS = ("HATCH", "MPOLYGON")
_TEXTS = ("TEXT", "MTEXT", "ATTRIB", "IMAGE", "ACAD_TABLE")
_NOTES = ("DIMENSION", "ARC_DIMENSION", "LEADER", "MLEADER", "MULTILEADER", "TOLERANCE")
_NO_SHAPES = ("INSERT", "POINT", "XLINE", "RAY", "VIEWPORT", "ATTDEF", "LIGHT")
_GUIDE_LINETYPES = ("center", "hidden", "phantom")
_BORDER_LAYER = re.compile(r"(?i)border|frame|title|sheet|rahmen|cartouche")
# Opening a file takes long, so its points are counted first. A curve has three.
_MOST_POINTS, _BYTES_A_BINARY_POINT = 3 * MOST_SEGMENTS + 100, 80
_SPLINE_FRAME_VERTEX = 16
# From four points at even steps on a cubic to its Bézier points.
_TO_BEZIER = np.array([(6, 0, 0, 0), (-5, 18, -9, 2), (2, -9, 18, -5), (0, 0, 0, 6)]) / 6
_CUBICS_A_SPAN, _CUBICS_AN_ELLIPSE, _WRAPPED_POINTS = 8, 16, 12


def read_dxf(path: Path, content: bytes) -> Drawing:
    document = _opened(path, content)
    curves: list[_Curve] = []
    fills: list[_Curve] = []
    layers, has_notes, count = set(), False, 0
    for entity, layer in _printed(document.modelspace(), document.layers):
        kind = entity.dxftype()
        if kind in _NOTES or _is_guide(entity, layer):
            has_notes, found = True, []
        elif found := _curves_of(entity):
            (fills if kind in _FILLS else curves).extend(found)
            layers.add(layer.dxf.name)
        # Each copy of a block counts, so that empty ones cannot go on for ever.
        check_count(count := count + max(1, sum(len(segments) for _, segments in found)))
    extent = extent_of([flattened(*each, 0) for each in curves + fills])
    lines, edges = ([flattened(*each, extent) for each in some] for some in (curves, fills))
    warnings = ["has dimensions, centre lines or hidden edges, which are left out"] * has_notes
    if len(layers) > 1 and (border := next(filter(_BORDER_LAYER.search, sorted(layers)), None)):
        warnings.append(f'includes its layer "{border}". If that is a border, turn it off')
    unit = _MILLIMETRES.get(document.header.get("$INSUNITS"))
    return Drawing(lines + _not_drawn(edges, lines, GAP * extent), unit, warnings=warnings)


def _opened(path: Path, content: bytes) -> Any:
    logging.getLogger("ezdxf").disabled = True
    if content.startswith(b"AutoCAD Binary DXF"):
        _check_points(len(content) // _BYTES_A_BINARY_POINT)
        return readfile(path)
    # ezdxf takes no padding after a name. Each line with a group code is followed by its value.
    lines = [line.strip() for line in content.splitlines()]
    _check_points(lines[::2].count(b"10"))
    return read(io.StringIO(b"\n".join(lines).decode("utf-8-sig", "backslashreplace")))


def _check_points(points: int) -> None:
    if points > _MOST_POINTS:
        raise Unreadable(
            f"has more than {3 * MOST_SEGMENTS} points, with those that are hidden. "
            "Simplify it, and save the outline alone"
        )


def _printed(entities: Iterable[Any], layers: Any, inherited: Any = None) -> Iterator[Any]:
    """Each with its layer. In a block, layer 0 stands for that of the block's copy."""
    for entity in entities:
        name = entity.dxf.layer if entity.dxf.is_supported("layer") else "0"
        own = layers.get(name) if name in layers else _undefined_layer(name)
        layer = inherited if inherited and name == "0" else own
        if layer.is_frozen() or (entity.dxf.is_supported("invisible") and entity.dxf.invisible):
            continue
        if entity.dxftype() == "INSERT":
            for copy in entity.multi_insert() if entity.mcount > 1 else [entity]:
                yield copy, layer
                yield from _printed(_contents(copy), layers, layer)
        elif layer.is_on() and layer.dxf.plot and layer.dxf.name.lower() != "defpoints":
            yield entity, layer


def _undefined_layer(name: str) -> Layer:
    """A file need not define the layers that it uses, nor name them as AutoCAD would."""
    layer = Layer()
    layer.dxf.unprotected_set("name", name)
    return layer


def _contents(copy: Any) -> Iterator[Any]:
    if copy.is_xref() or (XClip(copy).has_clipping_path and XClip(copy).is_clipping_enabled):
        raise Unreadable(f'has a clipped or external block, "{copy.dxf.name}". Bind and explode it')
    yield from (each for each in copy.attribs if not each.is_invisible)
    yield from copy.virtual_entities(skipped_entity_callback=_refuse)


def _is_guide(entity: Any, layer: Any) -> bool:
    if entity.dxftype() not in (*_CURVES, "SPLINE"):
        return False
    linetype = entity.dxf.linetype.lower()
    linetype = layer.dxf.linetype.lower() if linetype == "bylayer" else linetype
    return bool(linetype.startswith(_GUIDE_LINETYPES))


def _refuse(entity: Any, reason: str = "") -> None:
    raise Unreadable(f"holds a {entity.dxftype()}, which cannot be read. Explode it, or delete it")


def _curves_of(entity: Any) -> list[_Curve]:
    kind = entity.dxftype()
    if kind == "SPLINE":
        return [_spline(entity)]
    if kind in _TEXTS:
        if kind not in ("TEXT", "MTEXT", "ATTRIB") or entity.plain_text().strip():
            raise Unreadable(HOLDS_TEXT)
        return []
    if kind in _NO_SHAPES:
        return []
    if kind not in _CURVES + _FILLS or (kind == "POLYLINE" and "Polyline" not in entity.get_mode()):
        _refuse(entity)
    if kind == "POLYLINE":
        entity.vertices[:] = [v for v in entity.vertices if not v.dxf.flags & _SPLINE_FRAME_VERTEX]
    # An arc is known by its curves and made exact again, but an ellipse needs more of them.
    least = _CUBICS_AN_ELLIPSE if kind == "ELLIPSE" else 1
    paths = from_hatch(entity) if kind in _FILLS else [make_path(entity, segments=least)]
    return [
        (_point(part.start), [_segment(each) for each in part.commands()])
        for path in paths
        for part in path.sub_paths()
        if len(part)
    ]


def _segment(command: Any) -> Segment:
    if command.type == Command.CURVE4_TO:
        return [_point(each) for each in (command.ctrl1, command.ctrl2, command.end)]
    return [_point(command.end)]


def _spline(entity: Any) -> _Curve:
    """Of any degree, knots and weights. ezdxf's own paths round the corners of some."""
    through = list(entity.fit_points)
    check_count(len(through))
    is_loop = entity.closed and len(through) > 2 and not len(entity.control_points)
    if is_loop:
        # Far from its ends, a spline that goes round more than once is the periodic one.
        through = through[: -1 if np.allclose(through[0], through[-1]) else None]
        steps = range(-_WRAPPED_POINTS, len(through) + _WRAPPED_POINTS + 1)
        spline = fit_points_to_cad_cv([through[step % len(through)] for step in steps])
    else:
        spline = entity.construction_tool()
    knots = np.unique(spline.knots()[spline.degree : spline.count + 1])
    knots = knots[_WRAPPED_POINTS:-_WRAPPED_POINTS] if is_loop else knots
    check_count(len(knots) - 1)
    is_cubic = spline.degree <= 3 and (not spline.is_rational or np.ptp(spline.weights()) == 0)
    steps_a_span = 3 * (1 if is_cubic or spline.degree == 1 else _CUBICS_A_SPAN)
    spans = [np.linspace(a, b, steps_a_span, endpoint=False) for a, b in pairwise(knots)]
    points = [_point(each) for each in spline.points([*np.concatenate(spans), knots[-1]])]
    cubics = [_TO_BEZIER @ points[first : first + 4] for first in range(0, len(points) - 1, 3)]
    return points[0], [each[3 if spline.degree == 1 else 1 :].tolist() for each in cubics]


def _point(vector: Any) -> complex:
    return complex(vector.x, vector.y)


def _not_drawn(edges: list[np.ndarray], lines: list[np.ndarray], gap: float) -> list[np.ndarray]:
    """The edges of hatches that no line follows. Most programs write both."""
    drawn = shapely.MultiLineString(lines)
    shapely.prepare(drawn)
    return [each for each in edges if not shapely.dwithin(drawn, shapely.points(each), gap).all()]
