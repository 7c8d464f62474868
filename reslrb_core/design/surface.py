"""The shaped face as a sum of cosines, in units that are the same for every scene.

A mode of amplitude a and wavenumber k (half waves across the piece) moves light by pi a k pixels.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np

from ..job.limits import NO_LIMITS, Limits
from ..scene.pieces import Piece
from .cosines import Cosines, inverse_norms
from .start import resampled
from .workshop import Workshop

# The cosines reach past the piece. Ending at its rim would hold the rim level, and its light still.
_SPAN = 1.125
_UNSETTLED_MODES = 8


class Surface:
    def __init__(self, piece: Piece, index: int, pixels_per_slope: float, limits: Limits) -> None:
        self._piece, self._index, self._limits = piece, index, limits
        self._workshop: Workshop | None = None
        self._heights = mi.TensorXf()
        side = math.sqrt(math.prod(piece.faces[index].size))
        self._proportions = np.array(piece.faces[index].size[::-1]) / side
        self._unit_mm = dr.opaque(mi.Float, side / pixels_per_slope)
        self.amplitudes = dr.zeros(mi.TensorXf, (1, 1))
        self.base = mi.TensorXf()
        """The heights that the cosines are added to."""
        self.start: np.ndarray | None = None
        """The first base, in place of the unshaped face."""

    def unsettle(self, random: np.random.Generator) -> None:
        """Start from random broad waves, which move the light by about ten pixels."""
        wavenumbers = np.hypot(*np.indices((_UNSETTLED_MODES, _UNSETTLED_MODES)))
        self.amplitudes = mi.TensorXf(random.normal(0, 1 / np.maximum(wavenumbers, 1)))

    def refine(self, cells: int, wavenumber: int) -> None:
        """Go on with about cells^2 cells, and with the modes up to `wavenumber`."""
        rows, columns = np.ceil(self._proportions * wavenumber * _SPAN).astype(int).tolist()
        y, x = (
            0.5 + np.linspace(-0.5, 0.5, max(1, round(cells * share)) + 1) / _SPAN
            for share in self._proportions
        )
        self._cosines = Cosines(y, x, (rows, columns))
        shape, start = (len(y), len(x)), self.start
        if self._workshop:
            # The cosines and what was filled in under them can only change grids together.
            start, self.amplitudes = np.array(self._heights, float), dr.zeros(mi.TensorXf, (1, 1))
        base = self._piece.start(self._index, shape) if start is None else resampled(start, shape)
        self.base = mi.TensorXf(base)
        floor = self._piece.floor(self._index, shape)
        floor = np.where(floor > 0, np.maximum(floor, self._limits.min_thickness or 0), floor)
        self._floor = mi.Float(floor.ravel())
        if self._limits != NO_LIMITS:
            self._limits.check_fits(floor.max(), f'The thickness of "{self._piece.name}"')
            self._workshop = Workshop(self._limits, floor, self._piece.faces[self._index].size)
        kept = self.amplitudes.numpy()[:rows, :columns]
        padding = ((0, rows - kept.shape[0]), (0, columns - kept.shape[1]))
        self.amplitudes = mi.TensorXf(np.pad(kept, padding))

    def squared_wavenumbers(self) -> np.ndarray:
        along_y, along_x = (
            np.arange(count) / (share * _SPAN)
            for count, share in zip(self.amplitudes.shape, self._proportions, strict=True)
        )
        return np.asarray(np.add.outer(along_y**2, along_x**2))

    def compliance(self) -> np.ndarray:
        """Per mode, one over the mean squared movement of light at unit amplitude."""
        squares = self.squared_wavenumbers()
        squares[0, 0] = np.inf
        return np.asarray(inverse_norms(self.amplitudes.shape) / (squares * (np.pi * _SPAN) ** 2))

    def heights(self, is_attached: bool) -> mi.TensorXf:
        """Lifted, so that the piece is nowhere thinner than its blank. Final, unless attached."""
        relief = self._cosines.synthesize(self.amplitudes)
        z = dr.fma(relief.array, self._unit_mm, self.base.array)
        dr.eval(z)
        if self._workshop:
            made = self._workshop.nearer(z) if is_attached else self._workshop.within(z)
            self.base, z = self.base + mi.TensorXf(made - z, relief.shape), made
            dr.eval(self.base, z)
        self._heights = mi.TensorXf(z + dr.max(self._floor - z), relief.shape)
        dr.eval(self._heights)
        dr.set_grad_enabled(self._heights, is_attached)
        return self._heights

    def gradient(self) -> mi.TensorXf:
        """By amplitude, of the latest heights."""
        return self._cosines.correlate(self.vertex_gradient() * self._unit_mm)

    def vertex_gradient(self) -> mi.TensorXf:
        gradient = dr.grad(self._heights)
        return dr.select(dr.isfinite(gradient), gradient, 0)

    def rise_for_a_pixel(self) -> mi.Float:
        """How far a vertex must rise to move the light of its facets by a pixel."""
        return self._unit_mm / math.sqrt(math.prod(self.base.shape))


@dataclass(frozen=True)
class Sculpture:
    """A piece, and a surface for each of its free faces."""

    piece: Piece
    surfaces: list[Surface]

    def start(self) -> list[mi.TensorXf] | None:
        return [mi.TensorXf(each.start) for each in self.surfaces if each.start is not None] or None

    def install(self, is_attached: bool = False) -> None:
        self.piece.set_heights([surface.heights(is_attached) for surface in self.surfaces])
