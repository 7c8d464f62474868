"""The fills and strokes of an SVG file, in the order in which a viewer paints them.

usvg, which also reads SVG pictures, resolves the styles, units, copies and symbols. It is reached
through svg2pdf, whose output holds nothing but paths, transforms, clips and masks.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import pypdf
import shapely
import vl_convert
from pypdf.generic import ContentStream

from ..geometry.polygons import rectangle
from ..image.color import LUMINANCE
from ..image.raster import Unreadable
from ..image.resvg import rendered
from ..image.svg import NAMESPACE, name_of, total
from .curves import MOST_SEGMENTS, Segment, check_count, flattened
from .drawings import HOLDS_TEXT
from .fills import filled, painted, polygons_of

Paint = tuple[float, ...] | str
"""Red, green and blue, or the name of a gradient or a pattern."""
_Path = list[tuple[complex, list[Segment]]]
"""The start and the segments of each of its lines."""

_FAINTEST = 0.05
# Ten times the numbers of the most curves, since hidden layers are counted too.
_MOST_NUMBERS = 60 * MOST_SEGMENTS
_NUMBER = re.compile(r"\d*\.\d+|\d+")
_NO_PATHS = ("text", "flowRoot", "foreignObject", "textArea", "image")
_ONE_PIXEL = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


@dataclass(frozen=True)
class Mark:
    """A fill or a stroke, in pixels, with y upwards."""

    lines: list[np.ndarray]
    paint: Paint
    clip: Any | None
    """The area in which it shows."""
    width: float | None
    """None for a fill."""
    is_even_odd: bool = False
    is_opaque: bool = True

    def area(self) -> Any:
        if self.width is None:
            whole = filled(self.lines, self.is_even_odd)
        else:
            whole = shapely.MultiLineString(self.lines).buffer(self.width / 2)
        return _clipped(whole, self.clip)


@dataclass(frozen=True)
class _State:
    matrix: np.ndarray
    clip: Any | None = None
    paint: Paint = (0, 0, 0)
    width: float = 1
    opacities: tuple[float, float, float] = (1, 1, 1)
    """Of the groups around, of a fill and of a stroke."""


def read_marks(root: Element) -> tuple[list[Mark], Any, list[str]]:
    """Also returns the page as an area, and any warnings."""
    if total(root, _count_numbers, _MOST_NUMBERS) > _MOST_NUMBERS:
        check_count(_MOST_NUMBERS)
    _prepare(root)
    pdf = pypdf.PdfReader(io.BytesIO(vl_convert.svg_to_pdf(tostring(root, "unicode"))))
    page = pdf.pages[0]
    width, height = (float(each) for each in page.mediabox.upper_right)
    reader = _Reader(max(width, height))
    marks = list(reader.marks(page["/Contents"], page["/Resources"], _State(np.eye(3))))
    return marks, shapely.box(0, 0, width, height), rendered(root, 64)[1]


def _count_numbers(element: Element) -> int:
    numbers = _NUMBER.finditer(element.get("d") or element.get("points") or "")
    return sum(1 for _ in islice(numbers, _MOST_NUMBERS + 1))


def _prepare(root: Element) -> None:
    for each in list(root.iter()):
        name = name_of(each.tag)
        if name in _NO_PATHS and (name == "image" or "".join(each.itertext()).strip()):
            # Whether it shows then depends on no font and on no decoder.
            each.tag, each.text, each[:] = f"{NAMESPACE}image", None, []
            each.attrib = {key: value for key, value in each.items() if name_of(key) != "href"}
            each.attrib |= {"href": _ONE_PIXEL, "x": "0", "y": "0", "width": "1", "height": "1"}
        elif name == "clipPath" and len(each) > 1:
            # svg2pdf joins shapes of one rule into one path, where they can cancel each other.
            for rule in ("evenodd", "nonzero"):
                SubElement(each, f"{NAMESPACE}path", {"d": "M0 0l1 1", "clip-rule": rule})
    # A shadow or an arrowhead is no part of an outline, and a filter would make a bitmap of it.
    unused = ("filter", "marker-start", "marker-mid", "marker-end")
    rules = "".join(f"{each}: none !important;" for each in unused)
    SubElement(root, f"{NAMESPACE}style").text = f"* {{{rules}}}"


def _clipped(area: Any, clip: Any | None) -> Any:
    shapely.prepare(clip)
    return area if clip is None or clip.covers(area) else polygons_of(area & clip)


class _Reader:
    """It follows the few operators of PDF that svg2pdf writes."""

    def __init__(self, extent: float) -> None:
        self._extent, self._segments = extent, 0

    def marks(self, content: Any, resources: Any, state: _State) -> Iterator[Mark]:
        self._segments += _count_segments(content.get_data())
        check_count(self._segments)
        saved: list[_State] = []
        path: _Path = []
        for operands, operator in ContentStream(content, None).operations:
            match name := operator.decode():
                case "q":
                    saved.append(state)
                case "Q":
                    state = saved.pop()
                case "cm":
                    state = _moved(state, operands)
                case "w":
                    state = replace(state, width=float(operands[0]))
                case "scn" | "SCN":
                    paint = operands[0] if isinstance(operands[0], str) else tuple(operands)
                    state = replace(state, paint=paint)
                case "gs":
                    state = self._with_settings(state, resources["/ExtGState"][operands[0]])
                case "m" | "l" | "c" | "h" | "re":
                    _extend(path, name, [float(each) for each in operands], state.matrix)
                case "W" | "W*":
                    area = filled(self._lines(path), name == "W*")
                    state, path = replace(state, clip=_clipped(area, state.clip)), []
                case "f" | "f*" | "S":
                    yield from self._mark(path, name, state)
                    path = []
                case "Do":
                    yield from self._group(resources["/XObject"][operands[0]], state)
                case "sh":  # the mask of a gradient with stops that are not opaque
                    yield Mark([rectangle([4 * self._extent] * 2)], (1, 1, 1), None, None)

    def _lines(self, path: _Path) -> list[np.ndarray]:
        return [flattened(start, segments, self._extent) for start, segments in path if segments]

    def _mark(self, path: _Path, operator: str, state: _State) -> Iterator[Mark]:
        group, fill, stroke = state.opacities
        if (opacity := group * (stroke if operator == "S" else fill)) > _FAINTEST:
            scale = abs(np.linalg.det(state.matrix)) ** 0.5
            width = state.width * scale if operator == "S" else None
            lines, is_opaque = self._lines(path), opacity > 1 - _FAINTEST
            yield Mark(lines, state.paint, state.clip, width, operator == "f*", is_opaque)

    def _group(self, form: Any, state: _State) -> Iterator[Mark]:
        if (opacity := state.opacities[0] * state.opacities[1]) > _FAINTEST:
            if form["/Subtype"] != "/Form":
                raise Unreadable(HOLDS_TEXT)
            state = _moved(state, form.get("/Matrix", (1, 0, 0, 1, 0, 0)))
            yield from self.marks(
                form, form["/Resources"], replace(state, opacities=(opacity, 1, 1))
            )

    def _with_settings(self, state: _State, settings: Any) -> _State:
        group, fill, stroke = state.opacities
        opacities = group, settings.get("/ca", fill), settings.get("/CA", stroke)
        if "/SMask" in settings:
            state = replace(
                state, clip=_clipped(self._shown(settings["/SMask"], state), state.clip)
            )
        return replace(state, opacities=opacities)

    def _shown(self, mask: Any, state: _State) -> Any:
        layers = []
        for mark in self._group(mask["/G"], _State(state.matrix)):
            if isinstance(mark.paint, str):
                raise Unreadable("has a mask that fades, and so no edge. Release the mask")
            is_light = LUMINANCE @ np.broadcast_to(mark.paint, 3) > _FAINTEST
            layers.append((mark.area(), mask["/S"] == "/Alpha" or bool(is_light)))
        return painted(layers)


def _count_segments(content: bytes) -> int:
    """Before the slower parsing. A stroke repeats the path of its fill, which counts once."""
    paths = re.findall(rb"(?m)^((?:.* [mlc]\n|h\n)+)(.?)", content)
    return sum(
        path.count(b" l\n") + path.count(b" c\n")
        for before, (path, operator) in pairwise([(b"", b""), *paths])
        if (before, operator) != ((path, b"f"), b"S")
    )


def _moved(state: _State, numbers: Any) -> _State:
    matrix = np.column_stack([np.array(numbers, float).reshape(3, 2), (0, 0, 1)])
    return replace(state, matrix=matrix @ state.matrix)


def _extend(path: _Path, operator: str, numbers: list[float], matrix: np.ndarray) -> None:
    if operator == "re":
        x, y, width, height = numbers
        numbers = [x, y, x + width, y, x + width, y + height, x, y + height]
    right, up, origin = (complex(x, y) for x, y, _ in matrix.tolist())
    points = [origin + x * right + y * up for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
    if operator in ("m", "re"):
        path.append((points[0], [[each] for each in points[1:]]))
    else:
        path[-1][1].append(points or [path[-1][0]])
