"""The design that a shaper's modifier keeps, from which it is exported and refined."""

from pathlib import Path
from typing import Any

import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.geometry.carving import Shape
from ...reslrb_core.storage.fitted import Coloring, unpack_fitted
from . import results


def present_shape(shaper: Any, purpose: str) -> tuple[Shape, np.ndarray]:
    """As it was designed, and the matrix from there to the shaper's own coordinates."""
    for modifier in results.find(shaper, results.SHAPE):
        parts = modifier.node_group[results.SHAPE]
        (shape,) = unpack_fitted(parts["fitted"], Path(modifier.name))
        assert not isinstance(shape, Coloring)
        if shape.reliefs:
            return shape, np.reshape(parts["from_job"], (4, 4))
    raise ReslrbError(f'"{shaper.name}" has no shape to {purpose}. Press Optimize caustic first.')
