"""A slab with an outline: a height field for each free face, and a small mesh for all the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.carving import Carving
from ..geometry.mesh import moved
from ..geometry.numbers import plain
from ..geometry.outline import Cut, OutlineTooFine
from ..job.description import DesignJob, FreeShape
from ..scene.boxes import Box
from ..scene.meshes import to_shape
from ..scene.scene import Scene
from ..scene.state import Form
from ..storage.meshes import InstancedMesh
from ..tracer.shapes.mesh import LooseMesh
from ..tracer.shapes.slab import HeightField, Slab
from .model import Model
from .rest_surface import heights_under
from .slab import MOST_TRIANGLES, SlabFace, SlabPiece, with_edges

_NO_FLOOR = -1e9


class OutlineFace(SlabFace):
    least_cells = 256

    def __init__(self, blank: Carving, index: int, free: FreeShape, job: DesignJob) -> None:
        self._blank, self._index, self._name = blank, index, free.object
        self._floors: dict[tuple[int, ...], np.ndarray] = {}
        spare = max(MOST_TRIANGLES - int(np.sum(blank.patches < 0)), MOST_TRIANGLES / 2)
        super().__init__(blank.reliefs[index], free, job, spare / len(blank.reliefs))

    def cut(self, grid: tuple[int, ...]) -> Cut:
        return cut_of(self._name, self._blank, self._index, grid)

    def coverage(self, grid: tuple[int, ...]) -> np.ndarray:
        return np.clip(self.cut(grid).inside + 0.5, 0, 1)

    def _unshaped_floor(self, grid: tuple[int, ...]) -> np.ndarray:
        """A cell above the mesh, which leaves room for the walls."""
        if grid not in self._floors:
            ceiling = replace(self.frame, heights=np.full(grid, 2 * self.frame.heights.max() + 1))
            heights = heights_under(self._blank.patch(self._index), ceiling)
            floor = np.fmax(heights, self.cut(grid).outline_heights) + self.cell(grid)[1]
            self._floors[grid] = np.maximum(floor, _NO_FLOOR)
        return self._floors[grid]


class OutlinePiece(SlabPiece):
    faces: Sequence[OutlineFace]

    def __init__(
        self, scene: Scene, model: Model, blank: Carving, free: FreeShape, job: DesignJob
    ) -> None:
        faces = [OutlineFace(blank, index, free, job) for index in range(len(blank.reliefs))]
        super().__init__(scene, model, faces, job.dark_edges)
        self._blank = blank

    def form(self, faces: Sequence[HeightField]) -> Form:
        """Its walls rise to the rims of these faces. Moving them would need a new BVH."""
        heights = [np.array(face.heights) for face in faces]
        rest = self.shape(heights).solid(with_facets=False).transformed(self._to_own)
        walls = LooseMesh(to_shape(InstancedMesh(rest.vertices, rest.faces), self._bsdf))
        insides = (
            face.cut(each.shape).inside for face, each in zip(self.faces, heights, strict=True)
        )
        slabs = map(Slab, self._frames, faces, (mi.Float(each.ravel()) for each in insides))
        boxes = self._boxes(faces)
        corners = [moved(self._blank.blank.vertices, self._to_own), *(b.corners() for b in boxes)]
        box = Box.around(np.concatenate(corners), boxes[0].axes)
        return with_edges(Form(self.material, (*slabs, walls), box), self._dark)

    def shape(self, heights: Sequence[np.ndarray]) -> Carving:
        pairs = zip(self._blank.reliefs, heights, strict=True)
        return replace(self._blank, reliefs=tuple(replace(r, heights=h) for r, h in pairs))


def cut_of(name: str, blank: Carving, index: int, grid: tuple[int, ...]) -> Cut:
    try:
        return blank.cut(index, grid)
    except OutlineTooFine:
        raise ReslrbError(
            f'The face of "{name}" has a hole or a neck under about '
            f"{plain(3 * blank.reliefs[index].size[0] / grid[1], 2)} mm. "
            "Widen it, or choose a simpler part with a vertex group."
        ) from None
