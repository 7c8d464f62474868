"""A shaped face as SVG: its heights in grey with contours, its marks, and a section through it."""

import base64
import io
from html import escape

import numpy as np
from PIL import Image

from ..geometry.numbers import plain
from .facts import Plan

_WIDTH, _SIDE, _LEFT, _TOP = 760, 300, 90, 50
_DARKEST, _LIGHTEST, _CONTOURS = 50, 235, 12
_SECTION_AT, _SECTION_DEPTH, _SECTION_POINTS = 610, 70, 120


def plan_drawing(plan: Plan) -> str:
    relief = plan.relief
    scale, heights = _SIDE / max(relief.size), relief.heights[::-1]
    width, length = np.round(np.array(relief.size) * scale, 1)
    low, high = float(np.nanmin(heights)), float(np.nanmax(heights))
    middle = np.array([_LEFT + width / 2, _TOP + length / 2])
    way = plan.way * (1, -1)
    rim = middle + way / np.abs(way / (width / 2, length / 2)).max()
    beside = rim + 14 * way + (20 + 4 * len(plan.mark), 0)
    bar = _LEFT + width + 55
    marks = [
        f'<image x="{_LEFT}" y="{_TOP}" width="{width}" height="{length}" '
        f'preserveAspectRatio="none" href="data:image/png;base64,{_map(heights, low, high)}"/>',
        _arrow(rim + 4 * way, rim + 30 * way, "mark"),
        _text(beside if abs(way[1]) > 0.7 else rim + 30 * way - (0, 12), plan.mark),
        _text((middle[0], _TOP + length + 46), f"{plain(relief.size[0], 4)} mm"),
        _text((_LEFT - 48, middle[1] + 30), f"{plain(relief.size[1], 4)} mm"),
        f'<rect class="scale" x="{bar}" y="{_TOP}" width="14" height="{max(length, 60)}"/>',
        _text((bar + 7, _TOP - 8), f"{plain(high, 4)} mm"),
        _text((bar + 7, _TOP + max(length, 60) + 18), f"{plain(low, 4)} mm"),
        *(() if plan.is_displaced else _section(plan, scale, length)),
    ]
    stops = "".join(
        f'<stop offset="{place}" stop-color="rgb({grey},{grey},{grey})"/>'
        for place, grey in enumerate((_LIGHTEST, _DARKEST))
    )
    head = "<title>The plan of the shaped face</title>"
    head += f'<linearGradient id="heights" x2="0" y2="1">{stops}</linearGradient>'
    box = f"0 0 {_WIDTH} {_TOP + max(length, 60) + 56:.0f}"
    return f'<svg viewBox="{box}" role="img">{head}{"".join(marks)}</svg>'


def _map(heights: np.ndarray, low: float, high: float) -> str:
    is_face = np.isfinite(heights)
    shares = np.where(is_face, heights - low, 0) / ((high - low) or 1)
    bands = np.minimum(shares * _CONTOURS, _CONTOURS - 1).astype(int)
    is_contour = np.diff(bands, axis=0, prepend=bands[:1]) | np.diff(bands, prepend=bands[:, :1])
    grey = np.where(is_contour, 0, _DARKEST + shares * (_LIGHTEST - _DARKEST))
    image = Image.fromarray(np.dstack([grey, 255 * is_face]).astype(np.uint8))
    image.thumbnail((3 * _SIDE, 3 * _SIDE))
    image.save(stream := io.BytesIO(), "PNG")
    return base64.b64encode(stream.getvalue()).decode()


def _section(plan: Plan, scale: float, length: float) -> list[str]:
    """The piece from its side, with the back on the left."""
    tops = np.nan_to_num(np.fmax.reduce(plan.relief.heights[::-1], axis=1))
    places = np.linspace(0, 1, _SECTION_POINTS)
    x = np.interp(places, np.linspace(0, 1, len(tops)), tops)
    x = _SECTION_AT + x * min(scale, _SECTION_DEPTH / (x.max() or 1))
    outline = [(_SECTION_AT, _TOP), *zip(x, _TOP + places * length, strict=True)]
    points = " ".join(f"{a:.1f},{b:.1f}" for a, b in [*outline, (_SECTION_AT, _TOP + length)])
    side, edge = (1, x.max()) if plan.is_lit else (-1, _SECTION_AT)
    start, end = (np.array([edge + side * reach, _TOP + length / 2]) for reach in (62, 8))
    return [
        f'<polygon class="piece" points="{points}"/>',
        _arrow(start, end, "light"),
        _text((start + end) / 2 - (0, 12), "Light"),
        _text((_SECTION_AT + 15, _TOP + length + 46), "From the side"),
    ]


def _arrow(start: np.ndarray, end: np.ndarray, kind: str) -> str:
    back = (start - end) @ (1, 1j)
    barbs = (end @ (1, 1j) + 10 * back / abs(back) * np.exp(turn) for turn in (0.5j, -0.5j))
    tip = "{:.1f},{:.1f}".format(*end)
    path = "M{:.1f},{:.1f}L".format(*start) + tip
    path += "".join(f"M{each.real:.1f},{each.imag:.1f}L{tip}" for each in barbs)
    return f'<path class="{kind}" d="{path}"/>'


def _text(place: np.ndarray | tuple[float, float], text: str) -> str:
    return f'<text x="{place[0]:.1f}" y="{place[1]:.1f}">{escape(text)}</text>'
