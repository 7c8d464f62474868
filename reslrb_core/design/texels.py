"""A free colour's image. The unknowns are like sRGB values, so that a step looks alike in all."""

from __future__ import annotations

import math

import drjit as dr
import mitsuba as mi
import numpy as np

from ..image.files import resized
from ..job.materials import Diffuse, Glass, Material, Plastic
from ..scene.tint import Tint

# A black texel would end the paths that carry its gradient.
DARKEST = 0.01


class Texels:
    def __init__(self, tint: Tint, material: Material) -> None:
        self._tint = tint
        # Light crosses glass twice, which squares its colour already.
        self._power = 1 if isinstance(material, Glass) else 2
        start = np.clip(material.color, 0.01, 1) if isinstance(material, Diffuse | Plastic) else 1
        self.values = mi.TensorXf(np.full((2, 2, 3), start) ** (1 / self._power))

    def refine(self, across: int) -> None:
        """Go on with about across^2 texels."""
        width, length = self._tint.box.sides()[:2]
        columns, rows = (
            max(2, round(across * math.sqrt(s))) for s in (width / length, length / width)
        )
        self.values = mi.TensorXf(resized(np.array(self.values), columns, rows, is_smooth=True))

    def install(self, is_attached: bool = False) -> None:
        self._colors = dr.detach(self.values) ** self._power * 1.0
        dr.eval(self._colors)
        dr.set_grad_enabled(self._colors, is_attached)
        self._tint.set_texels(self._colors)

    def gradient(self) -> mi.TensorXf:
        """Up to a factor for each texel, which the descent does not see."""
        gradient = dr.grad(self._colors)
        return dr.select(dr.isfinite(gradient), gradient, 0)
