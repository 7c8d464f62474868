"""The kernel that takes the gradients of all instances' decoders.

Each lane belongs to one instance and one texel. It holds its own copy of the weights, and sums
their gradient over a run of samples, so that no lane waits for another.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import drjit as dr
import mitsuba as mi

from ..storage.learnt import LATENTS, WEIGHTS
from ..storage.measurements import LIGHT, REFLECTED, VIEW
from .decoder import Decoder, apply_layer, dot, weight_indices


def cube_root(light: mi.Color3f) -> mi.Color3f:
    """Compared with log(1 + x), it gives more weight to both highlights and darks."""
    return 3 * (dr.cbrt(light) - 1)


@dataclass(frozen=True)
class GradientKernel:
    lanes: int
    run: int
    """Samples that a lane takes, one after the other."""
    decoder: Decoder = field(default_factory=Decoder)
    tonemap: Callable[[mi.Color3f], mi.Color3f] = cube_root
    """The loss is the L1 distance between the tonemapped values."""

    def gradients(
        self,
        weights: mi.TensorXf,
        latents: mi.Float,
        samples: mi.TensorXf,
        texels: mi.UInt32,
        key: mi.UInt32,
    ) -> tuple[mi.Float, mi.Float, mi.Float]:
        """Each instance's loss, and its gradients by `weights` and by `latents`.

        The latent codes are by instance, then by one of `texels`, which all instances share.
        """
        share, lane = self.lanes // weights.shape[0], dr.arange(mi.UInt32, self.lanes)
        # Opaque, so that every phase runs the same kernel.
        stride = dr.opaque(mi.UInt32, share)
        instance, slot = lane // stride, lane % stride
        tape = _Tape(weights.array, instance)
        latent = [dr.gather(mi.Float, latents, lane * LATENTS + i) for i in range(LATENTS)]
        first = dr.gather(mi.UInt32, texels, slot) * samples.shape[1]

        def accumulate(
            index: mi.UInt32, sums: dr.Local, others: list[mi.Float]
        ) -> tuple[object, ...]:
            row = first + mi.sample_tea_32(key, slot * self.run + index)[0] % samples.shape[1]
            sample = dr.gather(mi.ArrayXf, samples.array, row, shape=(samples.shape[2], self.lanes))
            code = [mi.Float(each) for each in latent]
            dr.enable_grad(code)
            loss = self._loss(tape, code, list(sample)) / (mi.Float(stride) * self.run)
            tape.backward(loss, sums)
            terms = [dr.detach(loss), *dr.grad(code)]
            return index + 1, sums, [a + b for a, b in zip(others, terms, strict=True)]

        zeros = [dr.zeros(mi.Float, self.lanes) for _ in range(1 + LATENTS)]
        start = 0 * lane, _zeros_by_weight(self.lanes), zeros
        _, sums, (loss, *latent_grad) = _loop(start, self.run, accumulate)
        lane_grads = dr.empty(mi.Float, self.lanes * WEIGHTS)

        def store(at: mi.UInt32) -> tuple[mi.UInt32]:
            index = (instance * WEIGHTS + at) * stride + slot
            dr.scatter(lane_grads, sums[at], index, mode=dr.ReduceMode.Permute)
            return (at + 1,)

        _loop((0 * lane,), WEIGHTS, store)
        latent_grads = dr.ravel(mi.ArrayXf(latent_grad))
        dr.eval(lane_grads, loss, latent_grads)
        return dr.block_sum(loss, share), dr.block_sum(lane_grads, share), latent_grads

    def _loss(self, tape: _Tape, latent: list[mi.Float], sample: list[mi.Float]) -> mi.Float:
        view, light = mi.Vector3f(sample[VIEW]), mi.Vector3f(sample[LIGHT])
        predicted = self.decoder.brdf(tape.dense, latent, view, light) * light.z
        return dr.mean(
            dr.abs(self.tonemap(predicted) - self.tonemap(mi.Color3f(sample[REFLECTED])))
        )


class _Tape:
    """Differentiates the layers by hand, and leaves what lies between them to Dr.Jit.

    Weights and sums lie in each lane's memory. As variables, they would take minutes to compile.
    """

    def __init__(self, weights: mi.Float, instance: mi.UInt32) -> None:
        def load(at: mi.UInt32, own: dr.Local) -> tuple[mi.UInt32, dr.Local]:
            own[at] = dr.gather(mi.Float, weights, instance * WEIGHTS + at)
            return at + 1, own

        empty = _zeros_by_weight(len(instance))
        self._weights = _loop((0 * instance, empty), WEIGHTS, load)[1]
        self._calls: list[tuple[int, Sequence[mi.Float], list[mi.Float]]] = []

    def dense(self, index: int, values: Sequence[mi.Float]) -> list[mi.Float]:
        outputs = apply_layer(self._weights, index, dr.detach(values))
        dr.enable_grad(outputs)
        self._calls.append((index, values, outputs))
        return outputs

    def backward(self, loss: mi.Float, sums: dr.Local) -> None:
        dr.backward_from(loss)
        while self._calls:
            index, values, outputs = self._calls.pop()
            output_grads, input_grads = dr.grad(outputs), []
            for value, column in zip(values, zip(*weight_indices(index), strict=True), strict=True):
                for at, grad in zip(column, output_grads, strict=True):
                    sums[at] = dr.fma(grad, dr.detach(value), sums[at])
                input_grads.append(dot([self._weights[at] for at in column], output_grads))
            dr.backward_from(dot(input_grads, values))


def _zeros_by_weight(lanes: int) -> dr.Local:
    # LLVM would fill it with a literal zero by calling bzero, which may not resolve on macOS.
    return dr.alloc_local(mi.Float, WEIGHTS, dr.opaque(mi.Float, 0, lanes))


def _loop(start: tuple[object, ...], count: int, body: Callable[..., tuple[object, ...]]) -> Any:
    return dr.while_loop(start, lambda index, *_: index < count, body, mode="symbolic")
