"""The lines of an SVG or a DXF file."""

import io
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ..errors import ReslrbError
from ..geometry.numbers import plain
from ..image.raster import Unreadable
from ..image.svg import MOST_BYTES, checked_svg, is_svg
from ..storage import files

_MOST_SEGMENTS = 10_000
_POINTS_A_CURVE = 129
_SVG_MM = 25.4 / 96
_DXF_CURVES = ("LINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "LWPOLYLINE", "POLYLINE")
# By $INSUNITS.
_DXF_MM = {1: 25.4, 2: 304.8, 4: 1, 5: 10, 6: 1000, 9: 0.0254, 13: 0.001, 14: 100}


@dataclass(frozen=True)
class Drawing:
    lines: list[np.ndarray]
    """With y upwards."""
    unit_mm: float | None
    is_in_pixels: bool = False

    def place(self, point: Sequence[float]) -> str:
        """For a message."""
        points = np.concatenate(self.lines)
        low, extent = points.min(axis=0), np.maximum(np.ptp(points, axis=0), 1e-30)
        x, y = (plain(round(share), 2) for share in 100 * (point - low) / extent)
        return f"{x}% from its left and {y}% from its bottom"


def unusable(path: Path, problem: str) -> ReslrbError:
    return ReslrbError(f'The outline "{path}" {problem}.')


def read_drawing(path: Path) -> Drawing:
    if not path.suffix and not path.exists():
        raise unusable(path, 'is not known. Use "round", or an SVG or DXF file')
    content = files.read(path, MOST_BYTES)
    try:
        drawing = _svg(content) if is_svg(content) else _dxf(path)
        if all(np.abs(line).max() < 1e15 for line in drawing.lines):
            return drawing
    except Unreadable as error:
        raise unusable(path, str(error)) from None
    except ImportError:
        raise
    except Exception:  # Parsers raise nearly every type for a damaged file.
        pass
    raise unusable(path, "is damaged, or neither SVG nor DXF. Save it again as one of those")


def _svg(content: bytes) -> Drawing:
    import svgelements as svg

    plain_svg = ElementTree.tostring(checked_svg(content), "utf-8")
    document = svg.SVG.parse(io.BytesIO(plain_svg), reify=False, on_error="raise")
    paths = []
    for each in document.elements():
        if isinstance(each, svg.Image) or (
            isinstance(each, svg.Text) and (each.text or "").strip()
        ):
            raise Unreadable("holds text or a bitmap. Convert that to paths, or delete it")
        is_shown = isinstance(each, svg.Shape) and each.values.get("visibility") != "hidden"
        if is_shown and any(
            paint is not None and paint.alpha for paint in (each.fill, each.stroke)
        ):
            paths.append(svg.Path(each))
    _check_count(sum(map(len, paths)))
    lines = []
    for path in paths:
        a, b, c, d, e, f = (path.transform[index] for index in range(6))
        for subpath in path.as_subpaths():
            if points := [
                segment.npoint(np.linspace(0, 1, 2 if is_straight else _POINTS_A_CURVE))
                for segment in subpath
                for is_straight in [isinstance(segment, svg.Linear)]
                if not isinstance(segment, svg.Move)
            ]:
                line = np.vstack([points[0][0], *(each[1:] for each in points)])
                lines.append((line @ [[a, b], [c, d]] + (e, f)) * (1, -1))
    has_unit = str(document.values.get("width")).strip().endswith(("mm", "cm", "in", "pt", "pc"))
    return Drawing(lines, _SVG_MM if has_unit else None, is_in_pixels=not has_unit)


def _dxf(path: Path) -> Drawing:
    from ezdxf.filemanagement import readfile
    from ezdxf.path.converter import make_path

    logging.getLogger("ezdxf").disabled = True
    document = readfile(path)
    hidden = {each.dxf.name for each in document.layers if each.is_off() or each.is_frozen()}
    entities = list(islice(_exploded(document.modelspace(), hidden), _MOST_SEGMENTS + 1))
    _check_count(len(entities))
    paths = [make_path(each, segments=16) for each in entities if each.dxftype() in _DXF_CURVES]
    _check_count(sum(map(len, paths)))
    lines = [np.array([p.xyz[:2] for p in each.flattening(np.inf, 32)]) for each in paths if each]
    return Drawing(lines, _DXF_MM.get(document.header.get("$INSUNITS")))


def _exploded(entities: Iterable[Any], hidden: set[str]) -> Iterator[Any]:
    """Each copy of a block is yielded too, so that empty ones count towards the limit."""
    for entity in entities:
        yield from [entity] * (entity.dxf.layer not in hidden)
        if entity.dxftype() == "INSERT" and entity.dxf.layer not in hidden:
            for copy in entity.multi_insert() if entity.mcount > 1 else [entity]:
                yield copy
                yield from _exploded(copy.virtual_entities(), hidden)


def _check_count(segments: int) -> None:
    if segments > _MOST_SEGMENTS:
        raise Unreadable(f"has more than {_MOST_SEGMENTS} lines and curves. Simplify it")
