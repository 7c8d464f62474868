"""What a workshop asks of a shape."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .carving import Carving, Shape
from .relief import Relief

DIRECTIONS = ((1, 0), (0, 1), (1, 1), (1, -1), (2, 1), (2, -1), (1, 2), (1, -2))
"""In columns and rows. No direction lies more than 14 degrees from one of them."""

_ROUNDINGS = 4


@dataclass(frozen=True)
class Measures:
    relief: float
    tightest_hollow: float
    """The radius of the largest cutter that reaches everywhere. Infinite if there is no hollow."""
    steepest_slope: float
    """In degrees."""
    thinnest: float
    thickest: float

    @classmethod
    def of(cls, *shapes: Shape) -> "Measures":
        depth = curvature = slope = thickest = 0.0
        thinnest = np.inf
        for relief, heights in (each for shape in shapes for each in faces_of(shape)):
            low, high = float(np.nanmin(heights)), float(np.nanmax(heights))
            depth, thinnest, thickest = (
                max(depth, high - low),
                min(thinnest, low),
                max(thickest, high),
            )
            curvature = max(curvature, greatest_curvature(heights, relief.cell()))
            slope = max(slope, greatest_slope(heights, relief.cell()))
        hollow = 1 / curvature if curvature else np.inf
        return cls(depth, hollow, float(np.degrees(np.arctan(slope))), thinnest, thickest)


def faces_of(shape: Shape) -> Iterator[tuple[Relief, np.ndarray]]:
    """Each with its heights, which are not a number outside its outline."""
    for index, relief in enumerate(shape.reliefs):
        heights = relief.heights.astype(float)
        if isinstance(shape, Carving):
            heights[shape.cut(index, heights.shape).inside <= 0] = np.nan
        yield relief, heights


def greatest_curvature(heights: np.ndarray, cell: np.ndarray) -> float:
    """Of the hollows, by second differences, less what single precision can account for."""
    rounding, most = _ROUNDINGS * float(np.spacing(np.float32(np.nanmax(heights)))), 0.0
    for step in DIRECTIONS:
        before, middle, after = (_shifted(heights, step, way) for way in (-1, 0, 1))
        rise = np.fmax.reduce(before - 2 * middle + after, axis=None, initial=0)
        most = max(most, (rise - rounding) / np.sum((cell * step) ** 2))
    return float(most)


def greatest_slope(heights: np.ndarray, cell: np.ndarray) -> float:
    along_x, along_y = np.diff(heights, axis=1) / cell[0], np.diff(heights, axis=0) / cell[1]
    facets = np.hypot(along_x[:-1], along_y[:, 1:]), np.hypot(along_x[1:], along_y[:, :-1])
    return float(np.fmax.reduce(facets, axis=None, initial=0))


def _shifted(heights: np.ndarray, step: tuple[int, int], way: int) -> np.ndarray:
    (rows, columns), (x, y) = heights.shape, step
    top, left = abs(y) + way * y, abs(x) + way * x
    return heights[
        top : top + max(rows - 2 * abs(y), 0), left : left + max(columns - 2 * abs(x), 0)
    ]
