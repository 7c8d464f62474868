"""Instances of the model, which learn one material side by side."""

from __future__ import annotations

import gc
import math
from collections.abc import Sequence
from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np

from ..adam import Adam, decay
from ..ensemble import Phase
from ..storage.measurements import Measurements
from . import decoder, encoder
from .gradient_kernel import GradientKernel

_ADAM, _LAST_RATE = Adam(epsilon=1e-8), 0.01
_ENCODER_RATE = 0.1  # its layers are wider
_PACKET = 4  # samples are padded to a multiple, which is quicker to read

_State = dict[str, mi.TensorXf]


@dataclass(frozen=True)
class TrainConfig:
    steps: int
    rate: float
    kernel: GradientKernel


class Ensemble:
    _state: _State

    def __init__(self, measured: Measurements, config: TrainConfig, count: int, seed: int) -> None:
        self._attributes = encoder.attributes_of(measured.probes)
        samples = np.pad(
            measured.samples, ((0, 0), (0, 0), (0, -measured.samples.shape[2] % _PACKET))
        )
        self._table = mi.TensorXf(samples), mi.TensorXf(self._attributes[measured.texels])
        random = np.random.default_rng(seed)
        starts = (
            [decoder.first_weights(random), *encoder.first_layers(random, self._attributes)]
            for _ in range(count)
        )
        arrays = {f"part{i}": np.array(part) for i, part in enumerate(zip(*starts, strict=True))}
        names = self._names = list(arrays)
        for name in names:
            arrays[f"{name}.mean"] = arrays[f"{name}.square"] = np.zeros_like(arrays[name])
        self.restore(arrays | {"losses": np.zeros(count)})
        self._seed = dr.opaque(mi.UInt32, seed)
        self._advanced = dr.freeze(
            lambda *inputs: _advanced(config, names, *inputs), auto_opaque=False, warn_after=100
        )

    def step(self, phase: Phase, step: int) -> None:
        now = dr.opaque(mi.UInt32, step)
        # Dr.Jit aborts if a scene or another recording is collected while it records.
        gc.disable()
        try:
            self._state = self._advanced(self._state, self._table, self._seed, now, phase.batch)
        finally:
            gc.enable()

    def take_losses(self) -> list[float]:
        losses = self._state["losses"].numpy().tolist()
        self._state["losses"] = dr.opaque(mi.TensorXf, 0, (len(losses),))
        return losses

    def keep(self, indices: Sequence[int]) -> None:
        self.restore({name: each[list(indices)] for name, each in self.snapshot().items()})

    def snapshot(self) -> dict[str, np.ndarray]:
        """All that changes, by instance first."""
        return {name: np.array(each) for name, each in self._state.items()}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self._state = {name: mi.TensorXf(each.astype(np.float32)) for name, each in arrays.items()}
        dr.make_opaque(self._state)

    def export(self, index: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """An instance's decoder, and the latent code of each texel. Its encoder is dropped."""
        weights, *layers = (np.array(self._state[name])[index] for name in self._names)
        codes = encoder.encode(list(map(mi.TensorXf, layers)), mi.TensorXf(self._attributes))
        return weights, np.array(codes)


def _advanced(
    config: TrainConfig,
    names: Sequence[str],
    state: _State,
    table: tuple[mi.TensorXf, mi.TensorXf],
    seed: mi.UInt32,
    step: mi.UInt32,
    batch: int,
) -> _State:
    weights, *layers = (dr.detach(state[name]) for name in names)
    (samples, attributes), kernel, key = table, config.kernel, mi.sample_tea_32(seed, step)[0]
    texels = mi.sample_tea_32(~key, dr.arange(mi.UInt32, batch // kernel.run))[0] % samples.shape[0]
    dr.enable_grad(layers)
    codes = encoder.encode(layers, dr.take(attributes, texels)).array
    losses, of_weights, of_codes = kernel.gradients(weights, dr.detach(codes), samples, texels, key)
    dr.backward_from(codes * of_codes)
    gradients = [of_weights, *(dr.grad(layer).array for layer in layers)]

    result = {"losses": mi.TensorXf(state["losses"].array + losses)}
    count = mi.Float(step + 1)
    # A smaller batch is noisier, and takes a smaller step.
    rate = config.rate * math.sqrt(batch / (kernel.lanes * kernel.run))
    rate *= dr.lerp(_LAST_RATE, 1, decay(count / config.steps))
    dr.eval(rate)
    rates = [rate, *[rate * (_ENCODER_RATE if len(layers) > 1 else 1)] * len(layers)]
    for name, gradient, pace in zip(names, gradients, rates, strict=True):
        keys = name, f"{name}.mean", f"{name}.square"
        value, *moments = (state[each].array for each in keys)
        change, *moments = _ADAM.step(gradient, moments[0], moments[1], count)
        for each, new in zip(keys, (value - pace * change, *moments), strict=True):
            result[each] = mi.TensorXf(new, state[name].shape)
    return {name: result[name] for name in state}
