"""Light that folds over itself turns into bright lines under any polish."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi

from ...scene.opaque import number
from ...tracer.beams import Beams

# Of the beams. A rarer route, as by way of a slab's side, may do as it likes.
_LEAST_ROUTE = 0.15


class Folds:
    """The mean square of the landing map's least signed stretch, where that is negative.

    Each beam counts as unfolded the way that it lies at rest, so a piece's own folds cost nothing.
    """

    def __init__(self, at_rest: Beams, cell_pixels: float) -> None:
        """A stretch of 1 gives a beam a footprint `cell_pixels` wide."""
        self._scale, depths = number(1 / cell_pixels), at_rest.depth
        u, v = dr.detach(at_rest.edges())
        self._handedness = dr.sign(u.x * v.y - u.y * v.x)
        self._way, _ = _parts(u, v * self._handedness)
        counts = dr.zeros(mi.Float, int(dr.max(depths)[0]) + 1)
        dr.scatter_add(counts, 1, depths)
        is_common = dr.gather(mi.Float, counts, depths) >= _LEAST_ROUTE * dr.width(depths)
        self._depths = dr.select(is_common, depths, 0)
        dr.eval(self._handedness, self._way, self._depths)

    def __call__(self, beams: Beams) -> mi.Float:
        counts = (beams.depth == self._depths) & (self._depths > 0)
        u, v = (dr.select(counts, edge * self._scale, 0) for edge in beams.edges())
        turning, mirroring = _parts(u, v * self._handedness)
        size, skew = (dr.sqrt(dr.squared_norm(each) + 1e-6) for each in (turning, mirroring))
        stretch = dr.mulsign(size, dr.dot(turning, self._way)) - skew
        return dr.mean(dr.square(dr.select(counts, dr.minimum(stretch, 0), 0)))


def _parts(u: mi.Vector2f, v: mi.Vector2f) -> tuple[mi.Vector2f, mi.Vector2f]:
    """A Jacobian as a rotation plus a reflection. Their sizes' difference is the least stretch."""
    return mi.Vector2f(u.x + v.y, u.y - v.x) / 2, mi.Vector2f(u.x - v.y, u.y + v.x) / 2
