"""Images and their gradients. No per-path data reaches memory: each call is one fused kernel."""

from __future__ import annotations

from collections.abc import Iterator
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
_BATCH_SIZE = 2**24


class LightTracer:
    def __init__(
        self,
        transport: Transport,
        sensor: Sensor,
        sampler: type[PathSampler] = PathSampler,
        batch_size: int = _BATCH_SIZE,
    ) -> None:
        self.transport, self.sensor = transport, sensor
        self._sampler, self._batch_size = sampler, batch_size
        self.dropped = dr.zeros(mi.UInt32)
        """How many paths its calls have left out because they turned non-finite."""

    def render(self, paths: int, seed: int | mi.UInt32) -> mi.TensorXf:
        """The image by [row, column, channel], from every connection of every path."""
        sensor, buffer = self.sensor, self.sensor.film.blank()

        def visit(is_finite: mi.Bool, vertex: Vertex, step: Step) -> mi.Bool:
            connection = connection_from(sensor, vertex, self.transport.scene)
            values = sensor.channels(vertex.flux * connection.response, vertex.si.wavelengths)
            is_finite &= dr.isfinite(sum(values))
            splat = partial(sensor.film.splat, buffer, connection.position, values)
            where((connection.importance > 0) & is_finite, splat)
            return is_finite & step.is_finite()

        with dr.suspend_grad():
            samplers, share = self._batches(paths, seed)
            for sampler in samplers:
                is_finite = walk(self.transport, sampler, visit, mi.Bool(True))
                dr.scatter_add(self.dropped, 1, 0, ~is_finite)
                dr.eval(buffer)
            return sensor.film.to_image(buffer * share)

    def backward(self, adjoint: mi.TensorXf, paths: int, seed: int | mi.UInt32) -> None:
        """Add the gradient of sum(adjoint * image) to every attached parameter."""
        active_params = ActiveParams.of(self.transport.scene)
        with dr.isolate_grad(), dr.suspend_grad():
            samplers, share = self._batches(paths, seed)
            weights = adjoint.array * share
            dr.eval(weights)
            weigh = partial(self.sensor.film.weigh, weights)
            for sampler in samplers:
                primal = primal_pass(self.transport, self.sensor, active_params, sampler)
                failed = backpropagate(
                    self.transport, self.sensor, active_params, sampler, primal, weigh
                )
                dr.scatter_add(self.dropped, 1, 0, failed)
                dr.eval()

    def _batches(self, paths: int, seed: int | mi.UInt32) -> tuple[Iterator[PathSampler], mi.Float]:
        """Samplers that together hold at least `paths`, and each path's share of the light."""
        count = -(-paths // self._batch_size)
        size = rounded_count(-(-paths // count))
        samplers = (self._sampler(size, seed, batch) for batch in range(count))
        return samplers, dr.opaque(mi.Float, 1 / (count * size))
