"""A free face as a sum of cosines, in units that are the same for every scene.

A mode of amplitude a and wavenumber k (half waves across the piece) moves light by pi a k pixels.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Protocol

import mitsuba as mi
import numpy as np

from ...scene.pieces import Piece
from ...tracer.shapes.slab import HeightField
from ..cosines import inverse_norms
from .polish import FinishedFace

# The cosines reach past the piece. Ending at its rim would hold the rim level, and its light still.
_SPAN = 1.125
_START_CELLS = 128
# Weighs bending against misfit, and so decides how given heights go on past the rim.
_STIFFNESS = 1e-14
_RANDOM_MODES = 8
_KNEE, _STEEPENING = 10, 0.2


class Face(Protocol):
    def evaluate(self, amplitudes: mi.TensorXf) -> HeightField:
        """Differentiably, as light meets it."""


@dataclass(frozen=True)
class CosineSurface:
    piece: Piece
    index: int
    unit_mm: float
    least_thickness: float
    export_cells: int
    values: mi.TensorXf
    """The amplitudes, by the mode's number along y and along x."""
    top: float = 0
    """The face is lifted until its highest point is at least this high."""

    @property
    def size(self) -> np.ndarray:
        """In millimetres, along y and along x."""
        return np.array(self.piece.faces[self.index].size[::-1])

    @property
    def side(self) -> float:
        """Of a square with the same area."""
        return math.sqrt(self.size.prod())

    def grid(self, cells: int) -> tuple[int, int]:
        return self.piece.faces[self.index].grid(cells)

    def at(self, values: mi.TensorXf) -> CosineSurface:
        return replace(self, values=values)

    def through(self, heights: np.ndarray | None) -> CosineSurface:
        """Fitted to heights on a grid, or to the unshaped face."""
        if heights is None or min(heights.shape) < 2 * _RANDOM_MODES:
            heights = self.piece.start(self.index, self.grid(_START_CELLS))
        # The lift restores the mean. Without it, a flat face has amplitudes of exactly zero.
        return self.fitted_to(heights - heights.min())

    def fitted_to(self, heights: np.ndarray) -> CosineSurface:
        """With the cosines whose sum comes nearest to these values on a grid."""
        amplitudes = heights.astype(float) / self.unit_mm
        for count in heights.shape:
            modes = np.arange(math.ceil((count - 1) * _SPAN * 0.75))
            basis = np.cos(_phases(count, len(modes)))
            bending = np.diag(_STIFFNESS * count * modes**4.0)
            amplitudes = np.linalg.solve(basis.T @ basis + bending, basis.T @ amplitudes).T
        return self.at(mi.TensorXf(amplitudes.copy()))

    def disturbed(self, random: np.random.Generator, pixels: float) -> CosineSurface:
        """By random broad waves, which move the light by about so many pixels."""
        amplitudes = np.array(self.values)
        broad = amplitudes[:_RANDOM_MODES, :_RANDOM_MODES]
        broad += random.normal(0, pixels / 10 / np.maximum(np.hypot(*np.indices(broad.shape)), 1))
        return self.at(mi.TensorXf(amplitudes))

    def refined(self, level: int) -> CosineSurface:
        """With the wavenumbers up to `level`."""
        rows, columns = np.ceil(self.size / self.side * level * _SPAN).astype(int) + 1
        kept = np.array(self.values)[:rows, :columns]
        padding = ((0, rows - kept.shape[0]), (0, columns - kept.shape[1]))
        return self.at(mi.TensorXf(np.pad(kept, padding)))

    def blurred(self, sigma: float) -> CosineSurface:
        """By a Gaussian of so many millimetres."""
        along_y, along_x = (
            np.exp(-np.minimum((k * sigma) ** 2 / 2, 30)) for k in self.frequencies()
        )
        return self.at(mi.TensorXf(np.array(self.values) * np.outer(along_y, along_x)))

    def preconditioner(self) -> np.ndarray:
        """It falls as about k^-2.4."""
        return np.asarray(self.compliance() / (self.squares() + _KNEE**2) ** _STEEPENING)

    def compliance(self) -> np.ndarray:
        """Per mode, one over the mean squared movement of the light at unit amplitude."""
        squares = np.where(self.squares() > 0, self.squares(), np.inf)
        return np.asarray(inverse_norms(self.values.shape) / (np.pi**2 * squares))

    def squares(self) -> np.ndarray:
        """Of the modes' wavenumbers."""
        along_y, along_x = (each * self.side / np.pi for each in self.frequencies())
        return np.asarray(np.add.outer(along_y**2, along_x**2))

    def frequencies(self) -> list[np.ndarray]:
        """In radians a millimetre, of the modes along y and along x."""
        lengths = zip(self.values.shape, self.size * _SPAN, strict=True)
        return [np.pi * np.arange(count) / length for count, length in lengths]

    def phases(self, grid: tuple[int, int]) -> list[np.ndarray]:
        """By [point, mode], along y and along x."""
        return [_phases(*counts) for counts in zip(grid, self.values.shape, strict=True)]

    def floor(self, grid: tuple[int, ...]) -> np.ndarray:
        floor = self.piece.floor(self.index, grid)
        return np.where(floor > 0, np.maximum(floor, self.least_thickness), floor)

    def finished(self, polish: float, cells: int) -> Face:
        return FinishedFace(self, polish, cells)

    def cosines(self) -> np.ndarray:
        """Their sum in millimetres, on the grid that is exported."""
        along_y, along_x = map(np.cos, self.phases(self.grid(self.export_cells)))
        return np.asarray(along_y @ np.array(self.values, float) @ along_x.T * self.unit_mm)

    def cut_heights(self) -> np.ndarray:
        """What the workshop's limits apply to."""
        return self.heights()

    def heights(self) -> np.ndarray:
        """The samples that are exported, lifted until they clear the floor and reach the top."""
        heights = self.cosines()
        floor = self.floor(heights.shape)
        lift = max(np.max(floor - heights), self.top - heights[floor > 0].max())
        return np.asarray(heights + lift, np.float32)


def _phases(points: int, modes: int) -> np.ndarray:
    return np.pi * np.outer(0.5 + np.linspace(-0.5, 0.5, points) / _SPAN, np.arange(modes))
