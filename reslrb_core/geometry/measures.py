"""What a workshop asks of a shape."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .carving import Carving, Shape
from .displacement import Displacement
from .relief import Relief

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
        for shape in shapes:
            for index, (relief, heights) in enumerate(faces_of(shape)):
                thinnest = min(thinnest, float(np.nanmin(heights)))
                thickest = max(thickest, float(np.nanmax(heights)))
                # The curves that a piece was modelled with are not ours to answer for.
                cut = (
                    shape.distances(index) + 0 * heights
                    if isinstance(shape, Displacement)
                    else heights
                )
                depth = max(depth, float(np.nanmax(cut) - np.nanmin(cut)))
                curvature = max(curvature, greatest_curvature(cut, relief.cell()))
                slope = max(slope, greatest_slope(cut, relief.cell()))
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
    xx, yy = np.diff(heights[1:-1], 2, axis=1), np.diff(heights[:, 1:-1], 2, axis=0)
    xy = (heights[2:, 2:] + heights[:-2, :-2] - heights[2:, :-2] - heights[:-2, 2:]) / 4
    xx, yy, xy = xx / cell[0] ** 2, yy / cell[1] ** 2, xy / cell.prod()
    greatest = np.fmax.reduce((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy), axis=None, initial=0)
    rounding = _ROUNDINGS * float(np.spacing(np.float32(np.nanmax(heights)))) / cell.prod()
    return float(max(greatest - rounding, 0))


def greatest_slope(heights: np.ndarray, cell: np.ndarray) -> float:
    along_x, along_y = np.diff(heights, axis=1) / cell[0], np.diff(heights, axis=0) / cell[1]
    facets = np.hypot(along_x[:-1], along_y[:, 1:]), np.hypot(along_x[1:], along_y[:, :-1])
    return float(np.fmax.reduce(facets, axis=None, initial=0))
