"""A slab with one shaped face, and the closed solid that it stands for."""

from dataclasses import dataclass

import numpy as np

from .mesh import Mesh
from .topology import grid_facets, quads


@dataclass(frozen=True)
class Relief:
    """In its own frame the slab spans +-size/2 in x and y, and its flat face is z = 0."""

    size: tuple[float, float]
    heights: np.ndarray
    """The shaped face's z on an even grid, by [y, x]. All positive."""
    to_world: np.ndarray
    """4 x 4, rigid."""

    @property
    def reliefs(self) -> tuple["Relief", ...]:
        return (self,)

    def cell(self) -> np.ndarray:
        """Its sides along x and y."""
        return np.asarray(np.array(self.size) / (np.array(self.heights.shape[::-1]) - 1))

    def grid(self, cells: int) -> tuple[int, int]:
        """The rows and columns of points in a grid of about cells^2 square cells."""
        shares = np.array(self.size[::-1]) / np.sqrt(np.prod(self.size))
        rows, columns = (max(1, round(cells * share)) + 1 for share in shares)
        return rows, columns

    def points(self) -> np.ndarray:
        """By [y, x], in its own frame."""
        rows, columns = self.heights.shape
        x = np.linspace(-0.5, 0.5, columns) * self.size[0]
        y = np.linspace(-0.5, 0.5, rows) * self.size[1]
        return np.stack([*np.meshgrid(x, y), self.heights], axis=-1)

    def solid(self) -> Mesh:
        """The very facets that the tracer follows, closed by four sides and the flat face."""
        face = self.points().reshape(-1, 3)
        grid = np.arange(len(face), dtype=np.int32).reshape(self.heights.shape)
        edges = [grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1], grid[:0:-1, 0]]
        rim = np.concatenate(edges)

        # A level belt under the wavy rim lets each side fan down to two corners without folding.
        belt_points = face[rim] * (1, 1, 0) + (0, 0, self.heights.min() / 2)
        corner_points = face[[edge[0] for edge in edges]] * (1, 1, 0)
        belt = len(face) + np.arange(len(rim))
        corners = belt[-1] + 1 + np.arange(4)
        lengths = [len(edge) for edge in edges]
        belt_ends = belt[np.cumsum(lengths) % len(belt)]
        faces = [
            grid_facets(grid.shape),
            quads(belt, np.roll(belt, -1), np.roll(rim, -1), rim),
            np.stack([np.repeat(corners, lengths), np.roll(belt, -1), belt], axis=-1),
            np.stack([corners, np.roll(corners, -1), belt_ends], axis=-1),
            quads(*corners[::-1]),
        ]
        vertices = np.concatenate([face, belt_points, corner_points])
        return Mesh(vertices, np.concatenate(faces, dtype=np.int32)).transformed(self.to_world)
