"""Shaped faces with fewer points. A `share` is that of their grid's points along each side."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..geometry.carving import Shape
from ..geometry.measures import faces_of
from ..geometry.relief import Relief
from ..geometry.spline import Spline

# Light gathers by a face's curvature, so this is about the share by which the picture changes.
_CURVATURE_MISS = 0.02
_SHARES = 0.85 ** np.arange(1, 20)


def needed_share(shape: Shape, polish: float, has_facets: bool) -> float:
    """The least at which the faces are the same after a polish. Without one, all points count."""
    if not polish:
        return 1
    needs = [_needed_by_spline(relief, inside, polish) for relief, inside in faces_of(shape)]
    # Even half of the polish leaves nothing of facets that are as wide as the whole of it.
    needs += [each.cell().max() / polish for each in shape.reliefs if has_facets]
    return float(min(max(needs, default=1), 1))


def coarsened(shape: Shape, share: float) -> Shape:
    """On a coarser grid, whose facets straddle the face where chords would cut its corners."""

    def heights(relief: Relief) -> np.ndarray:
        grid = tuple(max(round((side - 1) * share), 2) + 1 for side in relief.heights.shape)
        samples = Spline.fitted_to(relief.heights.astype(float), 1.5 * share).sampled(grid)
        return samples - (1 - share**2) / 12 * sum(_second_differences(samples))

    return shape if share >= 1 else _with_heights(shape, heights)


def smoothed(shape: Shape, share: float) -> Shape:
    """On its own grid, as splines with fewer points give it."""
    return _with_heights(
        shape, lambda r: Spline.fitted_to(r.heights.astype(float), share).sampled(r.heights.shape)
    )


def _with_heights(shape: Shape, heights: Callable[[Relief], np.ndarray]) -> Shape:
    reliefs = tuple(replace(each, heights=heights(each)) for each in shape.reliefs)
    return reliefs[0] if isinstance(shape, Relief) else replace(shape, reliefs=reliefs)


def _needed_by_spline(relief: Relief, inside: np.ndarray, polish: float) -> float:
    heights, needed = relief.heights.astype(float), 1.0
    along_y, along_x = (
        np.exp(-np.minimum(0.5 * (np.subtract.outer(*[np.arange(count)] * 2) / sigma) ** 2, 50))
        for count, sigma in zip(heights.shape, polish / relief.cell()[::-1], strict=True)
    )

    def curvature(face: np.ndarray) -> float:
        laplacian = np.where(np.isfinite(inside), sum(_second_differences(face)), 0)
        return float(np.linalg.norm(along_y @ laplacian @ along_x))

    allowed = _CURVATURE_MISS * curvature(heights)
    for share in _SHARES:
        if curvature(Spline.fitted_to(heights, share).sampled(heights.shape) - heights) > allowed:
            break
        needed = share
    return needed


def _second_differences(heights: np.ndarray) -> list[np.ndarray]:
    if min(heights.shape) < 3:
        return [np.zeros_like(heights)]
    widths = ((1, 1), (0, 0)), ((0, 0), (1, 1))
    return [np.pad(np.diff(heights, 2, axis), widths[axis], "edge") for axis in (0, 1)]
