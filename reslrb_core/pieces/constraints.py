"""What keeps a surface smooth and within its limits: penalties, and a last projection."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import product

import drjit as dr
import mitsuba as mi
import numpy as np

from ..geometry.measures import greatest_curvature, greatest_slope
from ..scene.opaque import number
from .surface import Surface

# The penalties start at this share of each limit, which leaves the fit room to press against them.
_MARGIN = 0.93
_SAFETY = 1.002
# Sigmas, in widths of the face.
_FIRST_ROUNDING, _WIDEST_ROUNDING, _ROUNDING_GROWTH = 4e-4, 0.02, 1.35


class Roughness:
    """The mean square of the stretch's gradient, which is a weight of k^6 on each mode."""

    def __init__(self, surface: Surface, weight: float, pixels: float) -> None:
        """A stretch of 1 spreads the moving part of the face over so many `pixels`."""
        per_percent = np.pi**6 * surface.squares() ** 3 * (surface.zoom**2 / (100 * pixels)) ** 2
        self._weights = mi.TensorXf(weight * per_percent * surface.mean_squares())

    def __call__(self, amplitudes: mi.TensorXf) -> mi.Float:
        return dr.sum((self._weights * dr.square(amplitudes)).array)


class LimitPenalty:
    """The mean square of each limit's relative excess, on the face as it is cut."""

    def __init__(self, surface: Surface, weight: float, cells: int, is_soft: bool = False) -> None:
        """If it `is_soft`, it is no stiffer than a loss in square pixels, and ignores curvature."""
        face, bounds = surface.face, surface.face.bounds
        if is_soft:
            bounds = replace(bounds, curvature=math.inf)
            weight *= (
                min(bounds.depth, bounds.preferred_slope * face.side / 2) / surface.unit_mm
            ) ** 2
        self._weight = number(weight)
        self._grid = grid = surface.face.frame.grid(max(cells, face.least_cells))
        along_y, along_x = map(np.cos, surface.phases(grid))
        self._y, self._x = mi.TensorXf(along_y * surface.unit_mm), mi.TensorXf(along_x)
        self._cell, is_inside = face.cell(grid).tolist(), face.inside(grid)
        self._is_inside = mi.Bool(is_inside.ravel())
        self._interior = mi.Int32(np.flatnonzero(np.pad(is_inside[1:-1, 1:-1], 1)))
        self._depth, self._slope, self._curvature = (
            None if bound == math.inf else number(bound * _MARGIN)
            for bound in (bounds.depth, bounds.preferred_slope, bounds.curvature)
        )
        fade, room = surface.fade(grid), face.room(grid)
        self._fade = None if fade is None else mi.Float(fade.ravel())
        self._room = room and [mi.Float(_MARGIN * each.ravel()) for each in room]

    def __call__(self, amplitudes: mi.TensorXf) -> mi.Float:
        heights, shares = dr.matmul(self._y @ amplitudes, self._x, Bt=True).array, []
        if self._fade is not None:
            heights = heights * self._fade
        if self._room:
            lowest, highest = self._room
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


def within_bounds(surface: Surface) -> Surface:
    """Removes whatever excess the penalty has left.

    A shallower relief defocuses the whole picture, so hollows that are too tight are rounded off.
    """
    if not surface.face.bounds.any():
        return surface
    best, excess, sigma = surface, shares_used(surface), _FIRST_ROUNDING * surface.face.side
    while excess[2] > 1 and sigma < _WIDEST_ROUNDING * surface.face.side:
        rounded, sigma = surface.blurred(sigma), sigma * _ROUNDING_GROWTH
        if (less := shares_used(rounded))[2] >= excess[2]:
            break
        best, excess = rounded, less
    return best.at(best.values / number(excess.max())) if excess.max() > 1 else best


def shares_used(surface: Surface) -> np.ndarray:
    """The depth, the slope and the curvature, over their bounds."""
    face, relief = surface.face, surface.relief()
    cell, bounds = face.cell(relief.shape)[::-1], face.bounds
    relief = np.where(face.inside(relief.shape), relief, np.nan)
    relief -= np.nanmin(relief)
    found = np.nanmax(relief), greatest_slope(relief, cell), greatest_curvature(relief, cell)
    return np.asarray(_SAFETY * np.divide(found, (bounds.depth, bounds.slope, bounds.curvature)))
