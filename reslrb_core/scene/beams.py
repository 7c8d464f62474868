"""Sunlight, spent on the piece alone. Mitsuba's own sun spreads its paths over the whole scene."""

from __future__ import annotations

from collections.abc import Sequence

import drjit as dr
import mitsuba as mi
import numpy as np

from ..fabricate.mesh import normalized
from ..job.description import Sun
from ..tracer.randomness import EmissionSample


class Beams:
    """One parallel beam for each sun, just wide enough for `piece`, from behind all obstacles.

    `piece` and each of `obstacles` are points whose hull holds the thing.
    """

    def __init__(
        self, suns: Sequence[Sun], piece: np.ndarray, obstacles: Sequence[np.ndarray]
    ) -> None:
        self._beams = [_beam(sun, piece, obstacles) for sun in suns]

    def emit(self, sample: EmissionSample) -> tuple[mi.Ray3f, mi.Spectrum]:
        chosen = self._beams[0]
        for index, beam in enumerate(self._beams[1:], 1):
            chosen = dr.select(sample.choice * len(self._beams) >= index, beam, chosen)
        corner, across, up, direction, power = chosen
        origin = corner + across * sample.primary.x + up * sample.primary.y
        return mi.Ray3f(mi.Point3f(origin), direction), mi.Spectrum(power) * len(self._beams)


def _beam(sun: Sun, piece: np.ndarray, obstacles: Sequence[np.ndarray]) -> list[mi.Vector3f]:
    direction = normalized(np.array(sun.direction))
    # Along the piece's own x where possible, so that strata line up with its facets.
    guide = np.eye(3)[0 if abs(direction[0]) < 0.9 else 1]
    up = normalized(np.cross(direction, guide))
    axes = np.array([np.cross(up, direction), up, direction])

    low, high = _bounds(piece @ axes.T)
    width, height, depth = high - low
    for near, far in (_bounds(points @ axes.T) for points in obstacles):
        if (near[:2] < high[:2]).all() and (far[:2] > low[:2]).all():
            low[2] = min(low[2], near[2])
    low[2] -= 0.01 * max(depth, high[2] - low[2])

    power = np.array(sun.irradiance) * width * height
    vectors = (low @ axes, width * axes[0], height * axes[1], direction, power)
    beam = [mi.Vector3f(vector.tolist()) for vector in vectors]
    dr.make_opaque(beam)
    return beam


def _bounds(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return points.min(axis=0), points.max(axis=0)
