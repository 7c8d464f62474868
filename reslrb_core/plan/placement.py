"""The automatic frame: in the unshaped piece's light, in its shadow, and in the camera's view."""

from __future__ import annotations

import mitsuba as mi
import numpy as np

from ..geometry.mesh import lengths_of, moved, normalized
from ..image.color import luminance
from ..job.description import Placement
from ..scene.boxes import Box
from ..scene.landings import Landings, upright_axes
from ..scene.other_light import other_light
from ..scene.rig import Rig
from .bench import Bench
from .survey import Survey

_CELLS, _BORDER_CELLS = 96, 8
# Of the picture's light, and of its longer side.
_BLACK, _WIDEST_BORDER = 0.02, 0.07
# Of the usual irradiance in the patch: too little of the piece's light, and too much of other.
_DIM, _WASHED_OUT = 0.3, 0.3
# In good cells, what a frame loses for one that is dim, washed out, or out of the shot.
_COST_OF_DIM, _COST_OF_LIT, _COST_OF_UNSEEN = 5, 30, 1000
_NEARLY_ALL, _ENOUGH = 0.9, 0.1
_SAME_PLANE, _SAME_SIDE = np.cos(np.radians([2, 45]))
_SAFE_AREA = 0.99
# Of the lit area's width: the radius of a blur that halves the worth of a place.
_SHARP = 0.008
# Of the paths on each side of a frame, and of the piece's size.
_SPILT, _LEAST_FRAME = 0.02, 0.1


def lit_side(unshaped: Landings) -> np.ndarray:
    """The receiver's normal where most light lands. Of a floor with walls, that of the floor."""
    normals, flux = (each[unshaped.is_main][::7] for each in (unshaped.normals, unshaped.flux))
    candidates = normals[:: len(normals) // 16 + 1]
    shares = flux @ (normals @ candidates.T > _SAME_PLANE) / flux.sum()
    found = candidates[np.argmax(shares)] if shares.max() > 0.4 else flux @ normals
    return normalized(found.astype(float))


def find_placement(bench: Bench, survey: Survey, picture: np.ndarray) -> Placement:
    normal, camera = lit_side(survey.sharp), bench.job.camera
    # On a level receiver, the picture's lines run across the shot.
    axes = upright_axes(normal, np.cross(normal, camera.placement.right) if camera else None)
    unshaped = survey.sharp.among(
        survey.sharp.is_main & (survey.sharp.normals @ normal > _SAME_SIDE)
    )
    box, aspect = Box.around(unshaped.core(), axes), picture.shape[1] / picture.shape[0]
    cell = max(box.sides()[:2].max() / _CELLS, 1e-9)
    shape = np.maximum(np.round(box.sides()[1::-1] / cell).astype(int), 1) + 2 * _BORDER_CELLS
    corner = box.low[:2] - _BORDER_CELLS * cell
    worth, is_unseen = _mapped(bench, survey, unshaped, axes, corner, cell, shape)
    inner = (slice(_BORDER_CELLS, -_BORDER_CELLS),) * 2
    centre, width = box.centre(), min(box.sides()[0], box.sides()[1] * aspect)
    if np.mean(worth[inner] > 0) <= _NEARLY_ALL or is_unseen[inner].any():
        middle, cells = _best_frame(worth, is_unseen, picture)
        centre, width = np.append(corner + middle * cell, centre @ normal) @ axes, cells * cell
    vectors = centre - bench.scene.from_job[:3, 3], axes[0] * width, axes[1]
    return Placement(*(tuple(each.tolist()) for each in vectors))


def around_the_light(bench: Bench, survey: Survey, picture: np.ndarray) -> Placement:
    """For a piece that stays as it is: a frame that holds nearly all of its light."""
    landed, axes = survey.sharp, upright_axes(lit_side(survey.sharp))
    places = landed.patch() @ axes.T
    low, high = np.quantile(places, (_SPILT, 1 - _SPILT), axis=0)
    across, along, _ = (high - low) / (1 - 2 * _SPILT)
    # Light that comes to a focus still gets a frame.
    least = _LEAST_FRAME * survey.rig.scene.box(bench.state, survey.rig.piece_name).sides().max()
    width = max(across, along * picture.shape[1] / picture.shape[0], least)
    vectors = (low + high) / 2 @ axes - bench.scene.from_job[:3, 3], axes[0] * width, axes[1]
    return Placement(*(tuple(each.tolist()) for each in vectors))


def is_in_shot(bench: Bench, rig: Rig, points: np.ndarray) -> np.ndarray:
    """Whether the job's camera sees each point of the receiver. Without one, all count."""
    if not (camera := bench.job.camera):
        return np.ones(len(points), bool)
    eye, window = moved(np.array(camera.position), bench.scene.from_job), camera.placement
    right, ways = np.array(window.right), points - eye
    up = normalized(np.array(window.up)) * np.linalg.norm(right) * camera.aspect
    ahead = np.subtract(window.centre, camera.position)
    x, y, depth = np.linalg.solve(np.array([right, up, ahead]).T, ways.T)
    is_in_view = np.maximum(np.abs(x), np.abs(y)) < _SAFE_AREA / 2 * depth
    ray = mi.Ray3f(mi.Point3f(np.broadcast_to(eye, ways.shape).T.copy()), mi.Vector3f(ways.T))
    ray.maxt = mi.Float(0.995)
    is_hidden = rig.geometry(bench.state).is_blocked(ray, mi.Bool(False), mi.Bool(True))
    return np.asarray(is_in_view & ~is_hidden.numpy())


def _mapped(
    bench: Bench,
    survey: Survey,
    unshaped: Landings,
    axes: np.ndarray,
    corner: np.ndarray,
    cell: float,
    shape: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """By [y, x]: each cell's worth, which is negative where a picture should not lie, and whether
    the camera misses it.
    """
    rig, local = survey.rig, unshaped.points @ axes.T
    places = np.floor((local[:, :2] - corner)[:, ::-1] / cell).astype(int)
    is_in = ((places >= 0) & (places < shape)).all(axis=1) & unshaped.is_main
    index, flux = np.ravel_multi_index(tuple(places[is_in].T), shape), unshaped.flux[is_in]
    light, moment = (np.bincount(index, flux * n, shape.prod()) for n in (1, local[is_in, 2]))
    heights = np.where(light > 0, moment / np.maximum(light, 1e-30), moment.sum() / light.sum())
    plan = corner + (np.indices(shape.tolist()).reshape(2, -1).T[:, ::-1] + 0.5) * cell
    points = np.column_stack([plan, heights]) @ axes
    # The dark gaps in a rippled caustic are no reason to look elsewhere.
    smooth = _smoothed(light.reshape(shape)).ravel()
    usual = np.median(smooth[index])
    is_good = (smooth > _DIM * usual) & (light > 0)
    direct = luminance(other_light(rig, bench.state, rig.lights, points, axes[2])[None])[0, :, 0]
    # A picture out of the shadow or out of the shot is better than none.
    is_lit, is_unseen = direct * cell**2 > _WASHED_OUT * usual, ~is_in_shot(bench, rig, points)
    is_lit &= (is_good & ~is_lit).sum() > _ENOUGH * is_good.sum()
    is_good &= ~is_lit
    is_unseen &= (is_good & ~is_unseen).sum() > _ENOUGH * is_good.sum()
    # Light that has come further is moved further by the same slope, and is blurred more.
    throws = lengths_of(points)
    blurs = _blur_by_throw(survey, unshaped) * throws / (_SHARP * cell * is_good.sum() ** 0.5)
    merits, costs = throws / (1 + blurs**2), np.where(is_lit, _COST_OF_LIT, _COST_OF_DIM)
    worth = np.where(is_good, merits / merits[is_good].mean(), -costs)
    return worth.reshape(shape), is_unseen.reshape(shape)


def _blur_by_throw(survey: Survey, unshaped: Landings) -> float:
    soft = survey.soft or unshaped
    both = np.flatnonzero(unshaped.is_main & (soft.depths == unshaped.depths))[::8]
    moves = lengths_of(soft.points[both] - unshaped.points[both])
    return float(np.median(moves / lengths_of(unshaped.points[both]))) if both.size else 0


def _smoothed(light: np.ndarray) -> np.ndarray:
    """The mean of the lit cells nearby."""
    along_y, along_x = (
        np.exp(-0.5 * (np.subtract.outer(*[np.arange(count)] * 2) / 1.5) ** 2)
        for count in light.shape
    )
    return np.asarray(along_y @ light @ along_x / (along_y @ (light > 0) @ along_x + 1e-9))


def _best_frame(
    worth: np.ndarray, is_unseen: np.ndarray, picture: np.ndarray
) -> tuple[np.ndarray, float]:
    """Its middle along x and y, and its width, in cells. Its black border needs no light."""
    sides = np.array(picture.shape[:2]) / max(picture.shape[:2])
    is_lit = picture.max(axis=2) > _BLACK * picture.max()
    ends = [np.flatnonzero(is_lit.any(axis=1 - n))[[0, -1]] for n in range(2)]
    borders = np.array([min(a, n - 1 - b) for (a, b), n in zip(ends, is_lit.shape, strict=True)])
    borders = np.minimum(borders / max(is_lit.shape), _WIDEST_BORDER)
    best = -np.inf, np.divide(worth.shape, 2), 1.0
    for longer in range(2, max(worth.shape) + 1):
        outer = np.maximum(np.round(longer * sides).astype(int), 1)
        y, x = np.minimum((longer * borders).astype(int), (outer - 1) // 2)
        if (outer > worth.shape).any():
            break
        totals = _sums(worth[y : len(worth) - y, x : worth.shape[1] - x], outer - (2 * y, 2 * x))
        totals -= _COST_OF_UNSEEN * _sums(is_unseen, outer)
        # Among places that are about as good, the one nearest to their middle.
        ties = np.argwhere(totals >= totals.max() - 0.05 * abs(totals.max()))
        place = ties[np.argmin(lengths_of(ties - ties.mean(axis=0)))]
        if totals.max() > best[0]:
            best = totals.max(), place + outer / 2, float(min(outer / sides) * sides[1])
    return best[1][::-1], best[2]


def _sums(values: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Over each rectangle of this size, by its first cell."""
    sums = np.pad(values.cumsum(axis=0, dtype=float).cumsum(axis=1), ((1, 0), (1, 0)))
    rows = sums[size[0] :] - sums[: -size[0]]
    return np.asarray(rows[:, size[1] :] - rows[:, : -size[1]])
