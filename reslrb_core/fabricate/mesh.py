"""Triangles that share their vertices."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Mesh:
    vertices: np.ndarray
    faces: np.ndarray
    """Vertex indices, anticlockwise as seen from outside."""

    def transformed(self, matrix: np.ndarray) -> "Mesh":
        """Under a 4 x 4 affine matrix. The outside stays outside, even in a mirror image."""
        is_mirrored = np.linalg.det(matrix[:3, :3]) < 0
        vertices = self.vertices @ matrix[:3, :3].T + matrix[:3, 3]
        return Mesh(vertices, self.faces[:, ::-1] if is_mirrored else self.faces)

    def area_vectors(self) -> np.ndarray:
        """Each face's outward normal, times its area."""
        a, b, c = (self.vertices[corner] for corner in self.faces.T)
        return np.asarray(np.cross(b - a, c - a) / 2)


def normalized(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors along the last axis. Zero stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
