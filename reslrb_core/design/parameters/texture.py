"""A free colour's image. The unknowns are like sRGB values, so that a step looks alike in all."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import mitsuba as mi
import numpy as np

from ...image.files import resized
from ...job.materials import Diffuse, Glass, Material, Plastic
from ...scene.tint import Tint

# A black texel would end the paths that carry its gradient.
DARKEST = 0.01


@dataclass(frozen=True)
class TintTexture:
    name: str
    aspect: float
    power: int
    values: mi.TensorXf

    @classmethod
    def of(cls, name: str, tint: Tint, material: Material) -> TintTexture:
        # Light crosses glass twice, which squares its colour already.
        power = 1 if isinstance(material, Glass) else 2
        color = material.color if isinstance(material, Diffuse | Plastic) else 1.0
        start = np.full((2, 2, 3), np.clip(color, DARKEST, 1))
        width, length = tint.box.sides()[:2].tolist()
        return cls(name, width / length, power, mi.TensorXf(start ** (1 / power)))

    def at(self, values: mi.TensorXf) -> TintTexture:
        return replace(self, values=values)

    def refined(self, level: int) -> TintTexture:
        columns, rows = (max(2, round(level * math.sqrt(self.aspect) ** way)) for way in (1, -1))
        return self.at(mi.TensorXf(resized(np.array(self.values), columns, rows, is_smooth=True)))

    def preconditioner(self) -> np.ndarray:
        return np.ones(self.values.shape)

    def evaluate(self, values: mi.TensorXf) -> mi.TensorXf:
        return values**self.power
