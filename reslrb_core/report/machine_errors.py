"""Models of what a machine leaves on a face, as amplitudes to add to a surface's cosines."""

from __future__ import annotations

import numpy as np

from ..pieces.surface import Surface

# In millimetres. Waviness is noise between Gaussian blurs of these sigmas.
_FINE, _BROAD = 1, 5
_MICRON = 1e-3
_HARMONICS = 3


def waves(surface: Surface, random: np.random.Generator) -> np.ndarray:
    """With an RMS of one micron, less those that are finer than the surface's cosines."""
    along_y, along_x = surface.frequencies()
    gains = _band(np.hypot.outer(along_y, along_x))
    # The integral of the squared band over a quadrant, and from it the sum over all modes.
    fine, broad = _FINE**2, _BROAD**2
    power = np.pi / 4 * (1 / fine + 1 / broad - 4 / (fine + broad)) / (along_y[1] * along_x[1])
    return _noise(surface, gains / np.sqrt(power), random)


def tool_marks(surface: Surface, random: np.random.Generator) -> np.ndarray:
    """The same waviness, as passes along the longer side that lie too high or too low."""
    across = int(np.argmin(surface.face.size))
    frequencies, gains = surface.frequencies()[across], np.zeros(surface.values.shape)
    integral = np.pi**0.5 / 2 * (1 / _FINE + 1 / _BROAD - 2 * 2**0.5 / np.hypot(_FINE, _BROAD))
    np.moveaxis(gains, across, 0)[:, 0] = _band(frequencies) * np.sqrt(frequencies[1] / integral)
    return _noise(surface, gains, random)


def terraces(surface: Surface, layer: float) -> np.ndarray:
    """What rounding its heights to layers adds, as when it is printed lying flat."""
    heights = surface.heights().astype(float)
    grid, cell = (heights.shape[0], heights.shape[1]), surface.face.cell(heights.shape)
    phases = 2 * np.pi * heights / layer
    turns = np.hypot(*np.gradient(phases))
    # A sawtooth's series, without the teeth that are too narrow for the grid.
    error = sum(
        (-1) ** n / (np.pi * n) * np.sin(n * phases) * np.exp(-((n * turns / 2.5) ** 4))
        for n in range(1, _HARMONICS + 1)
    )
    along_y, along_x = map(np.cos, surface.phases(grid))
    share = np.prod([k[1] / np.pi for k in surface.frequencies()] * cell)
    sums = along_y.T @ (layer * error * surface.face.inside(grid)) @ along_x
    return np.asarray(sums * share / surface.mean_squares() / surface.unit_mm)


def _band(frequencies: np.ndarray) -> np.ndarray:
    fine, broad = (np.exp(-((frequencies * sigma) ** 2) / 2) for sigma in (_FINE, _BROAD))
    return np.asarray(fine - broad)


def _noise(surface: Surface, shares: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each mode has its share of the RMS exactly, so that the seed matters little."""
    signs = random.choice((-1, 1), shares.shape)
    return np.asarray(signs * shares / np.sqrt(surface.mean_squares()) * _MICRON / surface.unit_mm)
