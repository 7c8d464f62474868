"""A cosine surface as light meets it once it has been exported and finished.

The export's facets, a polish and a renderer's smooth shading are all convolutions, so each only
multiplies the modes by a gain.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import drjit as dr
import mitsuba as mi
import numpy as np

from ..scene.opaque import number
from ..tracer.shapes.slab import HeightField

if TYPE_CHECKING:
    from .slab import SlabFace
    from .surface import Surface

_LEAST_SHIFT_CELLS = 0.01


class FinishedFace:
    """Samples the face on a grid of about cells^2 cells. A `polish` of 0 is smooth shading."""

    def __init__(self, face: SlabFace, surface: Surface, polish: float, cells: int) -> None:
        self._grid = grid = face.grid(cells * math.ceil(face.least_cells / cells))
        spacings, facets = face.cell(grid), face.cell(face.grid(surface.export_cells))
        self._along_y, self._along_x = (
            _matrices(*along, polish, math.sqrt(surface.unit_mm))
            for along in zip(
                surface.phases(grid), surface.frequencies(), facets, spacings, strict=True
            )
        )
        self._floor = mi.Float(face.floor(grid).ravel())
        self._top = number(face.top) if face.top else None
        self._rim = _rim_stencil(face.coverage(grid), polish / spacings) if polish else None
        self._fade, self._faceting = None, 0.0
        if (fade := surface.fade(grid)) is not None:
            self._fade = [mi.Float(each.ravel()) for each in (fade, *np.gradient(fade, *spacings))]
        if polish and cells == surface.export_cells:
            # What the polish leaves of a wave that is one facet long.
            self._faceting = math.exp(-2 * (math.pi * polish / facets.mean()) ** 2)

    def evaluate(self, amplitudes: mi.TensorXf) -> HeightField:
        (y, dy), (x, dx) = self._along_y, self._along_x
        rows = amplitudes @ x
        heights = dr.matmul(y, rows, At=True).array
        slopes = dr.matmul(y, amplitudes @ dx, At=True), dr.matmul(dy, rows, At=True)
        along_x, along_y = (each.array for each in slopes)
        if self._fade is not None:
            fade, by_y, by_x = self._fade
            along_x, along_y = along_x * fade + heights * by_x, along_y * fade + heights * by_y
            heights = heights * fade
        # Detached: a lift only shortens the throw a little, and its derivative is not smooth.
        fixed = dr.detach(heights)
        lift = dr.max(self._floor - fixed)
        if self._top is not None:
            lift = dr.maximum(lift, self._top - dr.max(dr.select(self._floor > 0, fixed, -dr.inf)))
        slopes = self._one_sided(along_x), self._one_sided(along_y)
        return HeightField.of(mi.TensorXf(heights + lift, self._grid), slopes, self._faceting)

    def _one_sided(self, slopes: mi.Float) -> mi.TensorXf:
        result = mi.Float(slopes)
        if self._rim is not None:
            points, taps = self._rim
            inward = sum(dr.gather(mi.Float, slopes, index) * weight for index, weight in taps)
            dr.scatter(result, inward, points)
            dr.eval(result)
        return mi.TensorXf(result, self._grid)


def _matrices(
    phases: np.ndarray, k: np.ndarray, facet: float, spacing: float, polish: float, scale: float
) -> tuple[mi.TensorXf, mi.TensorXf]:
    """By [mode, point]: from amplitudes along one axis to values, and to their derivatives."""

    def interpolation(step: float) -> np.ndarray:
        return np.asarray(np.sinc(np.minimum(k * step / np.pi, 1) / 2) ** 2)

    # The tracer interpolates between the points, and that smoothing is taken off beforehand.
    gain = scale * interpolation(facet) / interpolation(spacing)
    gain *= np.exp(-np.minimum((k * polish) ** 2 / 2, 30))
    value, derivative = gain, gain * k
    if not polish:
        # A vertex's normal is the mean of its six facets', weighted by their angles.
        value, derivative = gain * (3 + np.cos(k * facet)) / 4, gain * np.sin(k * facet) / facet
    cosines, sines = np.cos(phases) * value, -np.sin(phases) * derivative
    return mi.TensorXf(cosines.T.copy()), mi.TensorXf(sines.T.copy())


def _rim_stencil(
    coverage: np.ndarray, sigmas: np.ndarray
) -> tuple[mi.UInt32, list[tuple[mi.UInt32, mi.Float]]] | None:
    """Near the rim a polish averages only over the face, which moves its Gaussian's centre inward.

    Returns those points, and four bilinear taps around each one's centre. `sigmas` are in cells.
    """
    (mass_y, moment_y), (mass_x, moment_x) = map(_moments, coverage.shape, sigmas)
    across = coverage @ mass_x.T
    mass = np.maximum(mass_y @ across, 1e-6)
    shifts = np.stack([moment_y @ across, mass_y @ coverage @ moment_x.T]) / mass
    is_near = (np.abs(shifts).max(axis=0) > _LEAST_SHIFT_CELLS) & (mass > 0.01)
    if np.count_nonzero(is_near) < 2:
        return None
    last = np.array(coverage.shape)[:, None] - 1
    centres = np.clip(np.array(np.nonzero(is_near)) + shifts[:, is_near], 0, last - 1e-3)
    taps = []
    for corner in np.ndindex(2, 2):
        point = centres.astype(int) + np.array(corner)[:, None]
        index = np.ravel_multi_index(tuple(point), coverage.shape)
        taps.append((mi.UInt32(index), mi.Float(np.prod(1 - np.abs(centres - point), axis=0))))
    return mi.UInt32(np.flatnonzero(is_near)), taps


def _moments(count: int, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """By [centre, point]: a Gaussian's integral over the point's cell, and its first moment."""
    edges = np.clip(np.arange(count + 1) - 0.5, 0, count - 1)
    z = np.clip((edges - np.arange(count)[:, None]) / sigma, -5, 5).astype(np.float32)
    below = dr.erf(mi.Float(z.ravel()) / math.sqrt(2)).numpy().reshape(z.shape) / 2
    density = np.exp(-z * z / 2) * np.float32(sigma / math.sqrt(2 * math.pi))
    return np.diff(below), -np.diff(density)
