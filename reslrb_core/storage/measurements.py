"""What was measured of a material, for a network to learn from.

Directions are in the surface's frame: z is its normal, and x the way that u grows.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import files

VIEW, LIGHT, REFLECTED = slice(0, 3), slice(3, 6), slice(6, 9)
"""The parts of a sample. The last is the BRDF times the light's cosine, in linear RGB."""


@dataclass(frozen=True)
class Measurements:
    probes: np.ndarray
    """By row and column, bottom row first: what each texel reflects under the same few lights.

    A material that is the same everywhere has one texel.
    """
    uv_bounds: np.ndarray
    """The least and the greatest UV that the texels span."""
    texels: np.ndarray
    """The flat indices of those that were sampled."""
    samples: np.ndarray
    """By sampled texel and sample."""
    portrait: np.ndarray
    """A ball, as samples by row and column, top row first. They are zero beside it."""
    portrait_texels: np.ndarray

    def pack(self) -> bytes:
        return files.pack_arrays(vars(self))

    @classmethod
    def read(cls, path: Path) -> "Measurements":
        found = cls(**files.read_arrays(path, *cls.__annotations__))
        if not found._is_whole():
            raise files.damaged(path)
        return found

    def is_textured(self) -> bool:
        return self.probes.shape[:2] != (1, 1)

    def _is_whole(self) -> bool:
        grids, indices = (
            (self.probes, self.samples, self.portrait),
            (self.texels, self.portrait_texels),
        )
        return (
            all(each.ndim == 3 and each.size for each in grids)
            and self.uv_bounds.shape == (2, 2)
            and bool((self.uv_bounds[0] < self.uv_bounds[1]).all())
            and self.samples.shape[::2] == (*self.texels.shape, REFLECTED.stop)
            and self.portrait.shape == (*self.portrait_texels.shape, REFLECTED.stop)
            and all(
                each.dtype.kind in "iu" and 0 <= each.min() <= each.max() < self.probes[..., 0].size
                for each in indices
            )
        )
