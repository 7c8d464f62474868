"""Where the piece's light lands, path by path."""

from __future__ import annotations

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..scene.rig import Rig
from ..tracer.randomness import PathSampler
from ..tracer.walk import Step, Vertex, walk
from ..tracer.world import is_on

_PATHS = 512**2
_TEST_SLOPE = 1e-3
# In widths of the piece. With less, even the steepest face would hardly move the light.
_LEAST_LEVERAGE = 0.1


@dataclass
class _Record:
    received: mi.Float
    point: mi.Point3f
    normal: mi.Vector3f
    depth: mi.UInt32


@dataclass(frozen=True)
class Survey:
    received: float
    """The luminous flux that meets the piece."""
    points: np.ndarray
    normals: np.ndarray
    """The receiver's, on its lit side."""
    is_direct: np.ndarray
    """The paths that land by the commonest route, and so not by way of a side."""


def survey(rig: Rig, heights: np.ndarray) -> Survey:
    def visit(record: _Record, vertex: Vertex, step: Step) -> _Record:
        has_met = record.received > 0
        meets = ~has_met & is_on(vertex.arrival.hit, [rig.slab.shape])
        lands = has_met & is_on(vertex.arrival.hit, [rig.receiver])
        normal = dr.mulsign(mi.Vector3f(vertex.si.n), vertex.si.wi.z)
        received = dr.select(meets, mi.luminance(vertex.flux), record.received)
        record = _Record(received, record.point, record.normal, record.depth)
        return dr.select(
            lands, _Record(received, vertex.si.p, normal, vertex.arrival.depth), record
        )

    nothing = _Record(mi.Float(0), mi.Point3f(0), mi.Vector3f(0), mi.UInt32(0))
    record = walk(rig.transport(mi.TensorXf(heights)), PathSampler(_PATHS, 0), visit, nothing)
    dr.eval(record)
    received, depths = float(record.received.numpy().mean()), record.depth.numpy()
    if not received > 0:
        raise ReslrbError(
            f'No light reaches "{rig.piece_name}". Turn the light, or move what stands in its way.'
        )
    if not depths.any():
        raise ReslrbError(
            f'No light goes on from "{rig.piece_name}" to "{rig.receiver_name}". '
            f'Put "{rig.receiver_name}" where the light falls, with nothing in between.'
        )
    commonest = np.argmax(np.bincount(depths[depths > 0]))
    points, normals = (each.numpy().T.astype(float) for each in (record.point, record.normal))
    return Survey(received, points, normals, depths == commonest)


def leverage(rig: Rig, flat: Survey) -> float:
    """How many millimetres a unit of slope moves the light, in the direction where it is most."""
    moves = []
    for ramp, length in zip(([[0, 1]], [[0], [1]]), rig.blank.size, strict=True):
        # Downwards and slight, so that the beam and with it each path's start stay the same.
        slope = min(_TEST_SLOPE, 0.5 * rig.blank.heights.min() / length)
        tilted = survey(rig, rig.blank.heights - np.array(ramp) * slope * length)
        both = flat.is_direct & tilted.is_direct
        distances = np.linalg.norm(tilted.points[both] - flat.points[both], axis=1)
        moves.append(float(np.median(distances)) / slope if both.any() else 0)
    if max(moves) < _LEAST_LEVERAGE * min(rig.blank.size):
        raise ReslrbError(
            f'"{rig.piece_name}" cannot move its light far enough on "{rig.receiver_name}" to '
            "paint a picture. Use a longer throw, a smaller size or a higher index (ior)."
        )
    return max(moves)
