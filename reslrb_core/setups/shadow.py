"""Where a picture may lie, if the light that passes beside the piece falls on the wall too."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import Mesh
from ..geometry.numbers import plain
from ..geometry.polygons import Loops, loops_around, rectangle, regions, silhouette
from .setup import Setup

if TYPE_CHECKING:
    import shapely

# A picture that fills so much of the shadow may have its rim in a penumbra of so much of its width.
_FILLS, _THIN_PENUMBRA = 0.95, 0.035
# Of the shadow's width.
_TOLERANCE = 1e-3
_BISECTIONS = 14
# Of the picture's area, and then of all the light in its frame.
_NOTICEABLY_LIT, _WASHED_OUT = 0.1, 0.9
# Of the width that a mask would allow.
_MUCH_SMALLER = 0.5
_MOST_FACES = 20_000


@dataclass(frozen=True)
class Shadow:
    """Along the wall's right and its up, from the middle of the light."""

    area: shapely.Geometry
    """That which the middle of the light casts."""
    penumbra: float
    """How far the light's size blurs its edge, to either side."""

    @classmethod
    def of(cls, setup: Setup, outline: Loops) -> Shadow:
        import shapely

        parts, penumbra = [], 0.0
        for height in (0, setup.thickness):
            cast, blurs = zip(*(setup.cast(loop, height) for loop in outline), strict=True)
            penumbra = max(penumbra, *blurs)
            parts += [
                shapely.Polygon(cast[outer], [cast[each] for each in holes]).buffer(0)
                for outer, *holes in regions(outline)
            ]
        return cls(shapely.union_all(parts), penumbra)

    def lit_share(self, frame: shapely.Polygon) -> float:
        return float(1 - self.area.intersection(frame).area / frame.area)

    def frame_within(self, widest: float, aspect: float) -> tuple[float, tuple[float, float]]:
        """The width and the middle of the largest frame on which no direct light falls."""
        whole = _frame(widest, aspect, (0, 0))
        is_filled = whole.area > _FILLS * self.area.area and self.lit_share(whole) < _TOLERANCE
        is_sharp = 2 * self.penumbra < _THIN_PENUMBRA * widest / max(aspect, 1)
        tolerance = _TOLERANCE * self.area.area**0.5
        umbra = self.area.buffer(-self.penumbra)
        if (is_filled and is_sharp) or umbra.buffer(1e-3 * tolerance).covers(whole):
            return widest, (0, 0)
        plainer = umbra.simplify(tolerance).buffer(-tolerance, join_style="mitre")
        # Under so wide a light, the worker refuses the design and says what would work.
        is_blurred = plainer.area < self.area.area / 4
        return _largest(self.area.simplify(tolerance) if is_blurred else plainer, widest, aspect)


def out_of_direct_light(
    setup: Setup, outline: Loops, aspect: float, is_placed: bool
) -> tuple[Setup, list[str]]:
    """With its picture in the piece's shadow, and what to warn of.

    A picture that the user has placed stays where it is.
    """
    shadow, widest = Shadow.of(setup, outline), setup.frame_width()
    width, middle = shadow.frame_within(widest, aspect)
    fitting = f"In the shadow there is room for a picture {plain(width)} mm wide"
    if not is_placed:
        placed = replace(setup, picture_width=width, picture_offset=middle)
        is_small = width < _MUCH_SMALLER * widest / max(1, 1 / aspect)
        return placed, [f"{fitting}. For a larger one, give --mask."] * is_small
    frame = _frame(widest, aspect, setup.picture_offset)
    lit = shadow.lit_share(frame)
    fault = f"Light that passes beside the piece falls on {lit:.0%} of the picture"
    remedy = f"Give --mask, or leave out --picture-size and --picture-offset. {fitting}."
    if lit * frame.area > _WASHED_OUT * (lit * frame.area + shadow.area.area):
        raise ReslrbError(f"{fault}, and leaves nothing of it. {remedy}")
    return setup, [f"{fault}, and washes it out. {remedy}"] * (lit > _NOTICEABLY_LIT)


def outline_of(solid: Mesh) -> Loops:
    """As it is seen along z. That of a dense mesh without a plain back is taken as convex."""
    import shapely

    rises = solid.area_vectors()[:, 2]
    lower = solid.faces[rises < -1e-9 * np.abs(rises).max()]
    if len(lower) <= _MOST_FACES:
        return silhouette(Mesh(solid.vertices, lower[:, ::-1]))
    return loops_around(shapely.linestrings(solid.vertices[:, :2]).convex_hull)


def _frame(width: float, aspect: float, middle: tuple[float, float]) -> shapely.Polygon:
    import shapely

    return shapely.Polygon(rectangle((width, width / aspect)) + middle)


def _largest(
    area: shapely.Geometry, widest: float, aspect: float
) -> tuple[float, tuple[float, float]]:
    """Among frames that are as large, the one nearest to the middle of the `area`."""
    import shapely

    edges = np.concatenate([np.stack([p, np.roll(p, 1, 0)], 1) for p in loops_around(area)])
    low, high, room = 0.0, widest, area
    for _ in range(_BISECTIONS):
        width = (low + high) / 2
        corners = edges[:, :, None] + rectangle((width, width / aspect))
        # A frame crosses an edge if its middle lies where the frame sweeps along that edge.
        swept = shapely.convex_hull(shapely.linestrings(corners.reshape(-1, 8, 2)))
        middles = area.difference(shapely.union_all(swept))
        low, high, room = (low, width, room) if middles.is_empty else (width, high, middles)
    x, y = shapely.shortest_line(room, area.centroid).coords[0]
    return round(low, 3), (round(x, 3) + 0.0, round(y, 3) + 0.0)
