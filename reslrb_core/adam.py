"""Adam, with its moments in the caller's hands: pruning and checkpoints have to take them apart."""

from __future__ import annotations

import math
from dataclasses import dataclass

import drjit as dr
import mitsuba as mi


@dataclass(frozen=True)
class Adam:
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-15

    def step(
        self, gradient: mi.TensorXf, mean: mi.TensorXf, square: mi.TensorXf, count: mi.Float
    ) -> tuple[mi.TensorXf, mi.TensorXf, mi.TensorXf]:
        """What to subtract at a rate of 1, and the new moments. `count` includes this step."""
        mean = dr.lerp(gradient, mean, self.beta_1)
        square = dr.lerp(gradient * gradient, square, self.beta_2)
        first, second = (1 - dr.exp(count * math.log(beta)) for beta in (self.beta_1, self.beta_2))
        return mean * dr.rsqrt(square + self.epsilon**2) * (dr.sqrt(second) / first), mean, square


def decay(progress: mi.Float | float) -> mi.Float | float:
    """Half a cosine, from 1 to 0."""
    return (1 + dr.cos(math.pi * progress)) / 2
