"""The shaped face as a sum of cosines, in units that are the same for every scene.

A mode of amplitude a and wavenumber k (half waves across the piece) moves light by pi a k pixels.
"""

from __future__ import annotations

import math

import drjit as dr
import mitsuba as mi
import numpy as np

from ..fabricate.relief import Relief
from .cosines import Cosines, inverse_norms
from .start import resampled

# The cosines reach past the piece. Ending at its rim would hold the rim level, and its light still.
_SPAN = 1.125


class Surface:
    def __init__(self, blank: Relief, pixels_per_slope: float) -> None:
        self._blank = blank
        side = math.sqrt(math.prod(blank.size))
        self._proportions = np.array(blank.size[::-1]) / side
        self._unit_mm = dr.opaque(mi.Float, side / pixels_per_slope)
        self._thickness = dr.opaque(mi.Float, float(blank.heights.min()))
        self.amplitudes = dr.zeros(mi.TensorXf, (1, 1))
        self._base: mi.TensorXf | None = None

    def start_from(self, heights: np.ndarray) -> None:
        """The cosines are then added to these heights."""
        self._base = mi.TensorXf(heights)

    def refine(self, cells: int, wavenumber: int) -> None:
        """Go on with about cells^2 cells, and with the modes up to `wavenumber`."""
        rows, columns = np.ceil(self._proportions * wavenumber * _SPAN).astype(int).tolist()
        y, x = (
            0.5 + np.linspace(-0.5, 0.5, max(1, round(cells * share)) + 1) / _SPAN
            for share in self._proportions
        )
        self._cosines = Cosines(y, x, (rows, columns))
        if self._base is not None:
            self._base = mi.TensorXf(resampled(self._base.numpy().astype(float), (len(y), len(x))))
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

    def heights(self) -> mi.TensorXf:
        """Lifted, so that the piece is nowhere thinner than its blank."""
        relief = self._cosines.synthesize(self.amplitudes)
        z = relief.array * self._unit_mm + (0 if self._base is None else self._base.array)
        dr.eval(z)
        lifted = z - dr.min(z) + self._thickness
        dr.eval(lifted)
        return mi.TensorXf(lifted, relief.shape)

    def amplitude_gradient(self, height_gradient: mi.TensorXf) -> mi.TensorXf:
        finite = dr.select(dr.isfinite(height_gradient), height_gradient, 0)
        return self._cosines.correlate(finite * self._unit_mm)

    def relief(self) -> Relief:
        return Relief(self._blank.size, self.heights().numpy().copy(), self._blank.to_world)
