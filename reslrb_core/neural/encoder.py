"""From what a texel reflects under a few lights to its latent code."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import mitsuba as mi
import numpy as np

from ..storage.learnt import LATENTS
from .decoder import glorot, leaky_smelu

_HIDDEN = (64, 64, 64)
_LEAST_SPREAD = 0.1


def features_of(probes: np.ndarray) -> np.ndarray:
    """By texel. They are scaled to vary by about 1, and the last is 1, which serves as a bias."""
    roots = np.cbrt(probes.reshape(-1, probes.shape[2]).astype(np.float32))
    scaled = (roots - roots.mean(axis=0)) / np.maximum(roots.std(axis=0), _LEAST_SPREAD)
    return np.pad(scaled, ((0, 0), (0, 1)), constant_values=1)


def initial_layers(random: np.random.Generator, features: np.ndarray) -> list[np.ndarray]:
    """One texel needs no network: the weights of its bias are its code."""
    hidden = _HIDDEN if len(features) > 1 else ()
    return [glorot(random, *sides) for sides in pairwise((features.shape[1], *hidden, LATENTS))]


def encode(layers: Sequence[mi.TensorXf], features: mi.TensorXf) -> mi.TensorXf:
    """With layers by instance, the codes are by instance and texel."""
    for layer in layers[:-1]:
        features = leaky_smelu(features @ layer)
    return features @ layers[-1]
