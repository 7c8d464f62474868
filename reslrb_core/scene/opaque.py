"""NumPy's numbers as inputs of kernels. Opaque, so that a new value compiles no new kernel."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi
import numpy as np
from numpy.typing import ArrayLike


def number(value: float) -> mi.Float:
    return dr.opaque(mi.Float, float(value))


def vector(values: ArrayLike) -> mi.Vector3f:
    return mi.Vector3f([number(value) for value in np.asarray(values)])


def color(values: ArrayLike) -> mi.Color3f:
    return mi.Color3f(vector(values))


def transform(matrix: np.ndarray) -> mi.Transform4f:
    result = mi.Transform4f(matrix)
    dr.make_opaque(result)
    return result
