"""The automatic frame: where the unshaped piece's light falls, by preference in its shadow."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.mesh import normalized
from ..image.color import luminance
from ..scene.boxes import Box
from ..scene.landings import Landings, upright_axes
from ..scene.other_light import other_light
from ..scene.rig import Rig

_CELLS = 72
# Of the usual irradiance in the patch: too little of the piece's light, and too much of other.
_DIM, _WASHED_OUT = 0.35, 0.3
# Of a cell that is either, in good cells. It shows less on the grey ground of a displaced piece.
_COST_ON_GREY, _COST_ON_BLACK = 5, 100
_NEARLY_ALL = 0.9
_SAME_PLANE, _SAME_SIDE = np.cos(np.radians([2, 45]))


@dataclass(frozen=True)
class _Map:
    """A raster over the light, square to the receiver."""

    box: Box
    cell: float
    worth: np.ndarray
    """By [y, x]. Negative where a picture should not lie."""


def lit_side(flat: Landings) -> np.ndarray:
    """The receiver's normal where most light lands. Of a floor with walls, that of the floor."""
    normals, flux = flat.normals[flat.is_direct], flat.flux[flat.is_direct]
    candidates = normals[:: len(normals) // 16 + 1]
    shares = flux @ (normals @ candidates.T > _SAME_PLANE) / flux.sum()
    return normalized(candidates[np.argmax(shares)] if shares.max() > 0.4 else flux @ normals)


def find_placement(
    rig: Rig, flat: Landings, aspect: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centre, the right and the up of a picture whose width is `aspect` times its height."""
    axes = upright_axes(lit_side(flat), rig.work.from_job)
    flat = flat.among(flat.is_direct & (flat.normals @ axes[2] > _SAME_SIDE))
    found = _mapped(rig, flat, Box.around(flat.core(), axes))
    box = found.box
    if np.mean(found.worth > 0) > _NEARLY_ALL:
        return box.centre(), axes[0] * min(box.sides()[0], box.sides()[1] * aspect), axes[1]
    corner, size = _best_rectangle(found.worth, aspect)
    middle = np.append(box.low[:2] + (corner + size / 2) * found.cell, box.centre() @ axes[2])
    return middle @ axes, axes[0] * min(size[0], size[1] * aspect) * found.cell, axes[1]


def _mapped(rig: Rig, flat: Landings, box: Box) -> _Map:
    cell = max(box.sides()[:2].max() / _CELLS, 1e-9)
    shape = np.maximum(np.round(box.sides()[1::-1] / cell).astype(int), 1)
    places = np.floor((flat.points @ box.axes.T - box.low)[:, 1::-1] / cell).astype(int)
    is_in = ((places >= 0) & (places < shape)).all(axis=1) & flat.is_direct
    index, flux = np.ravel_multi_index(tuple(places[is_in].T), shape), flat.flux[is_in]
    light, *moments = (
        np.bincount(index, flux * each, shape.prod()) for each in (1, *flat.points[is_in].T)
    )
    points = np.stack(moments, axis=1) / np.maximum(light, 1e-30)[:, None]
    usual = np.median(light[index])
    is_good = light > _DIM * usual
    direct = luminance(other_light(rig, rig.lights, points, box.axes[2])[None])[0, :, 0]
    in_shadow = is_good & (direct * cell**2 < _WASHED_OUT * usual)
    if in_shadow.sum() > 0.1 * is_good.sum():
        is_good = in_shadow
    # Light that has come further is moved further by the same slope.
    throws = np.linalg.norm(points, axis=1)
    cost = _COST_ON_GREY if rig.work.is_displaced else _COST_ON_BLACK
    worth = np.where(is_good, throws / throws[is_good].mean(), -cost)
    return _Map(box, cell, worth.reshape(shape))


def _best_rectangle(worth: np.ndarray, aspect: float) -> tuple[np.ndarray, np.ndarray]:
    """Its lowest corner and its size, in cells along x and y."""
    sums, candidates = np.pad(worth.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0))), []
    for longer in range(1, max(worth.shape) + 1):
        width, height = (max(1, round(longer * min(each, 1))) for each in (aspect, 1 / aspect))
        if height <= worth.shape[0] and width <= worth.shape[1]:
            rows = sums[height:] - sums[:-height]
            totals = rows[:, width:] - rows[:, :-width]
            y, x = np.unravel_index(np.argmax(totals), totals.shape)
            candidates.append((totals[y, x], x, y, width, height))
    best = np.array(max(candidates)[1:])
    return best[:2], best[2:]
