"""Poisson's equation on a grid, through whose border nothing flows."""

from collections.abc import Iterable

import numpy as np


def potential(source: np.ndarray, cell: Iterable[float]) -> np.ndarray:
    """It has a mean of zero, and its Laplacian is minus the `source`.

    The `cell` has its sides along y and along x.
    """
    bases, squares = [], []
    for count, step in zip(source.shape, cell, strict=True):
        modes = np.arange(count)
        basis = np.cos(np.pi * np.outer(modes + 0.5, modes) / count)
        bases.append(basis / np.linalg.norm(basis, axis=0))
        squares.append((2 * np.sin(np.pi * modes / count / 2) / step) ** 2)
    (along_y, along_x), stiffness = bases, np.add.outer(*squares)
    stiffness[0, 0] = np.inf
    return np.asarray(along_y @ (along_y.T @ source @ along_x / stiffness) @ along_x.T)
