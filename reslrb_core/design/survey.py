"""Measuring the rig: where the piece's light lands, how far slopes move it, how sharp it is."""

from __future__ import annotations

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..scene.landings import Landings, find_landings
from ..scene.rig import Rig

_TEST_SLOPE = 1e-3
# In widths of the piece. With less, even the steepest face would hardly move the light.
_LEAST_LEVERAGE = 0.1


def survey(rig: Rig, heights: np.ndarray, is_sharp: bool = True) -> Landings:
    """Where the piece sends its light. Raises if none gets to the receiver."""
    if rig.gates:
        transport = rig.transport(mi.TensorXf(heights), is_sharp)
        landings = find_landings(transport, rig.receiver, [rig.slab.shape])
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


def leverage(rig: Rig, flat: Landings) -> float:
    """How many millimetres a unit of slope moves the light, in the direction where it is most."""
    moves = []
    for ramp, length in zip(([[0, 1]], [[0], [1]]), rig.blank.size, strict=True):
        # Downwards and slight, so that the aim and with it each path's start stay the same.
        slope = min(_TEST_SLOPE, 0.5 * rig.blank.heights.min() / length)
        tilted = survey(rig, rig.blank.heights - np.array(ramp) * slope * length)
        moves.append(_median_move(flat, tilted) / slope)
    if max(moves) < _LEAST_LEVERAGE * min(rig.blank.size):
        raise ReslrbError(
            f'"{rig.piece_name}" cannot move its light far enough on "{rig.receiver_name}" to '
            "paint a picture. Use a longer throw, a smaller size or a higher index (ior)."
        )
    return max(moves)


def blur(rig: Rig, flat: Landings) -> float:
    """The width in millimetres of the spot that the lights' size makes of a point."""
    # Half of a disc lies within its radius over root two.
    return 2 * 2**0.5 * _median_move(flat, survey(rig, rig.blank.heights, is_sharp=False))


def _median_move(before: Landings, after: Landings) -> float:
    both = before.is_direct & after.is_direct
    distances = np.linalg.norm(after.points[both] - before.points[both], axis=1)
    return float(np.median(distances)) if both.any() else 0
