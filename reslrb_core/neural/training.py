"""Instances of the model, which learn one material side by side."""

from __future__ import annotations

import gc
import math
from collections.abc import Sequence
from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np
from drjit.opt import Adam

from ..ensemble import Phase
from ..storage.measurements import Measurements
from . import decoder, encoder
from .gradient_kernel import GradientKernel

_LAST_RATE = 0.01  # as a share of the first
_ENCODER_RATE = 0.1  # its layers are wider
_PACKET = 4  # samples are padded to a multiple, which is quicker to read


@dataclass(frozen=True)
class TrainConfig:
    steps: int
    rate: float
    kernel: GradientKernel


def cosine_decay(progress: mi.Float | float) -> mi.Float | float:
    """From 1 to 0, as `progress` goes from 0 to 1."""
    return (1 + dr.cos(math.pi * progress)) / 2


class Ensemble:
    """Every array is by instance first. "part0" is the decoder, and the rest are the encoder."""

    def __init__(self, measured: Measurements, config: TrainConfig, count: int, seed: int) -> None:
        self._features = encoder.features_of(measured.probes)
        padding = -measured.samples.shape[2] % _PACKET
        samples = np.pad(measured.samples, ((0, 0), (0, 0), (0, padding)))
        self._table = mi.TensorXf(samples), mi.TensorXf(self._features[measured.texels])
        random = np.random.default_rng(seed)
        starts = (
            [decoder.initial_weights(random), *encoder.initial_layers(random, self._features)]
            for _ in range(count)
        )
        parts = {f"part{i}": np.array(part) for i, part in enumerate(zip(*starts, strict=True))}
        self._optimizer = Adam(config.rate, {n: mi.TensorXf(each) for n, each in parts.items()})
        self._losses = dr.opaque(mi.Float, 0, count)
        self._steps, self._seed = 0, dr.opaque(mi.UInt32, seed)
        self.restore(self.snapshot(), 0)
        self._train_step = dr.freeze(
            lambda *inputs: _train_step(config, *inputs), auto_opaque=False, warn_after=100
        )

    def step(self, phase: Phase, step: int) -> None:
        inputs = self._table, self._seed, dr.opaque(mi.UInt32, step), phase.batch
        # Dr.Jit aborts if a scene or another recording is collected while it records.
        gc.disable()
        try:
            self._losses = self._train_step(self._optimizer, self._losses, *inputs)
        finally:
            gc.enable()
        self._steps = step + 1

    def take_losses(self) -> list[float]:
        losses = self._losses.numpy().tolist()
        self._losses = dr.opaque(mi.Float, 0, len(losses))
        return losses

    def keep(self, indices: Sequence[int]) -> None:
        kept = {name: each[list(indices)] for name, each in self.snapshot().items()}
        self.restore(kept, self._steps)

    def snapshot(self) -> dict[str, np.ndarray]:
        """The weights, Adam's moments and the summed losses. Checkpoints hold these names."""
        arrays = {"losses": np.array(self._losses)}
        for name, (value, _, _, (_, mean, square, _)) in self._optimizer.state.items():
            for key, each in ((name, value), (f"{name}.mean", mean), (f"{name}.square", square)):
                arrays[key] = np.array(each).reshape(value.shape)
        return arrays

    def restore(self, arrays: dict[str, np.ndarray], steps: int) -> None:
        optimizer, self._steps = self._optimizer, steps
        self._losses = mi.Float(arrays["losses"])
        for name in list(optimizer):
            optimizer[name] = mi.TensorXf(arrays[name])
            mean, square = (mi.Float(arrays[f"{name}.{n}"].ravel()) for n in ("mean", "square"))
            moments = dr.opaque(mi.UInt32, steps), mean, square, None
            optimizer.state[name] = *optimizer.state[name][:3], moments
        dr.make_opaque(self._losses)

    def export(self, index: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """An instance's decoder, and the latent code of each texel. Its encoder is dropped."""
        weights, *layers = (np.array(each)[index] for each in self._optimizer.values())
        codes = encoder.encode(list(map(mi.TensorXf, layers)), mi.TensorXf(self._features))
        return weights, np.array(codes)


def _train_step(
    config: TrainConfig,
    optimizer: Adam,
    losses: mi.Float,
    table: tuple[mi.TensorXf, mi.TensorXf],
    seed: mi.UInt32,
    step: mi.UInt32,
    batch: int,
) -> mi.Float:
    """Returns `losses` with this step's added."""
    weights, *layers = optimizer.values()
    (samples, features), kernel, key = table, config.kernel, mi.sample_tea_32(seed, step)[0]
    texels = mi.sample_tea_32(~key, dr.arange(mi.UInt32, batch // kernel.run))[0] % samples.shape[0]
    codes = encoder.encode(layers, dr.take(features, texels)).array
    added, weight_grads, code_grads = kernel.gradients(
        dr.detach(weights), dr.detach(codes), samples, texels, key
    )
    dr.backward_from(codes * code_grads)
    dr.set_grad(weights, mi.TensorXf(weight_grads, weights.shape))

    # A smaller batch is noisier, and takes a smaller step.
    rate = config.rate * math.sqrt(batch / (kernel.lanes * kernel.run))
    rate *= dr.lerp(_LAST_RATE, 1, cosine_decay(mi.Float(step + 1) / config.steps))
    encoder_rate = rate * (_ENCODER_RATE if len(layers) > 1 else 1)
    # An array for each, since Dr.Jit's Adam changes it in place.
    rates = [rate, *(mi.Float(encoder_rate) for _ in layers)]
    optimizer.set_learning_rate(dict(zip(optimizer, rates, strict=True)))
    optimizer.step()
    optimizer.set_learning_rate(dict.fromkeys(optimizer))
    return losses + added
