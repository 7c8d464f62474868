"""Any closed mesh, with patches of it raised into reliefs."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from .mesh import Mesh, moved
from .outline import Cut
from .relief import Relief
from .topology import open_edges

_BELT_CELLS = 0.25


@dataclass(frozen=True)
class Carving:
    """Each relief takes the place of one patch, within its outline. Walls rise to its rim.

    The reliefs' grids reach beyond the outlines, and their heights there mean nothing.
    """

    blank: Mesh
    patches: np.ndarray
    """For each of the blank's faces, the relief that replaces it, or -1."""
    reliefs: tuple[Relief, ...]
    _cuts: dict[tuple[int, ...], Cut] = field(default_factory=dict, repr=False)
    """By relief and grid. Copies with other heights share it."""

    inset_cells: ClassVar[float] = 0

    def with_heights(self, index: int, heights: np.ndarray) -> "Carving":
        reliefs = list(self.reliefs)
        reliefs[index] = replace(reliefs[index], heights=heights)
        return replace(self, reliefs=tuple(reliefs))

    def patch(self, index: int) -> Mesh:
        """In its relief's frame."""
        mesh = Mesh(self.blank.vertices, self.blank.faces[self.patches == index])
        return mesh.transformed(np.linalg.inv(self.reliefs[index].to_world))

    def cut(self, index: int, shape: tuple[int, ...]) -> Cut:
        if (index, *shape) not in self._cuts:
            patch = self.patch(index)
            in_cells = moved(patch.vertices, np.linalg.inv(self._from_cells(index, shape)))
            self._cuts[index, *shape] = Cut(
                in_cells, open_edges(patch.faces), shape, self.inset_cells
            )
        return self._cuts[index, *shape]

    def solid(self, with_facets: bool = True) -> Mesh:
        """Without facets, it is what the tracer needs beside the height fields."""
        count = len(self.blank.vertices)
        vertices = [self.blank.vertices]
        faces = [self.blank.faces[(self.patches < 0) | (self.patches >= len(self.reliefs))]]
        for index, relief in enumerate(self.reliefs):
            shape = relief.heights.shape
            cut, from_cells = self.cut(index, shape), self._from_cells(index, shape)
            points = moved(
                cut.rim_and_belt(relief.heights, _BELT_CELLS * from_cells[0, 0]), from_cells
            )
            triangles = cut.skirt
            if with_facets:
                points = np.concatenate([points, relief.points().reshape(-1, 3)])
                triangles = np.concatenate([triangles, cut.facets()], dtype=np.int32)
            faces.append(
                np.where(triangles < count, triangles, triangles - count + sum(map(len, vertices)))
            )
            vertices.append(moved(points, relief.to_world))
        return Mesh(np.concatenate(vertices), np.concatenate(faces, dtype=np.int32)).compacted()

    def _from_cells(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        size = np.array(self.reliefs[index].size)
        matrix = np.diag([*(size / (np.array(shape[::-1]) - 1)), 1, 1])
        matrix[:2, 3] = -size / 2
        return matrix


Shape = Relief | Carving
