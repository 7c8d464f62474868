"""What a fit may change, as tensors of unknowns and the functions that turn them into a state."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Protocol, Self

import mitsuba as mi
import numpy as np

from ..image.files import resized
from ..job.materials import Diffuse, Glass, Material, Plastic
from ..pieces.surface import Surface
from ..scene.boxes import Box
from ..scene.opaque import transform
from ..scene.tint import Tint
from ..storage.fitted import Coloring

# A black texel would end the paths that carry its gradient.
DARKEST = 0.01

Vector = list[mi.TensorXf]
"""A tensor for each variable."""


class Variable(Protocol):
    """Immutable."""

    @property
    def values(self) -> mi.TensorXf: ...

    def at(self, values: mi.TensorXf) -> Self: ...

    def refined(self, level: int) -> Self:
        """As nearly the same as it can be with about level^2 unknowns."""

    def preconditioner(self) -> np.ndarray:
        """For each unknown, about one over the loss's second derivative, up to a common factor."""


@dataclass(frozen=True)
class Texture:
    """A free colour's image. The unknowns are like sRGB values, so that all steps look alike."""

    name: str
    aspect: float
    power: int
    to_uv: np.ndarray
    """4 x 4, from the job's coordinates."""
    from_scene: mi.Transform4f
    values: mi.TensorXf

    @classmethod
    def of(cls, name: str, box: Box, material: Material, from_job: np.ndarray) -> Texture:
        """It covers the first two sides of the `box`."""
        # Light crosses glass twice, which squares its colour already.
        power = 1 if isinstance(material, Glass) else 2
        color = material.color if isinstance(material, Diffuse | Plastic) else 1.0
        start = mi.TensorXf(np.full((2, 2, 3), np.clip(color, DARKEST, 1)) ** (1 / power))
        (width, length), to_uv = box.sides()[:2].tolist(), np.eye(4)
        to_uv[:2] = np.column_stack([box.axes, -box.low])[:2] / box.sides()[:2, None]
        from_scene = transform(to_uv @ np.linalg.inv(from_job))
        return cls(name, width / length, power, to_uv, from_scene, start)

    def at(self, values: mi.TensorXf) -> Texture:
        return replace(self, values=values)

    def refined(self, level: int) -> Texture:
        columns, rows = (max(2, round(level * math.sqrt(self.aspect) ** way)) for way in (1, -1))
        return self.at(mi.TensorXf(resized(np.array(self.values), columns, rows, is_smooth=True)))

    def preconditioner(self) -> np.ndarray:
        return np.ones(self.values.shape)

    def tint(self, values: mi.TensorXf) -> Tint:
        return Tint(values**self.power, self.from_scene)

    def coloring(self) -> Coloring:
        return Coloring(np.array(self.values)[::-1] ** self.power, self.to_uv[:2])

    def through(self, coloring: Coloring) -> Texture:
        return self.at(mi.TensorXf(coloring.rgb[::-1] ** (1 / self.power)))


@dataclass(frozen=True)
class Variables:
    surfaces: tuple[Surface, ...] = ()
    textures: tuple[Texture, ...] = ()
