"""Images and their gradients. No per-path data reaches memory: each call is one fused kernel."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import drjit as dr
import mitsuba as mi

from .branching import where
from .path import Step, Transport, Vertex, walk
from .reslrb.active import ActiveParams
from .reslrb.primal import primal_pass
from .reslrb.replay import backpropagate
from .sampler import PathSampler, rounded_count
from .sensors.base import Sensor, connection_from

# Path indices stay exact in single precision.
_MOST_PATHS_AT_ONCE = 2**24


@dataclass(frozen=True)
class LightTracer:
    transport: Transport
    sensor: Sensor

    def render(self, paths: int, seed: int | mi.UInt32) -> mi.TensorXf:
        """The image by [row, column, channel], from every connection of every path."""
        sensor, buffer = self.sensor, self.sensor.film.blank()

        def visit(_: tuple[()], vertex: Vertex, step: Step) -> tuple[()]:
            connection = connection_from(sensor, vertex)
            values = sensor.channels(vertex.flux * connection.response, vertex.si.wavelengths)
            is_lit = (connection.importance > 0) & dr.isfinite(sum(values))
            splat = partial(sensor.film.splat, buffer, connection.position, values)
            where(is_lit, splat)
            return ()

        with dr.suspend_grad():
            samplers, share = _batches(paths, seed)
            for sampler in samplers:
                walk(self.transport, sampler, visit, ())
                dr.eval(buffer)
            return sensor.film.to_image(buffer * share)

    def backward(self, adjoint: mi.TensorXf, paths: int, seed: int | mi.UInt32) -> mi.UInt32:
        """Add the gradient of sum(adjoint * image) to every attached parameter.

        Returns how many paths were left out because they turned non-finite.
        """
        active_params = ActiveParams.of(self.transport.scene)
        lost = dr.zeros(mi.UInt32)
        with dr.isolate_grad(), dr.suspend_grad():
            samplers, share = _batches(paths, seed)
            weights = adjoint.array * share
            dr.eval(weights)
            for sampler in samplers:
                primal = primal_pass(self.transport, self.sensor, active_params, sampler)
                failed = backpropagate(
                    self.transport, self.sensor, active_params, sampler, primal, weights
                )
                dr.scatter_add(lost, 1, 0, failed)
                dr.eval()
        return lost


def _batches(paths: int, seed: int | mi.UInt32) -> tuple[Iterator[PathSampler], mi.Float]:
    """Samplers that together hold at least `paths`, and each path's share of the light."""
    count = -(-paths // _MOST_PATHS_AT_ONCE)
    size = rounded_count(-(-paths // count))
    samplers = (PathSampler(size, seed, batch) for batch in range(count))
    return samplers, dr.opaque(mi.Float, 1 / (count * size))
