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
from .decoder import Decoder, applied, inner, places_of


def cube_root(light: mi.Color3f) -> mi.Color3f:
    """Against a logarithm, it gives highlights and darks more say."""
    return 3 * (dr.cbrt(light) - 1)


@dataclass(frozen=True)
class GradientKernel:
    lanes: int
    run: int
    decoder: Decoder = field(default_factory=Decoder)
    tone: Callable[[mi.Color3f], mi.Color3f] = cube_root
    """The loss is L1 after it."""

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
        instance, place = lane // stride, lane % stride
        tape = _Tape(weights.array, instance)
        latent = [dr.gather(mi.Float, latents, lane * LATENTS + i) for i in range(LATENTS)]
        first = dr.gather(mi.UInt32, texels, place) * samples.shape[1]

        def learn(turn: mi.UInt32, sums: dr.Local, others: list[mi.Float]) -> tuple[object, ...]:
            row = first + mi.sample_tea_32(key, place * self.run + turn)[0] % samples.shape[1]
            sample = dr.gather(mi.ArrayXf, samples.array, row, shape=(samples.shape[2], self.lanes))
            code = [mi.Float(each) for each in latent]
            dr.enable_grad(code)
            loss = self._loss(tape, code, list(sample)) / (mi.Float(stride) * self.run)
            tape.backward(loss, sums)
            terms = [dr.detach(loss), *dr.grad(code)]
            return turn + 1, sums, [a + b for a, b in zip(others, terms, strict=True)]

        zeros = [dr.zeros(mi.Float, self.lanes) for _ in range(1 + LATENTS)]
        start = 0 * lane, dr.alloc_local(mi.Float, WEIGHTS, zeros[0]), zeros
        _, sums, (loss, *of_latent) = _loop(start, self.run, learn)
        spread = dr.empty(mi.Float, self.lanes * WEIGHTS)

        def store(at: mi.UInt32) -> tuple[mi.UInt32]:
            index = (instance * WEIGHTS + at) * stride + place
            dr.scatter(spread, sums[at], index, mode=dr.ReduceMode.Permute)
            return (at + 1,)

        _loop((0 * lane,), WEIGHTS, store)
        of_latents = dr.ravel(mi.ArrayXf(of_latent))
        dr.eval(spread, loss, of_latents)
        return dr.block_sum(loss, share), dr.block_sum(spread, share), of_latents

    def _loss(self, tape: _Tape, latent: list[mi.Float], sample: list[mi.Float]) -> mi.Float:
        view, light = mi.Vector3f(sample[VIEW]), mi.Vector3f(sample[LIGHT])
        said = self.decoder.brdf(tape.dense, latent, view, light) * light.z
        return dr.mean(dr.abs(self.tone(said) - self.tone(mi.Color3f(sample[REFLECTED]))))


class _Tape:
    """Differentiates the layers by hand, and leaves what lies between them to Dr.Jit.

    Weights and sums lie in each lane's memory. As variables, they would take minutes to compile.
    """

    def __init__(self, weights: mi.Float, instance: mi.UInt32) -> None:
        def load(at: mi.UInt32, own: dr.Local) -> tuple[mi.UInt32, dr.Local]:
            own[at] = dr.gather(mi.Float, weights, instance * WEIGHTS + at)
            return at + 1, own

        empty = dr.alloc_local(mi.Float, WEIGHTS, dr.zeros(mi.Float, len(instance)))
        self._weights = _loop((0 * instance, empty), WEIGHTS, load)[1]
        self._calls: list[tuple[int, Sequence[mi.Float], list[mi.Float]]] = []

    def dense(self, index: int, values: Sequence[mi.Float]) -> list[mi.Float]:
        outputs = applied(self._weights, index, dr.detach(values))
        dr.enable_grad(outputs)
        self._calls.append((index, values, outputs))
        return outputs

    def backward(self, loss: mi.Float, sums: dr.Local) -> None:
        dr.backward_from(loss)
        while self._calls:
            index, values, outputs = self._calls.pop()
            pulls, onward = dr.grad(outputs), []
            for value, column in zip(values, zip(*places_of(index), strict=True), strict=True):
                for at, pull in zip(column, pulls, strict=True):
                    sums[at] = dr.fma(pull, dr.detach(value), sums[at])
                onward.append(inner([self._weights[at] for at in column], pulls))
            dr.backward_from(inner(onward, values))


def _loop(start: tuple[object, ...], turns: int, body: Callable[..., tuple[object, ...]]) -> Any:
    return dr.while_loop(start, lambda turn, *_: turn < turns, body, mode="symbolic")
