"""The network that turns a latent code and two directions into a BRDF.

It is written out number by number, so that it can be part of a kernel that does other work too.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

import drjit as dr
import mitsuba as mi
import numpy as np

from ..storage.learnt import LAYERS

Dense = Callable[[int, Sequence[mi.Float]], list[mi.Float]]
"""Applies the layer with this index."""

_STARTS = (0, *accumulate(outputs * inputs for outputs, inputs in LAYERS))
_KNEE, _LEAK = 0.5, 0.01
_INITIAL_LOG_REFLECTANCE, _GREATEST_LOG = -2, 20


def leaky_smelu(x: mi.Float) -> mi.Float:
    """A ReLU with a round knee, which leaves no facets in a highlight."""
    within = dr.clip(x + _KNEE, 0, 2 * _KNEE)
    return _LEAK * x + (1 - _LEAK) * (within * within * (0.25 / _KNEE) + dr.maximum(x - _KNEE, 0))


def stable_difference(view: mi.Vector3f, half: mi.Vector3f) -> mi.Vector3f:
    """`view`, turned by the shortest arc that takes `half` to z. It is smooth at the mirror."""
    axis = mi.Vector3f(half.y, -half.x, 0)
    along = dr.dot(axis, view) / dr.maximum(1 + half.z, 1e-4)
    return view * half.z + dr.cross(axis, view) + axis * along


@dataclass(frozen=True)
class Decoder:
    activation: Callable[[mi.Float], mi.Float] = leaky_smelu
    difference: Callable[[mi.Vector3f, mi.Vector3f], mi.Vector3f] = stable_difference

    def brdf(
        self, dense: Dense, latent: Sequence[mi.Float], view: mi.Vector3f, light: mi.Vector3f
    ) -> mi.Color3f:
        half, offsets, values = dr.normalize(view + light), dense(0, latent), list(latent)
        for frame in (_frame(offsets[:6]), _frame(offsets[6:])):
            seen = [frame.to_local(each) for each in (view, light, half)]
            values += [x for each in (*seen, self.difference(seen[0], seen[2])) for x in each]
        for index in (1, 2):
            values = list(map(self.activation, dense(index, [*values, mi.Float(1)])))
        logarithm = mi.Color3f(dense(3, [*values, mi.Float(1)]))
        return dr.exp(dr.clip(logarithm, -_GREATEST_LOG, _GREATEST_LOG))


def eval_brdf(
    weights: np.ndarray, latent: Sequence[mi.Float], view: mi.Vector3f, light: mi.Vector3f
) -> mi.Color3f:
    """The BRDF of a trained network, whose weights are compiled in."""
    return Decoder().brdf(partial(apply_layer, weights.tolist()), latent, view, light)


def weight_indices(index: int) -> list[range]:
    """Where the weights of each of a layer's outputs lie among all."""
    inputs = LAYERS[index][1]
    return [range(at, at + inputs) for at in range(_STARTS[index], _STARTS[index + 1], inputs)]


def apply_layer(
    weights: Sequence[mi.Float | float], index: int, values: Sequence[mi.Float]
) -> list[mi.Float]:
    return [dot([weights[at] for at in row], values) for row in weight_indices(index)]


def dot(weights: Sequence[mi.Float | float], values: Sequence[mi.Float]) -> mi.Float:
    total = mi.Float(0)
    for weight, value in zip(weights, values, strict=True):
        total = dr.fma(value, weight, total)
    return total


def initial_weights(random: np.random.Generator) -> np.ndarray:
    layers = [glorot(random, *shape) for shape in LAYERS]
    for layer in layers[1:]:
        layer[:, -1] = 0
    layers[-1][:, -1] = _INITIAL_LOG_REFLECTANCE
    return np.concatenate([layer.ravel() for layer in layers])


def glorot(random: np.random.Generator, outputs: int, inputs: int) -> np.ndarray:
    return random.uniform(-1, 1, (outputs, inputs)) * np.sqrt(6 / (inputs + outputs))


def _frame(offsets: Sequence[mi.Float]) -> mi.Frame3f:
    normal = dr.normalize(mi.Vector3f(offsets[:3]) + mi.Vector3f(0, 0, 1))
    across = dr.normalize(dr.cross(normal, mi.Vector3f(offsets[3:]) + mi.Vector3f(1, 0, 0)))
    return mi.Frame3f(dr.cross(across, normal), across, normal)
