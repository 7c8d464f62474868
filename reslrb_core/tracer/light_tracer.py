"""Images and their gradients. No per-path data reaches memory: each call is one fused kernel."""

from __future__ import annotations

from functools import partial

import drjit as dr
import mitsuba as mi

from .batches import Batches
from .branching import where
from .path import Step, Transport, Vertex, walk
from .reslrb.active import ActiveParams
from .reslrb.forward import propagate
from .reslrb.primal import primal_pass
from .reslrb.replay import backpropagate
from .sampler import PathSampler
from .sensors.base import Sensor, connection_from


class LightTracer:
    def __init__(
        self,
        transport: Transport,
        sensor: Sensor,
        sampler: type[PathSampler] = PathSampler,
        batch_size: int | None = None,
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
            batches = self._batches(paths, seed)
            batches.launch(
                lambda sampler: ~walk(self.transport, sampler, visit, mi.Bool(True)), self.dropped
            )
            return sensor.film.to_image(buffer * batches.share)

    def backward(self, adjoint: mi.TensorXf, paths: int, seed: int | mi.UInt32) -> None:
        """Add the gradient of sum(adjoint * image) to every attached parameter."""
        transport, sensor = self.transport, self.sensor
        active_params = ActiveParams.of(transport.scene)

        def trace(sampler: PathSampler) -> mi.Bool:
            primal = primal_pass(transport, sensor, active_params, sampler)
            weigh = partial(sensor.film.weigh, weights)
            return backpropagate(transport, sensor, active_params, sampler, primal, weigh)

        with dr.isolate_grad(), dr.suspend_grad():
            batches = self._batches(paths, seed)
            weights = adjoint.array * batches.share
            dr.eval(weights)
            batches.launch(trace, self.dropped)

    def forward(self, paths: int, seed: int | mi.UInt32) -> mi.TensorXf:
        """The derivative of the image along the tangents that the parameters hold."""
        active_params, buffer = ActiveParams.of(self.transport.scene), self.sensor.film.blank()
        trace = partial(propagate, self.transport, self.sensor, active_params, buffer=buffer)
        with dr.suspend_grad():
            batches = self._batches(paths, seed)
            batches.launch(trace, self.dropped)
            return self.sensor.film.to_image(buffer * batches.share)

    def _batches(self, paths: int, seed: int | mi.UInt32) -> Batches:
        return Batches(self._sampler, paths, seed, self._batch_size)
