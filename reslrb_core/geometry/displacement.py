"""Any mesh, with patches of it displaced along their normals."""

from dataclasses import dataclass, replace

import numpy as np

from .carving import Carving
from .mesh import Mesh


@dataclass(frozen=True, kw_only=True)
class Displacement(Carving):
    """Each patch is subdivided into its relief's grid, and meets the rest of the mesh with no wall.

    A patch is nowhere steep against its relief's plane, so heights can hold its displaced points.
    """

    rest_heights: tuple[np.ndarray, ...]
    """For each relief, those of the smooth surface that the blank stands for."""

    # The grid ends this far within a patch, which leaves room for the triangles that join the two.
    inset_cells = 1.5

    def rest(self) -> Mesh:
        """The same vertices and faces as `solid`, before they were displaced."""
        pairs = zip(self.reliefs, self.rest_heights, strict=True)
        return replace(self, reliefs=tuple(replace(r, heights=h) for r, h in pairs)).solid()

    def is_curved(self) -> bool:
        pairs = zip(self.reliefs, self.rest_heights, strict=True)
        return any(np.ptp(rest) > relief.cell().min() for relief, rest in pairs)

    def seams(self) -> Mesh:
        """The triangles that join the grids to the blank's other faces."""
        mesh = self.solid(with_facets=False)
        return Mesh(mesh.vertices, mesh.faces[np.count_nonzero(self.patches < 0) :])

    def distances(self, index: int) -> np.ndarray:
        """From the surface at rest, along its normals."""
        relief, rest = self.reliefs[index], self.rest_heights[index]
        return np.asarray((relief.heights - rest) * normals_of(rest, relief.cell())[..., 2])


def normals_of(heights: np.ndarray, cell: np.ndarray) -> np.ndarray:
    along_y, along_x = np.gradient(heights.astype(float), *cell[::-1])
    normals = np.dstack([-along_x, -along_y, np.ones_like(along_x)])
    return np.asarray(normals / np.linalg.norm(normals, axis=2, keepdims=True))
