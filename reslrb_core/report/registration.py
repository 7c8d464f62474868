"""Following a picture that has moved a little, or has grown."""

from __future__ import annotations

import numpy as np

from ..plan.raster import Raster
from .prediction import Evaluation

# In pixels: by how much the frame's middle moves, or the ends of its longer side.
_STEPS = (4, 2, 1, 0.5, 0.25)
_MOST_MOVES = 6


def in_frame(
    light: np.ndarray, raster: Raster, shape: tuple[int, ...], move: np.ndarray | None = None
) -> np.ndarray:
    """The light of the raster's frame in other pixels. A `move` is down, right and outward."""
    *shifts, growth = np.zeros(3) if move is None else move
    scale, matrices = 1 + 2 * growth / max(raster.frame), []
    for edges, side, count, shift in zip(raster.edges(), raster.frame, shape, shifts, strict=False):
        ours = side / 2 + shift + np.linspace(-side, side, count + 1)[:, None] * scale / 2
        matrices.append(np.diff(np.clip(ours, edges[:-1], edges[1:]), axis=0) / np.diff(edges))
    along_y, along_x = matrices
    return np.dstack([along_y @ band @ along_x.T for band in light.transpose(2, 0, 1)])


def registered(
    light: np.ndarray, raster: Raster, other: np.ndarray, picture: np.ndarray
) -> Evaluation:
    """In the frame nearby that scores best. The `other` light moves with that frame."""

    def seen(move: np.ndarray) -> Evaluation:
        return Evaluation.of(in_frame(light, raster, picture.shape, move) + other, picture)

    move, best = np.zeros(3), seen(np.zeros(3))
    for step in _STEPS:
        for way in np.vstack([np.eye(3), -np.eye(3)])[::-1] * step:
            for _ in range(_MOST_MOVES):
                if (found := seen(move + way)).score_db <= best.score_db:
                    break
                move, best = move + way, found
    return best
