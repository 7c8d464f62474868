"""A free colour: an image that is projected along one axis through its object."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import drjit as dr
import mitsuba as mi


@dataclass(frozen=True)
class Tint:
    texels: mi.TensorXf
    """By [v, u, channel]."""
    to_uv: mi.Transform4f
    """From the scene's coordinates."""


class TintTexture(mi.Texture):
    """Shows the tint of the state that is being traced."""

    def __init__(self) -> None:
        super().__init__(mi.Properties())
        self.tint: Tint | None = None

    def eval(self, si: mi.SurfaceInteraction3f, active: mi.Bool | bool = True) -> mi.Spectrum:
        """Bilinear, by hand: a recorded step cannot make one of Dr.Jit's textures."""
        if self.tint is None:
            return mi.Spectrum(1)
        texels, uv = self.tint.texels, dr.detach((self.tint.to_uv @ si.p).xy)
        rows, columns, _ = texels.shape
        size, color = mi.Vector2f(columns, rows), mi.Spectrum(0)
        place = dr.clip(uv * size - 0.5, 0, size - 1.001)
        for corner in product((0, 1), repeat=2):
            texel = dr.floor(place) + mi.Vector2f(corner)
            index = mi.UInt32(texel.y) * columns + mi.UInt32(texel.x)
            weight = dr.prod(1 - dr.abs(place - texel))
            color += weight * dr.gather(mi.Color3f, texels.array, index, active)
        return color

    def mean(self) -> mi.Float:
        return mi.Float(0.5)

    def is_spatially_varying(self) -> bool:
        return True

    def traverse(self, callback: mi.TraversalCallback) -> None:
        if self.tint is not None:
            callback.put("texels", self.tint.texels, mi.ParamFlags.Differentiable)
