"""A height field as a cubic B-spline surface."""

from dataclasses import dataclass

import numpy as np

DEGREE = 3


@dataclass(frozen=True)
class Spline:
    """Over the unit square, with even knots, clamped at its ends."""

    heights: np.ndarray
    """Of the control points, by [y, x]."""

    @classmethod
    def fitted_to(cls, heights: np.ndarray, most_points: int) -> "Spline":
        """By least squares. A coarse grid is first refined along its own facets."""
        shrink = min(1, (most_points / heights.size) ** 0.5)
        for _ in range(2):
            if len(heights) <= DEGREE:
                places = np.linspace(0, len(heights) - 1, DEGREE + 1)
                heights = np.array([np.interp(places, range(len(c)), c) for c in heights.T]).T
            count = max(DEGREE + 1, int(len(heights) * min(shrink, 0.9)))
            basis = basis_at(np.linspace(0, 1, len(heights)), count)
            heights = np.linalg.solve(basis.T @ basis, basis.T @ heights).T
        return cls(heights)

    def sampled(self, shape: tuple[int, ...]) -> np.ndarray:
        along_y, along_x = (
            basis_at(np.linspace(0, 1, count), controls)
            for count, controls in zip(shape, self.heights.shape, strict=True)
        )
        return np.asarray(along_y @ self.heights @ along_x.T)


def knots_for(count: int) -> np.ndarray:
    """Of a spline with this many control points."""
    return np.pad(np.linspace(0, 1, count - DEGREE + 1), DEGREE, "edge")


def control_places(count: int) -> np.ndarray:
    """Where control points must lie for x and y to grow evenly with the parameters."""
    return np.convolve(knots_for(count)[1:-1], np.ones(DEGREE) / DEGREE, "valid")


def basis_at(places: np.ndarray, count: int) -> np.ndarray:
    """By [place, control point], with Cox and de Boor's recursion."""
    knots, t = knots_for(count), np.minimum(places, 1 - 1e-12)[:, None]
    basis = ((knots[:-1] <= t) & (t < knots[1:])).astype(float)
    for degree in range(1, DEGREE + 1):
        spans = knots[degree:] - knots[:-degree]
        rising = (t - knots[:-degree]) / np.where(spans > 0, spans, np.inf) * basis
        basis = rising[:, :-1] + basis[:, 1:] - rising[:, 1:]
    return basis
