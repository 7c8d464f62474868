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
        faces = self.faces[:, ::-1] if is_mirrored else self.faces
        return Mesh(moved(self.vertices, matrix), faces)

    def compacted(self) -> "Mesh":
        """Without the vertices that no face uses."""
        is_used = np.zeros(len(self.vertices), bool)
        is_used[self.faces] = True
        return Mesh(self.vertices[is_used], (np.cumsum(is_used, dtype=np.int32) - 1)[self.faces])

    def area_vectors(self) -> np.ndarray:
        """Each face's outward normal, times its area."""
        a, b, c = (self.vertices[corner] for corner in self.faces.T)
        return np.asarray(np.cross(b - a, c - a) / 2)


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Under a 4 x 4 affine matrix."""
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def normalized(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors along the last axis. Zero stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
