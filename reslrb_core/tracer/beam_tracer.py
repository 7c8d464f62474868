"""An image without noise, and its gradient, from a regular lattice of paths.

The primal pass is ResLRB's, and each path's kept connection becomes a corner of four beams. Dr.Jit
differentiates the image by each path's position and value, and the replay takes it from there.
Those few numbers are all that a path stores, whatever its depth.
"""

from __future__ import annotations

from dataclasses import replace

import drjit as dr
import mitsuba as mi

from .beams import Beams, FilmBounds
from .lattice import Lattice
from .path import Transport
from .reslrb.active import ActiveParams
from .reslrb.primal import primal_pass
from .reslrb.replay import backpropagate
from .sensors.base import Sensor

_NOTHING_FREE = ActiveParams((), (), (), emitting=False)


class BeamTracer:
    """Traces when it is made. Its `beams` lie on the sensor's film."""

    def __init__(self, transport: Transport, lattice: Lattice, sensor: Sensor, seed: int) -> None:
        transport = replace(transport, source=lattice, max_depth=lattice.depth + 1)
        sampler = lattice.sampler(seed)
        self._transport, self._sensor, self._sampler = transport, sensor, sampler
        bounds = FilmBounds(sensor.film)
        with dr.suspend_grad():
            primal = primal_pass(transport, sensor, _NOTHING_FREE, sampler)
            kept, nodes = primal.connection.item, lattice.nodes
            is_near = bounds.catches(kept.position)
            self._lands = lands = primal.connection.is_filled() & primal.is_finite & is_near
            value = kept.value * primal.connection.inverse_probability()
            values = sensor.channels(dr.select(lands, value, 0), kept.arrival.ray.wavelengths)
            position = bounds.nearest(dr.select(lands, kept.position, 0))
            self._paths = mi.ArrayXf([*position, *values])
            is_coherent = lands & kept.arrival.is_coherent & nodes.is_coherent
            depths = dr.select(is_coherent, nodes.skipped + kept.arrival.depth, 0)
            dr.eval(self._paths, lands, depths)
        dr.enable_grad(self._paths)
        self.beams = Beams.between(self._paths, depths, lattice.cells)

    def backward(self) -> mi.UInt32:
        """Pass on the gradient that has reached the beams. Returns how many paths were dropped."""
        adjoint, dropped = dr.grad(self._paths), dr.zeros(mi.UInt32)
        transport, sensor, sampler = self._transport, self._sensor, self._sampler

        def weigh(position: mi.Point2f, values: list[mi.Float]) -> mi.Float:
            path = [*position, *values]
            return dr.select(self._lands, dr.dot(adjoint, mi.ArrayXf(path)), 0)

        # A pass for each shape, since a random choice of pivot among them would be noise.
        parts = ActiveParams.of(transport.scene).one_shape_at_a_time()
        with dr.isolate_grad(), dr.suspend_grad():
            for part in parts:
                # Tracing again is faster than storing what the replay needs.
                primal = primal_pass(transport, sensor, part, sampler)
                failed = backpropagate(transport, sensor, part, sampler, primal, weigh)
                dr.scatter_add(dropped, 1, 0, failed)
                dr.eval()
        return dropped // len(parts)
