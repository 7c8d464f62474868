"""Measuring a rig: where the light lands, how far slopes move it, and how sharp it is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .landings import Landings, find_landings, off_the_receiver, unlit
from .pieces import Piece
from .rig import AimedRig, Rig
from .workpieces import AS_GIVEN, Values

_TEST_SLOPE = 1e-3
_ROUNDING = 0.02  # of the longest moves

PixelsOf = Callable[[np.ndarray], np.ndarray]
"""From points of the receiver to the picture's pixels."""


def landings_of(rig: Rig, values: Values = AS_GIVEN, is_sharp: bool = True) -> Landings:
    """Where the workpieces send their light. Raises if none gets to the receiver."""
    aimed = AimedRig(rig, values)
    if aimed.portals:
        with rig.work.bound(values):
            transport = aimed.transport(values, aimed.source(is_sharp))
            through = None if rig.is_photograph else aimed.free_shapes(transport)
            landings = find_landings(transport, rig.receiver, through)
        if landings.is_direct.any():
            return landings
        if landings.received > 0:
            raise off_the_receiver(rig.piece_name, rig.receiver_name)
    raise unlit(rig.piece_name)


@dataclass(frozen=True)
class Response:
    """Where the light lands with a face as it is, and with a slight tilt along x and along y."""

    level: Landings
    tilted: tuple[Landings, ...]

    @classmethod
    def of(cls, rig: Rig, piece: Piece, index: int) -> Response:
        level, *tilted = (
            landings_of(rig, Values({piece.name: piece.tilted(index, _TEST_SLOPE * way)}))
            for way in np.eye(3, 2, -1)
        )
        if piece.most_relief:
            # Light takes many routes through a modelled piece. All that the face moves count.
            lengths = [
                np.linalg.norm(each.points - level.points, axis=1) * (each.depths == level.depths)
                for each in tilted
            ]
            moves = np.max(lengths, axis=0)
            level = level.among(moves > _ROUNDING * np.percentile(moves, 99))
        return cls(level, tuple(tilted))

    def leverage(self, pixels_of: PixelsOf) -> float:
        """How many pixels a unit of slope moves the light, in the way that moves most."""
        moves = (_moves(pixels_of, self.level, each) for each in self.tilted)
        return max(map(_median_length, moves)) / _TEST_SLOPE


@dataclass(frozen=True)
class Blur:
    """The spot that the lights' size makes of a point."""

    offsets: np.ndarray
    """Samples of it, in pixels."""
    width: float

    @classmethod
    def of(cls, pixels_of: PixelsOf, sharp: Landings, soft: Landings) -> Blur:
        """From the same paths, from the lights' middles and from all over them."""
        offsets = _moves(pixels_of, sharp, soft)
        # Half of a disc lies within its radius over root two.
        return cls(offsets, 2 * 2**0.5 * _median_length(offsets))


NO_BLUR = Blur(np.zeros((1, 2)), 0)


def _moves(pixels_of: PixelsOf, before: Landings, after: Landings) -> np.ndarray:
    both = before.is_direct & (after.depths == before.depths)
    if not both.any():
        return np.zeros((1, 2))
    return np.asarray(pixels_of(after.points[both]) - pixels_of(before.points[both]))


def _median_length(moves: np.ndarray) -> float:
    """Of those that move at all: a free face may get only a part of the light."""
    lengths = np.linalg.norm(moves, axis=1)
    lengths = lengths[lengths > _ROUNDING * np.percentile(lengths, 99)]
    return float(np.median(lengths)) if lengths.size else 0
