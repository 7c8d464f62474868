"""Following a picture that has moved a little, or has grown."""

from __future__ import annotations

import numpy as np

from ..plan.raster import Raster
from .prediction import Evaluation

# In pixels: by how much the frame's middle moves, or the ends of its longer side.
_STEPS = (3, 1, 0.5, 0.2)
_MOST_MOVES = 8


class Reframed:
    """Light on a raster, as it is seen in a frame near the raster's own."""

    def __init__(self, light: np.ndarray, raster: Raster) -> None:
        sums = light.cumsum(axis=0, dtype=float).cumsum(axis=1)
        self._sums, self._raster = np.pad(sums, ((1, 0), (1, 0), (0, 0))), raster

    def __call__(self, shape: tuple[int, ...], move: np.ndarray | None = None) -> np.ndarray:
        """The light in each of so many pixels. A `move` is down, right and outward."""
        *shifts, growth = np.zeros(3) if move is None else move
        raster, light = self._raster, self._sums
        scale = 1 + 2 * growth / max(raster.frame)
        for edges, side, count, shift in zip(
            raster.edges(), raster.frame, shape, shifts, strict=False
        ):
            ours = side / 2 + shift + np.linspace(-side, side, count + 1) * scale / 2
            places = np.interp(ours, edges, np.arange(len(edges)))
            below = np.minimum(places.astype(int), len(edges) - 2)
            low, high = light[below], light[below + 1]
            light = np.diff(low + (high - low) * (places - below)[:, None, None], axis=0).swapaxes(
                0, 1
            )
        return np.maximum(light, 0)


def registered(light: Reframed, other: np.ndarray, picture: np.ndarray) -> Evaluation:
    """In the frame nearby that scores best. The `other` light moves with that frame."""

    def seen(move: np.ndarray) -> Evaluation:
        return Evaluation.of(light(picture.shape, move) + other, picture)

    move, best = np.zeros(3), seen(np.zeros(3))
    for step in _STEPS:
        for way in np.vstack([np.eye(3), -np.eye(3)])[::-1] * step:
            for _ in range(_MOST_MOVES):
                if (found := seen(move + way)).score_db <= best.score_db:
                    break
                move, best = move + way, found
    return best
