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

_CELLS = 72
# Of the usual irradiance in the patch: too little of the piece's light, and too much of other.
_DIM, _WASHED_OUT = 0.3, 0.3
# In good cells, what a frame loses for one that is dim, and for one that cannot show a picture.
_COST_OF_DIM, _COST_OF_UNFIT = 4, 30
_NEARLY_ALL, _ENOUGH = 0.9, 0.1
_SAME_PLANE, _SAME_SIDE = np.cos(np.radians([2, 45]))
_SAFE_AREA = 0.96


def lit_side(unshaped: Landings) -> np.ndarray:
    """The receiver's normal where most light lands. Of a floor with walls, that of the floor."""
    normals, flux = (each[unshaped.is_main][::7] for each in (unshaped.normals, unshaped.flux))
    candidates = normals[:: len(normals) // 16 + 1]
    shares = flux @ (normals @ candidates.T > _SAME_PLANE) / flux.sum()
    found = candidates[np.argmax(shares)] if shares.max() > 0.4 else flux @ normals
    return normalized(found.astype(float))


def find_placement(bench: Bench, survey: Survey, aspect: float) -> Placement:
    """For a picture whose width is `aspect` times its height."""
    normal, camera = lit_side(survey.sharp), bench.job.camera
    # On a level receiver, the picture's lines run across the shot.
    axes = upright_axes(normal, camera and np.cross(normal, camera.placement.right))
    unshaped = survey.sharp.among(
        survey.sharp.is_main & (survey.sharp.normals @ normal > _SAME_SIDE)
    )
    box = Box.around(unshaped.core(), axes)
    cell = max(box.sides()[:2].max() / _CELLS, 1e-9)
    worth, centre, size = _worth(bench, survey.rig, unshaped, box, cell), box.centre(), box.sides()
    corners = box.corners()
    if np.mean(worth > 0) <= _NEARLY_ALL or not is_in_shot(bench, survey.rig, corners).all():
        corner, cells = _best_rectangle(worth, aspect)
        size = cells * cell
        centre = np.append(box.low[:2] + corner * cell + size / 2, centre @ normal) @ axes
    vectors = (
        centre - bench.scene.from_job[:3, 3],
        axes[0] * min(size[0], size[1] * aspect),
        axes[1],
    )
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


def _worth(bench: Bench, rig: Rig, unshaped: Landings, box: Box, cell: float) -> np.ndarray:
    """By [y, x] over the box. Negative where a picture should not lie."""
    shape = np.maximum(np.round(box.sides()[1::-1] / cell).astype(int), 1)
    places = np.floor((unshaped.points @ box.axes.T - box.low)[:, 1::-1] / cell).astype(int)
    is_in = ((places >= 0) & (places < shape)).all(axis=1) & unshaped.is_main
    index, flux = np.ravel_multi_index(tuple(places[is_in].T), shape), unshaped.flux[is_in]
    light, *moments = (
        np.bincount(index, flux * each, shape.prod()) for each in (1, *unshaped.points[is_in].T)
    )
    points = np.stack(moments, axis=1) / np.maximum(light, 1e-30)[:, None]
    # The dark gaps in a rippled caustic are no reason to look elsewhere.
    smooth = _smoothed(light.reshape(shape)).ravel()
    usual = np.median(smooth[index])
    is_good, is_unfit = smooth > _DIM * usual, light == 0
    direct = luminance(other_light(rig, bench.state, rig.lights, points, box.axes[2])[None])
    in_shadow = direct[0, :, 0] * cell**2 < _WASHED_OUT * usual
    # A picture out of the shadow or out of the shot is better than none.
    for is_fit in (in_shadow, is_in_shot(bench, rig, points)):
        if (is_good & is_fit & ~is_unfit).sum() > _ENOUGH * (is_good & ~is_unfit).sum():
            is_unfit |= ~is_fit
    # Light that has come further is moved further by the same slope.
    throws = lengths_of(points)
    worth = np.where(is_good, throws / throws[is_good & ~is_unfit].mean(), -_COST_OF_DIM)
    return np.where(is_unfit, -_COST_OF_UNFIT, worth).reshape(shape)


def _smoothed(light: np.ndarray) -> np.ndarray:
    """The mean of the lit cells nearby."""
    along_y, along_x = (
        np.exp(-0.5 * (np.subtract.outer(*[np.arange(count)] * 2) / 1.5) ** 2)
        for count in light.shape
    )
    return np.asarray(along_y @ light @ along_x / (along_y @ (light > 0) @ along_x + 1e-9))


def _best_rectangle(worth: np.ndarray, aspect: float) -> tuple[np.ndarray, np.ndarray]:
    """Its lowest corner and its size, in cells along x and y."""
    sums, candidates = np.pad(worth.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0))), []
    for longer in range(1, max(worth.shape) + 1):
        width, height = (max(1, round(longer * min(each, 1))) for each in (aspect, 1 / aspect))
        if height <= worth.shape[0] and width <= worth.shape[1]:
            rows = sums[height:] - sums[:-height]
            totals = rows[:, width:] - rows[:, :-width]
            # Among places that are as good, the one nearest to their middle.
            ties = np.argwhere(totals >= totals.max() - 0.02 * abs(totals.max()))
            y, x = ties[np.argmin(lengths_of(ties - ties.mean(axis=0)))]
            candidates.append((totals[y, x], x, y, width, height))
    best = np.array(max(candidates)[1:])
    return best[:2], best[2:]
