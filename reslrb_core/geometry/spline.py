"""Cubic B-splines over the unit interval and the unit square, with even knots and clamped ends."""

from dataclasses import dataclass

import numpy as np

DEGREE = 3

# With as many control points as samples, a least-squares fit swings wildly between them.
_MOST_CONTROLS = 0.9


@dataclass(frozen=True)
class Spline:
    """A height field."""

    heights: np.ndarray
    """Of the control points, by [y, x]."""

    @classmethod
    def fitted_to(cls, heights: np.ndarray, share: float = 1) -> "Spline":
        """By least squares, with about this share of the grid's points along each side."""
        for _ in range(2):
            if len(heights) <= DEGREE:
                places = np.linspace(0, len(heights) - 1, DEGREE + 1)
                heights = np.array([np.interp(places, range(len(c)), c) for c in heights.T]).T
            count = max(DEGREE + 1, int(len(heights) * min(share, _MOST_CONTROLS)))
            basis = basis_at(np.linspace(0, 1, len(heights)), count)
            heights = np.linalg.solve(basis.T @ basis, basis.T @ heights).T
        return cls(heights)

    def sampled(self, shape: tuple[int, ...]) -> np.ndarray:
        along_y, along_x = (
            basis_at(np.linspace(0, 1, count), controls)
            for count, controls in zip(shape, self.heights.shape, strict=True)
        )
        return np.asarray(along_y @ self.heights @ along_x.T)

    def at(self, places: np.ndarray) -> np.ndarray:
        """For rows of x and y."""
        (rows, along_y), (columns, along_x) = map(_local_basis, places.T[::-1], self.heights.shape)
        near = self.heights[rows[:, :, None], columns[:, None]]
        return np.asarray(np.einsum("ni,nij,nj->n", along_y, near, along_x))


def knots_for(count: int) -> np.ndarray:
    """Of a spline with this many control points."""
    return np.pad(np.linspace(0, 1, count - DEGREE + 1), DEGREE, "edge")


def control_places(count: int) -> np.ndarray:
    """Where control points must lie for x and y to grow evenly with the parameters."""
    return np.convolve(knots_for(count)[1:-1], np.ones(DEGREE) / DEGREE, "valid")


def through(points: np.ndarray) -> np.ndarray:
    """The control points of the curve that passes through these at its `control_places`."""
    return np.linalg.solve(basis_at(control_places(len(points)), len(points)), points)


def basis_at(places: np.ndarray, count: int) -> np.ndarray:
    """By [place, control point]."""
    basis = np.zeros((len(places), count))
    np.put_along_axis(basis, *_local_basis(places, count), axis=1)
    return basis


def _local_basis(places: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The control points that bear on each place, and their weights by Cox and de Boor."""
    knots, t = knots_for(count), np.clip(places, 0, 1)[:, None]
    span = np.minimum((t * (count - DEGREE)).astype(int), count - DEGREE - 1) + DEGREE
    weights = np.ones_like(t)
    for degree in range(1, DEGREE + 1):
        first = span + np.arange(1 - degree, 1)
        rising = weights * (t - knots[first]) / (knots[first + degree] - knots[first])
        weights = np.pad(weights - rising, ((0, 0), (0, 1))) + np.pad(rising, ((0, 0), (1, 0)))
    return span + np.arange(-DEGREE, 1), weights
