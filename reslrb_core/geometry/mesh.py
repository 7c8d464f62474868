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

    def welded(self) -> tuple["Mesh", np.ndarray]:
        """With one vertex for each place, and no face that has then lost a corner.

        Also returns which of the old vertices each new one is.
        """
        order = np.lexsort(self.vertices.T)
        is_new = np.ones(len(order), bool)
        is_new[1:] = (np.diff(self.vertices[order], axis=0) != 0).any(axis=1)
        numbers = np.empty(len(order), np.int32)
        numbers[order] = np.cumsum(is_new) - 1
        faces, kept = numbers[self.faces], order[is_new]
        is_whole = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
        return Mesh(self.vertices[kept].astype(float), faces[is_whole]), kept

    def outward(self) -> "Mesh":
        """A closed mesh, turned right side out."""
        return self if self.volumes().sum() >= 0 else Mesh(self.vertices, self.faces[:, ::-1])

    def volumes(self) -> np.ndarray:
        """Of the pyramids from the mesh's middle to its faces."""
        corners = self.vertices[self.faces[:, 0]]
        return np.asarray(
            np.sum((corners - corners.mean(axis=0)) * self.area_vectors(), axis=1) / 3
        )

    def area_vectors(self) -> np.ndarray:
        """Each face's outward normal, times its area."""
        # By coordinate first, since NumPy is several times slower along an axis of three.
        coordinates = self.vertices.T.copy()
        a, b, c = (coordinates.take(corner, axis=1) for corner in self.faces.T)
        (x, y, z), (u, v, w) = b - a, c - a
        return np.asarray(np.stack([y * w - z * v, z * u - x * w, x * v - y * u]).T / 2)


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Under a 4 x 4 affine matrix."""
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def normalized(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors along the last axis. Zero stays zero."""
    lengths = lengths_of(vectors)[..., None]
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def lengths_of(vectors: np.ndarray) -> np.ndarray:
    """Along the last axis. On a large mesh it is several times faster than `np.linalg.norm`."""
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))
