"""The part of a face whose light a picture needs. The rest stays exactly as it was modelled."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_CELLS = 48
# In cells. The second carries the window across parts of the face that no light passes.
_BLUR, _WIDE_BLUR, _WIDE_WEIGHT = 1.0, 6, 1e-3
_SHUT, _OPEN = 0.05, 0.6


@dataclass(frozen=True)
class Window:
    values: np.ndarray
    """Over the face by [y, x]: the share of the light there that is needed."""

    @classmethod
    def of(cls, uv: np.ndarray, flux: np.ndarray, need: np.ndarray) -> Window | None:
        """From paths that cross the face at `uv`. None if the picture needs them all."""
        x, y = np.clip(uv * _CELLS, 0, _CELLS - 1).astype(int).T
        needed, whole = (
            np.bincount(y * _CELLS + x, each, _CELLS**2).reshape(_CELLS, -1)
            for each in (flux * need, flux)
        )
        places = np.arange(_CELLS) + 0.5
        near, far = _weights(places, _BLUR), _weights(places, _WIDE_BLUR)
        needed, whole = (
            near @ each @ near.T + _WIDE_WEIGHT * far @ each @ far.T for each in (needed, whole)
        )
        values = needed / np.maximum(whole, 1e-30)
        is_open = (values[y, x] >= _OPEN) @ flux > 0.995 * flux.sum()
        return None if is_open else cls(values / max(min(values.max(), 1), 1e-9))

    @property
    def share(self) -> float:
        """Of the face's area."""
        return max(float(self.on((_CELLS, _CELLS)).mean()), 1 / _CELLS)

    def on(self, grid: tuple[int, int]) -> np.ndarray:
        """From 0 to 1 at the points of a grid, with no kink that light could show."""
        along_y, along_x = (_weights(np.linspace(0, _CELLS, count), _BLUR) for count in grid)
        rise = np.clip((along_y @ self.values @ along_x.T - _SHUT) / (_OPEN - _SHUT), 0, 1)
        return np.asarray(rise**3 * (10 - 15 * rise + 6 * rise**2))


def _weights(places: np.ndarray, sigma: float) -> np.ndarray:
    weights = np.exp(-0.5 * (np.subtract.outer(places, np.arange(_CELLS) + 0.5) / sigma) ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
