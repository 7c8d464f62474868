"""Lines and cubic Bézier curves as chains of points. A point is a complex number here."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from ..image.raster import Unreadable

Segment = Sequence[complex]
"""The end of a line, or the two handles and the end of a curve."""

MOST_SEGMENTS = 10_000

# How far a chord may stray from its curve: as a share of the drawing, and of the curve's own line.
_OF_DRAWING, _OF_LINE = 2e-5, 6e-4
_MOST_CHORDS = 128
# As a share of the chord. Programs round their numbers, and differ in the handles of an arc.
_ARC_HANDLES = 1e-3
_WIDEST_CHORD_ANGLE = 0.1


def check_count(segments: int) -> None:
    if segments > MOST_SEGMENTS:
        raise Unreadable(f"has more than {MOST_SEGMENTS} lines and curves. Simplify it")


def flattened(start: complex, segments: Sequence[Segment], extent: float) -> np.ndarray:
    """By point and axis. `extent` is the size of the whole drawing."""
    controls = np.array([start, *(point for each in segments for point in each)])
    own_extent = max(np.ptp(controls.real), np.ptp(controls.imag))
    tolerance = min(_OF_DRAWING * extent, _OF_LINE * own_extent)
    points = [start]
    for *handles, end in segments:
        if handles and tolerance:
            points += _between(points[-1], handles[0], handles[1], end, tolerance).tolist()
        points.append(end)
    return np.array(points, complex).view(float).reshape(-1, 2)


def _between(a: complex, b: complex, c: complex, d: complex, tolerance: float) -> np.ndarray:
    if sweep := _sweep(a, b, c, d):
        radial = (d - a) / (cmath.exp(1j * sweep) - 1)
        step = min(math.sqrt(8 * tolerance / abs(radial)), _WIDEST_CHORD_ANGLE)
        return np.asarray(a + radial * np.expm1(1j * sweep * _steps(abs(sweep) / step)))
    bend = max(abs(a - 2 * b + c), abs(b - 2 * c + d))
    t = _steps(math.sqrt(0.75 * bend / tolerance))
    return np.asarray((1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d)


def _sweep(a: complex, b: complex, c: complex, d: complex) -> float:
    """The angle of the arc that a curve stands for, or 0. Exports write a true circle as one."""
    if a in (b, d):
        return 0
    sweep = 2 * cmath.phase((d - a) / (b - a))
    handle = (d - a) / (3 * math.cos(sweep / 4) ** 2 or 1)
    turn = cmath.exp(0.5j * sweep)
    error = max(abs(a + handle / turn - b), abs(d - handle * turn - c))
    return sweep if 1e-3 < abs(sweep) < 1.6 and error < _ARC_HANDLES * abs(d - a) else 0


def _steps(chords: float) -> np.ndarray:
    count = min(math.ceil(chords), _MOST_CHORDS)
    return np.arange(1, count) / max(count, 1)
