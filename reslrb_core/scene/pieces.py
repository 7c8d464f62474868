"""A piece whose faces are free, as shapes for the tracer and as a solid. It holds no state."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import drjit as dr
import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.carving import Carving, Shape
from ..geometry.mesh import Mesh, moved
from ..geometry.numbers import plain
from ..geometry.outline import Cut, OutlineTooFine
from ..geometry.relief import Relief
from ..storage.meshes import InstancedMesh
from ..tracer.shapes import base
from ..tracer.shapes.mesh import LooseMesh
from ..tracer.shapes.slab import HeightField, Slab, SlabFrame
from .build import scene_of, to_shape

_NO_FLOOR = -1e9
_TEST_GRID = (257, 257)

Faces = Sequence[HeightField] | None
"""One for each of a piece's free faces. None is the piece as it was given."""


class Piece:
    """A slab, which is one height field. Its `faces` are flat, and give each face's frame."""

    least_cells = 1
    """Across the coarsest grid that can follow its outline."""
    most_relief: float | None = None
    """What keeps its look, or the job's limit. A slab has no look to keep."""

    def __init__(self, name: str, blank: Shape, bsdf: mi.BSDF, from_job: np.ndarray) -> None:
        self.name, self.faces, self.bsdf, self._from_job = name, blank.reliefs, bsdf, from_job
        self._frames = [
            SlabFrame.of(face.size, bsdf, mi.ScalarTransform4f(from_job @ face.to_world))
            for face in self.faces
        ]
        self._flat = [HeightField.of_facets(mi.TensorXf(face.heights)) for face in self.faces]

    def start(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        """The unshaped face on a grid."""
        return np.full(shape, self.faces[index].heights.min())

    def floor(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        """What the face must stay above. It is positive within the outline."""
        return self.start(index, shape)

    def tilted(self, index: int, slope: np.ndarray) -> Sequence[HeightField]:
        """The unshaped faces, with a slight `slope` along x and y added to one of them."""
        starts = [self.start(n, _TEST_GRID) for n in range(len(self.faces))]
        starts = [each + np.max(self.floor(n, _TEST_GRID) - each) for n, each in enumerate(starts)]
        # Downwards, so that the aim and with it each path's start stay the same.
        ramp = replace(self.faces[index], heights=starts[index]).points()[..., :2] @ slope
        starts[index] += ramp - ramp.max()
        return [HeightField.of_facets(mi.TensorXf(each)) for each in starts]

    def coverage(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        """For each grid point, the share of its surroundings that lies within the outline."""
        return np.ones(shape, np.float32)

    def shapes_near(self, faces: Faces) -> Callable[[Faces], list[base.Shape]]:
        """Prepares on the host, so that the function serves similar faces on the device alone."""
        return lambda faces: [Slab(self._frames[0], (faces or self._flat)[0])]

    def corners(self, faces: Faces) -> np.ndarray:
        """Points that surround the piece."""
        corners = []
        for face, field in zip(self.faces, faces or self._flat, strict=True):
            x, y = np.array(face.size) / 2
            box = product((-x, x), (-y, y), (0, dr.max(dr.detach(field.heights.array))[0]))
            corners.append(moved(np.array(list(box)), self._from_job @ face.to_world))
        return np.concatenate(corners)

    def shaped(self, heights: Sequence[np.ndarray] | None) -> Shape:
        return replace(self.faces[0], heights=heights[0]) if heights else self.faces[0]

    def kept_triangles(self) -> int:
        """Those of the blank that its solid holds as they are."""
        return 0


class CarvedPiece(Piece):
    """A slab with an outline: a height field for each patch, and a small mesh for all the rest."""

    least_cells = 256

    def __init__(self, name: str, blank: Carving, bsdf: mi.BSDF, from_job: np.ndarray) -> None:
        super().__init__(name, blank, bsdf, from_job)
        self._blank = blank
        self._corners = moved(blank.blank.vertices, from_job)

    def floor(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        """A cell above the mesh, which leaves room for the walls."""
        floor = np.fmax(self._heights_of(index, shape), self._cut(index, shape).outline_heights)
        return np.maximum(floor + self.faces[index].size[0] / (shape[1] - 1), _NO_FLOOR)

    def coverage(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        return np.clip(self._cut(index, shape).inside + 0.5, 0, 1)

    def shapes_near(self, faces: Faces) -> Callable[[Faces], list[base.Shape]]:
        """The walls stay at the rim of these faces, since moving them would need a new BVH."""
        heights = [np.array(face.heights) for face in faces or ()]
        rest = self.shaped(heights).solid(with_facets=False).transformed(self._from_job)
        walls = LooseMesh(to_shape(InstancedMesh(rest.vertices, rest.faces), self.bsdf))
        insides = [self._cut(index, each.shape).inside for index, each in enumerate(heights)]
        # Slabs that are cut away whole let the unshaped piece use the same kernels.
        masks = [mi.Float(each.ravel()) for each in insides or -np.ones((len(self.faces), 4))]
        return lambda faces: [*map(Slab, self._frames, faces or self._flat, masks), walls]

    def corners(self, faces: Faces) -> np.ndarray:
        return np.concatenate([super().corners(faces), self._corners])

    def shaped(self, heights: Sequence[np.ndarray] | None) -> Carving:
        reliefs = (replace(f, heights=h) for f, h in zip(self.faces, heights or (), strict=False))
        return replace(self._blank, reliefs=tuple(reliefs))

    def kept_triangles(self) -> int:
        return int(np.sum(self._blank.patches < 0))

    def _cut(self, index: int, shape: tuple[int, ...]) -> Cut:
        return cut_of(self.name, self._blank, index, shape)

    def _heights_of(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        """Of the patch as it was given. Not a number outside it."""
        face, patch = self.faces[index], self._blank.patch(index)
        return heights_under(
            patch, replace(face, heights=np.full(shape, 2 * face.heights.max() + 1))
        )


def cut_of(name: str, blank: Carving, index: int, shape: tuple[int, ...]) -> Cut:
    try:
        return blank.cut(index, shape)
    except OutlineTooFine:
        raise ReslrbError(
            f'The face of "{name}" has a hole or a neck under about '
            f"{plain(3 * blank.reliefs[index].size[0] / shape[1], 2)} mm. "
            "Widen it, or choose a simpler part with a vertex group."
        ) from None


def heights_under(mesh: Mesh, ceiling: Relief) -> np.ndarray:
    scene = scene_of([to_shape(InstancedMesh(mesh.vertices, mesh.faces))])
    ray = mi.Ray3f(mi.Point3f(ceiling.points().reshape(-1, 3).T), mi.Vector3f(0, 0, -1))
    drops = scene.ray_intersect_preliminary(ray, coherent=True).t.numpy()
    return ceiling.heights - np.where(drops < np.inf, drops, np.nan).reshape(ceiling.heights.shape)
