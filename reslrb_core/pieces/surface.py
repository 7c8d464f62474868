"""A face's relief as a sum of cosines, in units that are the same for every scene.

A mode of amplitude a and wavenumber k (half waves across the face) moves light by pi a k pixels.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import mitsuba as mi
import numpy as np

from .base import Face, Sampler
from .window import Window

# The cosines reach past the piece. Ending at its rim would hold the rim level, and its light still.
_SPAN = 1.125
# Weighs bending against misfit, and so decides how a given relief goes on past the rim.
_STIFFNESS = 1e-14
_RANDOM_MODES = 8
_KNEE, _STEEPENING = 10, 0.2
# Where the fade is fainter than about this, a given relief says little of the cosines.
_FAINT = 0.1


@dataclass(frozen=True)
class Surface:
    face: Face
    unit_mm: float
    export_cells: int
    window: Window | None = None
    """The part of the face that may move. None is all of it."""
    frees_rim: bool = False
    values: mi.TensorXf = field(default_factory=lambda: mi.TensorXf(np.zeros((32, 32))))
    """The amplitudes, by the mode's number along y and along x."""

    @property
    def zoom(self) -> float:
        """How many times wider the face is than its moving part."""
        return self.window.share**-0.5 if self.window else 1

    def at(self, values: mi.TensorXf) -> Surface:
        return replace(self, values=values)

    def at_rest(self) -> Surface:
        return self.at(mi.TensorXf(np.zeros(self.values.shape)))

    def fade(self, grid: tuple[int, int]) -> np.ndarray | None:
        """Multiplies the cosines: the face's own fade, and the window."""
        own, window = (
            self.face.fade(grid, self.frees_rim),
            self.window.on(grid) if self.window else None,
        )
        return window if own is None else own * (1 if window is None else window)

    def through(self, heights: np.ndarray) -> Surface:
        """With the cosines that come nearest to these exported heights."""
        relief = self.face.relief_of(heights).astype(float)
        if min(relief.shape) < 2 * _RANDOM_MODES:
            return self
        if (fade := self.fade((relief.shape[0], relief.shape[1]))) is not None:
            relief *= fade * (1 + _FAINT**2) / (fade**2 + _FAINT**2)
        amplitudes = relief / self.unit_mm
        for count in relief.shape:
            modes = np.arange(math.ceil((count - 1) * _SPAN * 0.75))
            basis = np.cos(_phases(count, len(modes)))
            bending = np.diag(_STIFFNESS * count * modes**4.0)
            amplitudes = np.linalg.solve(basis.T @ basis + bending, basis.T @ amplitudes).T
        return self.at(mi.TensorXf(amplitudes.copy()))

    def disturbed(self, random: np.random.Generator, pixels: float) -> Surface:
        """By random broad waves, which move the light by about so many pixels."""
        amplitudes = np.array(self.values)
        broad = amplitudes[:_RANDOM_MODES, :_RANDOM_MODES]
        broad += random.normal(0, pixels / 10 / np.maximum(np.hypot(*np.indices(broad.shape)), 1))
        return self.at(mi.TensorXf(amplitudes))

    def refined(self, level: int) -> Surface:
        """With up to `level` half waves across the moving part, as far as the face holds them."""
        level_across = min(level * self.zoom, 0.75 * self.face.most_cells)
        rows, columns = np.ceil(self.face.size / self.face.side * level_across * _SPAN).astype(int)
        kept = np.array(self.values)[: rows + 1, : columns + 1]
        padding = ((0, rows + 1 - kept.shape[0]), (0, columns + 1 - kept.shape[1]))
        return self.at(mi.TensorXf(np.pad(kept, padding)))

    def raised_on(self, heights: np.ndarray) -> Surface:
        """With its relief added to these heights, and not to the unshaped face."""
        along_y, along_x = map(np.cos, self.phases((heights.shape[0], heights.shape[1])))
        return self.through(heights + along_y @ np.array(self.values) @ along_x.T * self.unit_mm)

    def blurred(self, sigma: float) -> Surface:
        return self.at(mi.TensorXf(np.array(self.values) * np.outer(*self.gains(sigma))))

    def gains(self, sigma: float) -> list[np.ndarray]:
        """What a Gaussian blur of so many millimetres leaves of the modes along y and along x."""
        return [np.exp(-np.minimum((k * sigma) ** 2 / 2, 30)) for k in self.frequencies()]

    def preconditioner(self) -> np.ndarray:
        """It falls as about k^-2.4."""
        return np.asarray(self.compliance() / (self.squares() + _KNEE**2) ** _STEEPENING)

    def compliance(self) -> np.ndarray:
        """Per mode, one over the mean squared movement of the light at unit amplitude."""
        squares = np.maximum(self.squares(), 1 - self.zoom**-2)
        squares = np.where(squares > 0, squares, np.inf) * self.zoom**4
        return np.asarray(1 / (self.mean_squares() * np.pi**2 * squares))

    def mean_squares(self) -> np.ndarray:
        """Of each mode, at unit amplitude."""
        return 1 / np.outer(*(np.minimum(np.arange(n) + 1, 2) for n in self.values.shape))

    def squares(self) -> np.ndarray:
        """Of the modes' wavenumbers, in half waves across the moving part."""
        along_y, along_x = (k * self.face.side / self.zoom / np.pi for k in self.frequencies())
        return np.asarray(np.add.outer(along_y**2, along_x**2))

    def frequencies(self) -> list[np.ndarray]:
        """In radians a millimetre, of the modes along y and along x."""
        lengths = zip(self.values.shape, self.face.size * _SPAN, strict=True)
        return [np.pi * np.arange(count) / length for count, length in lengths]

    def phases(self, grid: tuple[int, int]) -> list[np.ndarray]:
        """By [point, mode], along y and along x."""
        return [_phases(*counts) for counts in zip(grid, self.values.shape, strict=True)]

    def sampler(self, polish: float, cells: int | None = None) -> Sampler:
        """On a grid with so many `cells` across the moving part, or on that of the export."""
        across = round(cells * self.zoom) if cells else self.export_cells
        return self.face.sampler(self, polish, min(across, max(self.export_cells, cells or 0)))

    def relief(self) -> np.ndarray:
        """In millimetres, on the grid that is exported."""
        along_y, along_x = map(np.cos, self.phases(grid := self.face.grid(self.export_cells)))
        relief = along_y @ np.array(self.values, float) @ along_x.T * self.unit_mm
        return np.asarray(relief if (fade := self.fade(grid)) is None else relief * fade)

    def heights(self) -> np.ndarray:
        """The samples that are exported."""
        return self.face.heights(self.relief())


def _phases(points: int, modes: int) -> np.ndarray:
    return np.pi * np.outer(0.5 + np.linspace(-0.5, 0.5, points) / _SPAN, np.arange(modes))
