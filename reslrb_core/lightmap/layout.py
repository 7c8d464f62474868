"""Where charts are needed, as a few photons show that are traced ahead of the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields

import drjit as dr
import mitsuba as mi
import numpy as np

from ..geometry.mesh import normalized
from ..scene.boxes import Box
from ..scene.landings import upright_axes
from .charts import BORDER, CLEARANCE, SOME_FACING, Chart, ChartFilm
from .photons import Photons
from .scene import BakeScene

_LEAST_WIDTH = 0.05  # of the first piece
_MOST_ASPECT = 8
# A spray of light is left to the next chart, so that this one has its texels for the caustic.
_CORE, _CORE_WIDTHS, _STRAY = 0.15, 2.2, 0.002
# Of the depth of all that is lit. Faces that a wider gap parts may hide each other.
_GAP = 0.1


def lay_out(
    scene: BakeScene,
    scouts: Sequence[Photons],
    texels: float,
    most: int,
    neglected: float,
    least_flux: float,
) -> tuple[list[Chart], float, float]:
    """Charts for all but a `neglected` share of the light, its flux, and the share that they miss.

    Each gets of the `texels` by the light that is left for it. `least_flux` is worth no chart.
    """
    points, normals, flux, ways = as_arrays(scouts)
    photons = Photons(
        mi.Point3f(points.T), mi.Vector3f(normals.T), mi.Color3f(flux.T), mi.Vector3f(ways.T)
    )
    weights, charts = flux.sum(axis=1, dtype=float), list[Chart]()
    total, least_width = weights.sum(), _LEAST_WIDTH * scene.boxes[0].sides().max()
    while weights.sum() > max(neglected * total, least_flux) and len(charts) < most:
        is_left = weights > 0
        axes = upright_axes(_main_normal(normals[is_left], weights[is_left]))
        is_left &= normals @ axes[2] > SOME_FACING
        box = _box(axes, points[is_left] @ axes.T, weights[is_left], least_width)
        share = weights[is_left].sum() / total / (1 + len(charts) / 2)
        charts.append(Chart(box, texels * share, scene.receivers_alone))
        left = weights * ChartFilm(charts[-1:]).add(photons, mi.Float(0)).numpy()
        charts[-1].towards_light, weights = normalized((weights - left) @ ways), left
    missed = weights.sum() / total if weights.sum() > least_flux else 0
    return charts, float(total), float(missed)


def as_arrays(batches: Sequence[Photons]) -> list[np.ndarray]:
    """Each of their fields, by photon."""
    dr.eval(batches)
    return [
        np.hstack([getattr(each, field.name).numpy() for each in batches]).T
        for field in fields(Photons)
    ]


def _box(axes: np.ndarray, points: np.ndarray, weights: np.ndarray, least_width: float) -> Box:
    """Around the bulk of the light, in the layer that has most."""
    order = np.argsort(points[:, 2])
    points, weights, heights = points[order], weights[order], points[order, 2]
    least_gap = max(_GAP * np.ptp(heights), CLEARANCE * np.ptp(points, axis=0).max())
    layers = np.cumsum(np.diff(heights, prepend=heights[0]) > least_gap)
    is_in = layers == np.argmax(np.bincount(layers, weights))
    points, weights = points[is_in], weights[is_in]

    low, high = _bounds(points[:, :2], weights, _CORE)
    reach = _CORE_WIDTHS * np.maximum(high - low, least_width) / 2
    is_in = (np.abs(points[:, :2] - (low + high) / 2) <= reach).all(axis=1)
    points, weights = points[is_in], weights[is_in]
    low, high = _bounds(points[:, :2], weights, _STRAY)
    half = np.maximum(high - low, least_width) / (2 - 4 * BORDER)
    half = np.append(np.maximum(half, half.max() / _MOST_ASPECT), np.ptp(points[:, 2]) / 2)
    half[2] += 4 * CLEARANCE * half[:2].max()
    centre = np.append(low + high, points[0, 2] + points[-1, 2]) / 2
    return Box(axes, centre - half, centre + half)


def _bounds(points: np.ndarray, weights: np.ndarray, beyond: float) -> np.ndarray:
    """Along each axis, with this share of the weight beyond either end."""
    wanted = np.array([beyond, 1 - beyond]) * weights.sum()
    return np.transpose(
        [
            points[order[np.searchsorted(np.cumsum(weights[order]), wanted)], axis]
            for axis, order in enumerate(np.argsort(points, axis=0).T)
        ]
    )


def _main_normal(normals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Climbs to the commonest normal: the mean of a box's lit faces is none of them."""
    stride = len(normals) // 2048 + 1
    normals, weights = normals[::stride].astype(float), weights[::stride]
    guesses = normals[:: len(normals) // 32 + 1]
    normal = guesses[np.argmax(weights @ np.square(np.maximum(normals @ guesses.T, 0)))]
    for _ in range(8):
        normal = normalized(weights * np.maximum(normals @ normal - 0.3, 0) @ normals)
    return np.asarray(normal)
