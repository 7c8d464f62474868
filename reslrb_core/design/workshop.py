"""Keeping a face within the workshop's limits, at every step of the fit.

A cutter leaves material in a hollow that is too tight for it, and so do we. The picture is traced
on what is left, so the following steps work around it.
"""

from __future__ import annotations

import math
from itertools import product

import drjit as dr
import mitsuba as mi
import numpy as np

from ..geometry.measures import greatest_curvature, greatest_slope
from ..job.limits import Limits
from ..scene.values import number
from .cosines import Cosines, inverse_norms

# What is filled keeps clear of the limits, so that they hold at every scale and in every direction.
_SAFETY = 1.08
_BROAD_MODES, _BROAD_KNEE = 24, 2
_MOST_FLATTENING = 0.5
_SETTLING_ROUNDS, _SWEEPS_A_ROUND = 12, 10


class Workshop:
    """For a face of this `size`, on a grid whose `floor` is positive within the rim."""

    def __init__(self, limits: Limits, floor: np.ndarray, size: tuple[float, float]) -> None:
        self._shape, self._within_rim = floor.shape, floor > 0
        self._cell = np.array(size) / (np.array(floor.shape[::-1]) - 1)
        stock = (limits.max_thickness or math.inf) - float(floor.max())
        self._depth = min(limits.max_relief or math.inf, stock)
        self._curvature = 1 / limits.cutter_radius if limits.cutter_radius else math.inf
        self._slope = math.tan(math.radians(limits.max_slope)) if limits.max_slope else math.inf
        self._is_inside = mi.Bool(self._within_rim.ravel())
        modes = (_BROAD_MODES, _BROAD_MODES)
        y, x = ((np.arange(count) + 0.5) / count for count in floor.shape)
        self._broad = Cosines(y, x, modes)
        squares = np.add.outer(*[np.arange(_BROAD_MODES) ** 2] * 2)
        gains = inverse_norms(modes) / floor.size / (1 + squares / _BROAD_KNEE**2)
        self._broad_gains = mi.TensorXf(gains)

    def nearer(self, heights: mi.Float) -> mi.Float:
        """A step towards the limits. A fit moves little at a time, so one step keeps up with it."""
        if self._depth < math.inf:
            heights = self._flattened(heights)
        if min(self._curvature, self._slope) < math.inf:
            for power in reversed(range(int(math.log2(min(self._shape) / 4)))):
                heights = self._filled(heights, 2**power)
        return heights

    def within(self, heights: mi.Float) -> mi.Float:
        for _ in range(_SETTLING_ROUNDS):
            if self._excess(heights) <= 1:
                break
            for _ in range(_SWEEPS_A_ROUND):
                heights = self.nearer(heights)
        # Whatever is left goes with a slightly shallower relief.
        return heights / number(max(self._excess(heights), 1))

    def _excess(self, heights: mi.Float) -> float:
        grid = np.where(self._within_rim, np.array(heights, float).reshape(self._shape), np.nan)
        return max(
            greatest_curvature(grid, self._cell) / self._curvature * 1.02,
            greatest_slope(grid, self._cell) / self._slope * 1.001,
            (np.nanmax(grid) - np.nanmin(grid)) / self._depth * 1.0001,
        )

    def _flattened(self, heights: mi.Float) -> mi.Float:
        """Takes out broad waves, which cost most depth and move least light."""
        high, low = (dr.max(dr.select(self._is_inside, h, -dr.inf)) for h in (heights, -heights))
        share = dr.clip((high + low) * (_SAFETY**0.25 / self._depth) - 1, 0, _MOST_FLATTENING)
        relief = dr.select(self._is_inside, heights - (high - low) / 2, 0)
        amplitudes = self._broad.correlate(mi.TensorXf(relief, self._shape))
        return heights - share * self._broad.synthesize(amplitudes * self._broad_gains).array

    def _filled(self, heights: mi.Float, stride: int) -> mi.Float:
        """Each point rises as far as its eight neighbours at this distance demand."""
        dr.eval(heights)
        rows, columns = self._shape
        index, cells = dr.arange(mi.Int32, rows * columns), dr.opaque(mi.Int32, stride)
        row, column, filled, rise = index // columns, index % columns, heights, {}
        for x, y in filter(any, product((-1, 0, 1), repeat=2)):
            is_there = (mi.UInt32(row + y * cells) < rows) & (
                mi.UInt32(column + x * cells) < columns
            )
            there = dr.gather(mi.Float, heights, index + (y * columns + x) * cells, is_there)
            rise[x, y] = dr.select(is_there, there - heights, dr.nan)
            drop = number(stride * np.hypot(*(self._cell * (x, y))) * self._slope / _SAFETY)
            filled = dr.select(is_there, dr.maximum(filled, there - drop), filled)

        xx, yy = rise[1, 0] + rise[-1, 0], rise[0, 1] + rise[0, -1]
        xy = (rise[1, 1] + rise[-1, -1] - rise[1, -1] - rise[-1, 1]) / 4
        across = (xx + yy) / 2 + dr.hypot((xx - yy) / 2, xy)
        # By the border, only the direction along it is known.
        bend = dr.select(dr.isnan(xy), dr.select(dr.isnan(xx), yy, xx), across)
        excess = bend - number((stride * self._cell.min()) ** 2 * self._curvature / _SAFETY)
        filled = dr.select(excess > 0, dr.maximum(filled, heights + excess / 2), filled)
        dr.eval(filled)
        return filled
