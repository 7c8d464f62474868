"""Measuring a rig: where the light lands, how far slopes move it, and how sharp it is."""

from __future__ import annotations

from dataclasses import dataclass

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..scene.landings import Landings, find_landings
from ..scene.pieces import Piece
from ..scene.rig import Rig
from .canvas import Canvas

_TEST_SLOPE = 1e-3
_TEST_GRID = (257, 257)
_ROUNDING = 0.02  # of the longest moves


def survey(rig: Rig, is_sharp: bool = True) -> Landings:
    """Where the workpieces, as they now are, send their light. Raises if none gets there."""
    if rig.gates:
        through = None if rig.is_photograph else rig.free_shapes
        landings = find_landings(rig.transport(is_sharp), rig.receiver, through)
        if landings.is_direct.any():
            return landings
        if landings.received > 0:
            raise ReslrbError(
                f'No light goes on from "{rig.piece_name}" to "{rig.receiver_name}". '
                f'Put "{rig.receiver_name}" where the light falls, with nothing in between.'
            )
    raise ReslrbError(
        f'No light reaches "{rig.piece_name}". Turn the light, or move what stands in its way.'
    )


def leverage(rig: Rig, canvas: Canvas, piece: Piece, index: int) -> float:
    """How many pixels a unit of slope of this face moves the light, in the way that moves most."""
    face, starts = piece.faces[index], [piece.start(i, _TEST_GRID) for i in range(len(piece.faces))]
    starts = [start + np.max(piece.floor(i, _TEST_GRID) - start) for i, start in enumerate(starts)]

    def lowered(drop: np.ndarray | float) -> Landings:
        piece.set_heights([mi.TensorXf(s - drop * (i == index)) for i, s in enumerate(starts)])
        return survey(rig)

    level, moves = lowered(0), []
    for ramp, length in zip(
        np.meshgrid(*[np.linspace(0, 1, _TEST_GRID[0])] * 2), face.size, strict=True
    ):
        # Downwards and slight, so that the aim and with it each path's start stay the same.
        slope = min(_TEST_SLOPE, 0.5 * starts[index].max() / length)
        moves.append(_median_length(_moves(canvas, level, lowered(ramp * slope * length))) / slope)
    piece.set_heights(None)
    return max(moves)


@dataclass(frozen=True)
class Blur:
    """The spot that the lights' size makes of a point."""

    offsets: np.ndarray
    """Samples of it, in pixels."""

    @classmethod
    def of(cls, rig: Rig, canvas: Canvas, flat: Landings) -> Blur:
        return cls(_moves(canvas, flat, survey(rig, is_sharp=False)))

    def width(self) -> float:
        # Half of a disc lies within its radius over root two.
        return 2 * 2**0.5 * _median_length(self.offsets)


def _moves(canvas: Canvas, before: Landings, after: Landings) -> np.ndarray:
    both = before.is_direct & after.is_direct
    if not both.any():
        return np.zeros((1, 2))
    return np.asarray(canvas.pixels_of(after.points[both]) - canvas.pixels_of(before.points[both]))


def _median_length(moves: np.ndarray) -> float:
    """Of those that move at all: a free face may get only a part of the light."""
    lengths = np.linalg.norm(moves, axis=1)
    lengths = lengths[lengths > _ROUNDING * np.percentile(lengths, 99)]
    return float(np.median(lengths)) if lengths.size else 0
