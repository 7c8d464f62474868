"""Boxes in any pose: what lights aim at, and what a slab is recognised by."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..geometry.mesh import Mesh, lengths_of, normalized


@dataclass(frozen=True)
class Box:
    axes: np.ndarray
    """Orthonormal rows."""
    low: np.ndarray
    high: np.ndarray
    """The bounds along the axes."""

    @classmethod
    def around(cls, points: np.ndarray, axes: np.ndarray | None = None) -> "Box":
        axes = np.eye(3) if axes is None else axes
        local = axes @ points.T
        return cls(axes, local.min(axis=1), local.max(axis=1))

    @classmethod
    def fitted_to(cls, mesh: Mesh) -> "Box":
        """Square to the mesh's largest face, and to the largest face across that one."""
        areas = mesh.area_vectors()
        first = _longest(areas, np.eye(3)[0])
        sideways = normalized(np.cross(first, np.eye(3)[np.argmin(np.abs(first))]))
        across = areas @ (np.eye(3) - np.outer(first, first))
        is_flat = np.abs(across).max() <= 1e-6 * np.abs(areas).max()
        second = sideways if is_flat else _longest(across, sideways)
        axes = np.array([first, second, np.cross(first, second)])
        return cls.around(mesh.compacted().vertices, axes)

    def posed(self, pose: np.ndarray) -> "Box":
        """Under a rigid 4 x 4 matrix."""
        axes = self.axes @ pose[:3, :3].T
        return Box(axes, self.low + axes @ pose[:3, 3], self.high + axes @ pose[:3, 3])

    def grown(self, share: float) -> "Box":
        """On every side, by this share of its longest."""
        margin = share * self.sides().max()
        return Box(self.axes, self.low - margin, self.high + margin)

    def sides(self) -> np.ndarray:
        return np.asarray(self.high - self.low)

    def centre(self) -> np.ndarray:
        return np.asarray((self.low + self.high) / 2 @ self.axes)

    def corners(self) -> np.ndarray:
        return np.array(list(product(*zip(self.low, self.high, strict=True)))) @ self.axes


def _longest(vectors: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    lengths = lengths_of(vectors)
    return normalized(vectors[np.argmax(lengths)]) if lengths.any() else otherwise
