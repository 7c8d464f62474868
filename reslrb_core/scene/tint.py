"""A free colour: an image that is projected along one axis through its object."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi
import numpy as np

from ..storage.fitted import Coloring
from .boxes import Box
from .values import transform


class Tint(mi.Texture):
    """Covers the first two sides of `box`, which is in the job's coordinates. It starts white."""

    def __init__(self, box: Box, from_job: np.ndarray) -> None:
        super().__init__(mi.Properties())
        self.box = box
        self._to_uv = np.eye(4)
        self._to_uv[:2] = np.column_stack([box.axes, -box.low])[:2] / box.sides()[:2, None]
        self._from_scene = transform(self._to_uv @ np.linalg.inv(from_job))
        self.set_texels(None)

    def set_texels(self, texels: mi.TensorXf | None) -> None:
        """By [v, u, channel]. Gradients reach them if they are attached."""
        self._texels = texels
        if texels is not None:
            self._texture = mi.Texture2f(texels, use_accel=False)

    def coloring(self) -> Coloring:
        rgb = np.ones((4, 4, 3)) if self._texels is None else np.array(self._texels)
        return Coloring(rgb[::-1], self._to_uv[:2])

    def eval(self, si: mi.SurfaceInteraction3f, active: mi.Bool | bool = True) -> mi.Spectrum:
        if self._texels is None:
            return mi.Spectrum(1)
        uv = dr.detach(mi.Point2f((self._from_scene @ si.p).xy))
        return mi.Spectrum(self._texture.eval(uv, active))

    def mean(self) -> mi.Float:
        return mi.Float(0.5)

    def is_spatially_varying(self) -> bool:
        return True

    def traverse(self, callback: mi.TraversalCallback) -> None:
        if self._texels is not None:
            callback.put("texels", self._texels, mi.ParamFlags.Differentiable)
