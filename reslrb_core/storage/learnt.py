"""A learnt material, as it is stored. docs/materials.md is the reference.

Stored ones must keep opening: anything but a further array needs a new FORMAT.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import ReslrbError
from . import files

FORMAT = 1

LATENTS = 8
LAYERS = ((12, LATENTS), (16, LATENTS + 24 + 1), (16, 16 + 1), (3, 16 + 1))
"""Outputs and inputs. The first makes two frames. The inputs of the others end in a 1."""
WEIGHTS = sum(outputs * inputs for outputs, inputs in LAYERS)
LOBE = (12, LATENTS + 2)
ELEVATIONS = 24


@dataclass(frozen=True)
class LearntMaterial:
    weights: np.ndarray
    latents: np.ndarray
    """By row and column, bottom row first."""
    uv_bounds: np.ndarray
    lobe: np.ndarray
    albedos: np.ndarray
    """The most that the network reflects, by the elevation of the view and then of the light."""
    source: np.ndarray
    """The text of its job's `source`."""

    def pack(self) -> bytes:
        return files.pack_arrays({"format": np.array(FORMAT)} | vars(self))

    @classmethod
    def read(cls, path: Path) -> "LearntMaterial":
        return cls.unpack(files.read(path), path)

    @classmethod
    def unpack(cls, content: bytes, path: Path) -> "LearntMaterial":
        try:
            version = files.unpack_arrays(content, path, "format")["format"].tolist()
            if version == FORMAT:
                found = cls(**files.unpack_arrays(content, path, *cls.__annotations__))
                if found._is_whole():
                    return found
        except ReslrbError:
            version = None
        if isinstance(version, int) and version > FORMAT:
            raise ReslrbError(f'"{path}" was learnt by a newer release. Update ResLRB to use it.')
        raise ReslrbError(f'The learnt material "{path}" is damaged. Learn it again.')

    def is_textured(self) -> bool:
        return self.latents.shape[:2] != (1, 1)

    def _is_whole(self) -> bool:
        fixed = self.weights, self.uv_bounds, self.lobe, self.albedos
        return (
            [each.shape for each in fixed] == [(WEIGHTS,), (2, 2), LOBE, (2, ELEVATIONS)]
            and self.latents.shape[2:] == (LATENTS,)
            and bool(self.latents.size and (self.uv_bounds[0] < self.uv_bounds[1]).all())
        )
