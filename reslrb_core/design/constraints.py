"""Penalties on a surface: on folds in its light, on its roughness, and on the workshop's limits."""

from __future__ import annotations

import math
from itertools import product

import drjit as dr
import mitsuba as mi
import numpy as np

from ..geometry.measures import greatest_curvature, greatest_slope
from ..job.limits import Limits
from ..scene.opaque import number
from ..tracer.beams import Beams
from .cosines import inverse_norms
from .frame import PIXELS
from .parameters.displacement import DisplacedSurface
from .parameters.surface import CosineSurface

# The penalties start at this share of each limit, which leaves the fit room to press against them.
_MARGIN = 0.93
# About 25 degrees. A displacement that is steeper spoils a piece's look.
_GENTLE_SLOPE = 0.47
_SAFETY = 1.002
# Sigmas, in widths of the face.
_FIRST_ROUNDING, _WIDEST_ROUNDING, _ROUNDING_GROWTH = 4e-4, 0.02, 1.35


def folds(beams: Beams, direct_depth: int, cell_pixels: mi.Float) -> mi.Float:
    """The mean square of the landing map's least signed stretch, where that is negative.

    A stretch of 1 gives a beam a footprint `cell_pixels` wide. Only the direct route counts.
    """
    is_direct = beams.depth == direct_depth
    u, v = (dr.select(is_direct, edge / cell_pixels, 0) for edge in beams.edges())
    # The Jacobian as a rotation plus a reflection. Their sizes' difference is the least stretch.
    turning = mi.Vector2f(u.x + v.y, u.y - v.x) / 2
    mirroring = mi.Vector2f(u.x - v.y, u.y + v.x) / 2
    dr.eval(turning, mirroring)
    means = [mi.Vector2f([dr.sum(x) for x in dr.detach(each)]) for each in (turning, mirroring)]
    # Whichever the map as a whole is counts as unfolded.
    is_mirrored = dr.norm(means[1]) > dr.norm(means[0])
    main, other = (dr.select(is_mirrored, *p) for p in ((mirroring, turning), (turning, mirroring)))
    size, skew = (dr.sqrt(dr.squared_norm(each) + 1e-6) for each in (main, other))
    stretch = dr.mulsign(size, dr.dot(main, dr.select(is_mirrored, means[1], means[0]))) - skew
    return dr.mean(dr.square(dr.select(is_direct, dr.minimum(stretch, 0), 0)))


class Roughness:
    """The mean square of the stretch's gradient, which is a weight of k^6 on each mode."""

    def __init__(self, surface: CosineSurface, weight: float) -> None:
        per_percent = np.pi**6 * surface.squares() ** 3 / (100 * PIXELS) ** 2
        weights = weight * per_percent / inverse_norms(surface.values.shape)
        self._weights = mi.TensorXf(weights)

    def __call__(self, amplitudes: mi.TensorXf) -> mi.Float:
        return dr.sum((self._weights * dr.square(amplitudes)).array)


class LimitPenalty:
    """The mean square of each limit's relative excess, on the face as it is cut."""

    def __init__(self, surface: CosineSurface, limits: Limits, cells: int, weight: float) -> None:
        self._weight = number(weight)
        self._grid = grid = surface.grid(max(cells, surface.piece.least_cells))
        along_y, along_x = map(np.cos, surface.phases(grid))
        self._y, self._x = mi.TensorXf(along_y * surface.unit_mm), mi.TensorXf(along_x)
        self._cell = (surface.size / (np.array(grid) - 1)).tolist()
        floor = surface.floor(grid)
        self._is_inside = mi.Bool((floor > 0).ravel())
        self._interior = mi.Int32(np.flatnonzero(np.pad(floor[1:-1, 1:-1] > 0, 1)))
        self._depth, self._slope, self._curvature = (
            None if bound == math.inf else number(bound * _MARGIN)
            for bound in _bounds(surface, limits, floor)
        )
        self._room = None
        if isinstance(surface, DisplacedSurface):
            self._slope = number(_GENTLE_SLOPE) if self._slope is None else self._slope
            lowest, highest = (_MARGIN * each for each in surface.room())
            self._room = [mi.Float(each.ravel()) for each in (surface.fade(), lowest, highest)]

    def __call__(self, amplitudes: mi.TensorXf) -> mi.Float:
        heights, shares = dr.matmul(self._y @ amplitudes, self._x, Bt=True).array, []
        if self._room is not None:
            fade, lowest, highest = self._room
            heights = heights * fade
            shares.append(1 + dr.maximum(lowest - heights, heights - highest) / self._depth)
        if self._depth is not None:
            high, low = (dr.max(dr.select(self._is_inside, z, -1e9)) for z in (heights, -heights))
            from_middle = dr.select(self._is_inside, heights - (high - low) / 2, 0)
            shares.append(2 * dr.abs(from_middle) / self._depth)
        z = {
            (x, y): dr.gather(mi.Float, heights, self._interior + (y * self._grid[1] + x))
            for x, y in product((-1, 0, 1), repeat=2)
        }
        dy, dx = self._cell
        if self._slope is not None:
            rise = mi.Vector2f((z[1, 0] - z[-1, 0]) / dx, (z[0, 1] - z[0, -1]) / dy) / 2
            shares.append(dr.sqrt(dr.squared_norm(rise) + 1e-12) / self._slope)
        if self._curvature is not None:
            xx = (z[1, 0] + z[-1, 0] - 2 * z[0, 0]) / dx**2
            yy = (z[0, 1] + z[0, -1] - 2 * z[0, 0]) / dy**2
            xy = (z[1, 1] + z[-1, -1] - z[1, -1] - z[-1, 1]) / (4 * dx * dy)
            hollow = (xx + yy) / 2 + dr.sqrt(dr.square((xx - yy) / 2) + dr.square(xy) + 1e-12)
            shares.append(hollow / self._curvature)
        return self._weight * sum(dr.mean(dr.square(dr.maximum(each - 1, 0))) for each in shares)


def is_limited(surface: CosineSurface, limits: Limits) -> bool:
    """Whether there is a limit that lifting the face cannot meet."""
    most_relief = limits.max_relief or surface.piece.most_relief
    return any((limits.cutter_radius, most_relief, limits.max_thickness, limits.max_slope))


def within(surface: CosineSurface, limits: Limits) -> CosineSurface:
    """Removes whatever excess the penalty has left.

    A shallower relief defocuses the whole picture, so hollows that are too tight are rounded off.
    """
    if not is_limited(surface, limits):
        return surface
    best, excess, sigma = surface, _excess(surface, limits), _FIRST_ROUNDING * surface.side
    while excess[2] > 1 and sigma < _WIDEST_ROUNDING * surface.side:
        rounded, sigma = surface.blurred(sigma), sigma * _ROUNDING_GROWTH
        if (less := _excess(rounded, limits))[2] >= excess[2]:
            break
        best, excess = rounded, less
    return best.at(best.values / number(excess.max())) if excess.max() > 1 else best


def _excess(surface: CosineSurface, limits: Limits) -> np.ndarray:
    """The depth, the slope and the curvature, over their bounds."""
    heights = surface.cut_heights()
    floor, cell = surface.floor(heights.shape), (surface.size / np.subtract(heights.shape, 1))[::-1]
    face = np.where(floor > 0, heights.astype(float), np.nan)
    depth = np.nanmax(face) - np.nanmin(face)
    found = depth, greatest_slope(face, cell), greatest_curvature(face, cell)
    return np.asarray(_SAFETY * np.divide(found, _bounds(surface, limits, floor)))


def _bounds(
    surface: CosineSurface, limits: Limits, floor: np.ndarray
) -> tuple[float, float, float]:
    """On the depth of the relief, on its slope, and on the curvature of its hollows."""
    stock = (limits.max_thickness or math.inf) - float(floor.max())
    return (
        min(limits.max_relief or surface.piece.most_relief or math.inf, stock),
        math.tan(math.radians(limits.max_slope)) if limits.max_slope else math.inf,
        1 / limits.cutter_radius if limits.cutter_radius else math.inf,
    )
