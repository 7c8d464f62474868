"""A sum of cosines as a displacement along the normals of a modelled surface.

It is multiplied by a fade, which is zero at the edge of the region that may move, and then clipped
to the clearance, so that no value of the unknowns lets a piece pass through anything.
"""

from __future__ import annotations

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np

from ...image.files import resized
from ...scene.displaced_piece import DisplacedPiece
from ...tracer.shapes.slab import HeightField
from .surface import CosineSurface

# Where the fade is fainter than about this, given heights say little of the cosines.
_FAINT = 0.1


@dataclass(frozen=True)
class DisplacedSurface(CosineSurface):
    piece: DisplacedPiece

    def grid(self, cells: int) -> tuple[int, int]:
        return self.piece.grids[self.index]

    def fade(self) -> np.ndarray:
        return self.piece.clearances[self.index].fade

    def floor(self, grid: tuple[int, ...]) -> np.ndarray:
        return self.piece.floor(self.index, grid)

    def through(self, heights: np.ndarray | None) -> CosineSurface:
        if heights is None:
            return self.fitted_to(np.zeros((32, 32)))
        rise, fade = heights - self.piece.sampled(self.index, heights.shape)[0], self.fade()
        rows, columns = fade.shape
        distances = resized(rise, columns, rows, is_smooth=True) * self.piece.facings[self.index]
        return self.fitted_to(distances * fade * (1 + _FAINT**2) / (fade**2 + _FAINT**2))

    def finished(self, polish: float, cells: int) -> _FinishedDisplacement:
        return _FinishedDisplacement(self, polish)

    def cut_heights(self) -> np.ndarray:
        return np.asarray(self.cosines() * self.fade())

    def heights(self) -> np.ndarray:
        room, rest = self.piece.clearances[self.index], self.piece.start(self.index, ())
        heights = rest + self.cut_heights() / self.piece.facings[self.index]
        return np.asarray(np.clip(heights, room.lowest, room.highest), np.float32)

    def room(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest displacement, by grid point."""
        room, rest = self.piece.clearances[self.index], self.piece.start(self.index, ())
        facing = self.piece.facings[self.index]
        return (room.lowest - rest) * facing, (room.highest - rest) * facing


class _FinishedDisplacement:
    def __init__(self, surface: DisplacedSurface, polish: float) -> None:
        self._piece, self._index = surface.piece, surface.index
        self._y, self._x = (
            mi.TensorXf(np.cos(phases) * np.exp(-np.minimum((k * polish) ** 2 / 2, 30)))
            for phases, k in zip(
                surface.phases(surface.grid(0)), surface.frequencies(), strict=True
            )
        )
        facing = surface.piece.facings[surface.index]
        self._gain, self._lowest, self._highest = (
            mi.Float((each / facing).ravel())
            for each in (surface.fade() * surface.unit_mm, *surface.room())
        )

    def evaluate(self, amplitudes: mi.TensorXf) -> HeightField:
        cosines = dr.matmul(self._y @ amplitudes, self._x, Bt=True).array
        rise = dr.clip(cosines * self._gain, self._lowest, self._highest)
        return self._piece.risen(self._index, rise)
