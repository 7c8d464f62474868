"""Random numbers that are a pure function of seed, path and depth, so a replay needs no state."""

from __future__ import annotations

import math
from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

# Steps of a Kronecker sequence, as fractions of 2^32: powers of the inverse of x^4 = x + 1's root.
_KRONECKER_STEPS = (3518319155, 2882110345, 2360945575)
_TILE = 4
# Keeps the outermost paths from grazing the sides of a piece that fills the square.
_INSET = 1e-5


@dataclass(frozen=True)
class EmissionSample:
    choice: mi.Float
    primary: mi.Point2f
    secondary: mi.Point2f


@dataclass(frozen=True)
class VertexSample:
    lobe: mi.Float
    direction: mi.Point2f
    roulette: mi.Float
    aperture: mi.Point2f
    connection: mi.Float
    pivot: mi.Float


def rounded_count(paths: int) -> int:
    """The least count of `paths` or more that fills a grid of strata."""
    return math.prod(_grid(paths))


class PathSampler:
    """One lane per path. Neighbouring lanes start side by side, which keeps their rays coherent."""

    def __init__(self, paths: int, seed: int | mi.UInt32, batch: int = 0) -> None:
        self._start(*_grid(paths), seed, batch)

    def _start(self, columns: int, rows: int, seed: int | mi.UInt32, batch: int) -> None:
        self.columns, self.rows = columns, rows
        self._index = dr.arange(mi.UInt32, columns * rows)
        # Opaque, so that one compiled kernel serves every seed and count.
        self._key = [mi.UInt32(seed), mi.UInt32(batch)]
        self._columns, self._rows = mi.UInt32(columns), mi.UInt32(rows)
        dr.make_opaque(self._key, self._columns, self._rows)

    def lanes(self) -> mi.Bool:
        """True for every path."""
        return dr.full(mi.Bool, True, dr.width(self._index))

    def emission(self) -> EmissionSample:
        strip, place = self._index // _TILE, self._index % _TILE
        band = mi.UInt32((mi.Float(strip) + 0.5) / mi.Float(self._columns))
        cell = mi.Point2f(strip - band * self._columns, band * _TILE + place)
        jitter = mi.Point2f(*map(_unit, self._hash(self._index, mi.UInt32(0))[:2]))
        primary = (cell + jitter) / mi.Point2f(self._columns, self._rows)
        shifts = self._hash(mi.UInt32(0), mi.UInt32(1))
        u, v, choice = (
            _unit(self._index * step + shift)
            for step, shift in zip(_KRONECKER_STEPS, shifts, strict=False)
        )
        return EmissionSample(choice, dr.minimum(primary, 1 - 2**-24), mi.Point2f(u, v))

    def vertex(self, depth: mi.UInt32) -> VertexSample:
        """The numbers of the vertex at `depth`, counted from 1."""
        a = [_unit(bits) for bits in self._hash(self._index, 2 * depth)]
        b = [_unit(bits) for bits in self._hash(self._index, 2 * depth + 1)]
        return VertexSample(a[0], mi.Point2f(a[1], a[2]), a[3], mi.Point2f(b[:2]), b[2], b[3])

    def _hash(self, index: mi.UInt32, counter: mi.UInt32) -> list[mi.UInt32]:
        """PCG4D (Jarzynski and Olano 2020): 32-bit products only, which every CPU vectorises."""
        words = [word * 1664525 + 1013904223 for word in (index, counter, *self._key)]
        return _mix([word ^ (word >> 16) for word in _mix(words)])


class JitteredSampler(PathSampler):
    """Takes its points on the light at random.

    A Kronecker sequence that runs along the rows of a grid repeats itself along diagonals, and the
    error of the estimate then shows as stripes. Only the wavelength keeps one, within each tile.
    """

    def emission(self) -> EmissionSample:
        sample = super().emission()
        on_light = mi.Point2f(*map(_unit, self._hash(self._index, mi.UInt32(0))[2:]))
        choice = sample.choice + _unit(self._hash(self._index // _TILE**2, mi.UInt32(1))[3])
        return EmissionSample(choice - dr.floor(choice), sample.primary, on_light)


class LatticeSampler(PathSampler):
    """Paths that start on a regular lattice, row by row, from edge to edge of the unit square."""

    def __init__(self, columns: int, rows: int, seed: int | mi.UInt32) -> None:
        self._start(columns, rows, seed, batch=0)
        self.share = dr.opaque(mi.Float, 1 / ((columns - 1) * (rows - 1)))
        """Of the square, for each cell."""

    def emission(self) -> EmissionSample:
        row = mi.UInt32((mi.Float(self._index) + 0.5) / mi.Float(self._columns))
        node = mi.Point2f(self._index - row * self._columns, row)
        primary = node / mi.Point2f(self._columns - 1, self._rows - 1)
        return EmissionSample(mi.Float(0.5), dr.clip(primary, _INSET, 1 - _INSET), mi.Point2f(0.5))


def _grid(paths: int) -> tuple[int, int]:
    rows = _TILE * max(1, round(math.sqrt(paths) / _TILE))
    return -(-paths // rows), rows


def _mix(words: list[mi.UInt32]) -> list[mi.UInt32]:
    x, y, z, w = words
    x = x + y * w
    y = y + z * x
    z = z + x * y
    return [x, y, z, w + y * z]


def _unit(bits: mi.UInt32) -> mi.Float:
    return mi.Float(mi.Int32(bits >> 8)) * 2**-24
