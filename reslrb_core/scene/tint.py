"""A free colour: an image that is projected along one axis through its object."""

from __future__ import annotations

from itertools import product

import drjit as dr
import mitsuba as mi
import numpy as np

from ..storage.fitted import Coloring
from .boxes import Box
from .opaque import transform


class Tint(mi.Texture):
    """Covers the first two sides of `box`, which is in the job's coordinates."""

    def __init__(self, box: Box, from_job: np.ndarray) -> None:
        super().__init__(mi.Properties())
        self.box = box
        self._to_uv = np.eye(4)
        self._to_uv[:2] = np.column_stack([box.axes, -box.low])[:2] / box.sides()[:2, None]
        self._from_scene = transform(self._to_uv @ np.linalg.inv(from_job))
        self.texels: mi.TensorXf | None = None
        """By [v, u, channel], or None for white. Only `Workpieces.bound` sets them."""

    def coloring(self, texels: mi.TensorXf | None) -> Coloring:
        rgb = np.ones((4, 4, 3)) if texels is None else np.array(texels)
        return Coloring(rgb[::-1], self._to_uv[:2])

    def eval(self, si: mi.SurfaceInteraction3f, active: mi.Bool | bool = True) -> mi.Spectrum:
        """Bilinear, by hand: a recorded step cannot make one of Dr.Jit's textures."""
        if self.texels is None:
            return mi.Spectrum(1)
        rows, columns, _ = self.texels.shape
        size, color = mi.Vector2f(columns, rows), mi.Spectrum(0)
        place = dr.clip(dr.detach((self._from_scene @ si.p).xy) * size - 0.5, 0, size - 1.001)
        for corner in product((0, 1), repeat=2):
            texel = dr.floor(place) + mi.Vector2f(corner)
            index = mi.UInt32(texel.y) * columns + mi.UInt32(texel.x)
            weight = dr.prod(1 - dr.abs(place - texel))
            color += weight * dr.gather(mi.Color3f, self.texels.array, index, active)
        return color

    def mean(self) -> mi.Float:
        return mi.Float(0.5)

    def is_spatially_varying(self) -> bool:
        return True

    def traverse(self, callback: mi.TraversalCallback) -> None:
        if self.texels is not None:
            callback.put("texels", self.texels, mi.ParamFlags.Differentiable)
