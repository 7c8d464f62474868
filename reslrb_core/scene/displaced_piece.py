"""A piece that is no slab, as shapes for the tracer and as a solid. It holds no state."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import drjit as dr
import mitsuba as mi
import numpy as np

from ..geometry.carving import Carving
from ..geometry.displacement import Displacement, normals_of
from ..geometry.mesh import moved
from ..job.description import DesignJob, Quality
from ..storage.meshes import InstancedMesh
from ..tracer.shapes import base
from ..tracer.shapes.slab import HeightField, Slab
from .build import scene_of, to_shape
from .clearance import Clearance, clearance_of
from .model import Model
from .pieces import Faces, Piece, cut_of
from .rest_surface import continued, rest_heights
from .survey import Survey

_CELLS: dict[Quality, int] = {"draft": 270, "standard": 420, "final": 640}
# Of the piece's longest side.
_DEFAULT_RELIEF = 0.024


def most_relief_of(model: Model, job: DesignJob) -> float:
    return job.limits.max_relief or _DEFAULT_RELIEF * model.size


class DisplacedPiece(Piece):
    """Each patch has one grid, for tracing and for the export alike."""

    def __init__(
        self,
        model: Model,
        blank: Carving,
        found: Survey,
        job: DesignJob,
        bsdf: mi.BSDF,
        from_job: np.ndarray,
    ) -> None:
        super().__init__(model.name, blank, bsdf, from_job)
        self._model, self.most_relief = model, most_relief_of(model, job)
        self._blank = Displacement(blank.blank, blank.patches, blank.reliefs, rest_heights=())
        self.grids = [face.grid(_CELLS[job.quality]) for face in self.faces]
        indices = range(len(self.faces))
        insides = [cut_of(self.name, self._blank, n, self.grids[n]).inside for n in indices]
        rests, facets = zip(*(self.sampled(n, self.grids[n]) for n in indices), strict=True)
        self._blank = replace(self._blank, rest_heights=rests)
        cells = (replace(face, heights=rests[n]).cell() for n, face in enumerate(self.faces))
        self.facings = [normals_of(*each)[..., 2] for each in zip(rests, cells, strict=True)]
        """By grid point, the cosine between the normal at rest and the way that heights run."""

        mesh = model.mesh.transformed(found.from_job)
        own = scene_of([to_shape(InstancedMesh(mesh.vertices, mesh.faces))])
        self.clearances: list[Clearance] = [
            clearance_of(
                replace(face, heights=rests[n], to_world=found.from_job @ face.to_world),
                facets[n],
                insides[n] > 0,
                (own, found.others),
                self.most_relief,
                job.limits.min_thickness or 0,
            )
            for n, face in enumerate(self.faces)
        ]
        self._masks = [mi.Float(each.ravel()) for each in insides]
        self._rests = [mi.Float(each.ravel()) for each in rests]
        self._stencils = [_Stencil(self.grids[n], self.faces[n].size) for n in indices]
        self._slopes = [self._stencils[n].slopes(self._rests[n]) for n in indices]
        dr.eval(self._slopes)
        self._flat = [self.risen(n, dr.zeros(mi.Float, rests[n].size)) for n in indices]
        is_kept = model.is_optic & (blank.patches < 0)
        self._kept = model.shape(is_kept, bsdf, from_job, beside=self.shaped(None).seams())

    def sampled(self, index: int, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """The heights of the smooth surface at rest, and those of the artist's facets."""
        face, normals = self.faces[index], self._model.normals[self._blank.patches == index]
        found = rest_heights(self._blank.patch(index), normals @ face.to_world[:3, :3], face, shape)
        smooth, facets = (continued(each).astype(np.float32) for each in found)
        return smooth, facets

    def risen(self, index: int, rise: mi.Float) -> HeightField:
        """The face when it is so much higher at each grid point, with smooth shading."""
        grid, new = self.grids[index], self._stencils[index].slopes(rise)
        slopes = [mi.TensorXf(a + b, grid) for a, b in zip(self._slopes[index], new, strict=True)]
        return HeightField.of(mi.TensorXf(self._rests[index] + rise, grid), slopes)

    def tilted(self, index: int, slope: np.ndarray) -> Sequence[HeightField]:
        ramp = replace(self.faces[index], heights=np.zeros(self.grids[index])).points()[..., :2]
        tilted = self.risen(index, mi.Float((ramp @ slope / self.facings[index]).ravel()))
        return [tilted if n == index else each for n, each in enumerate(self._flat)]

    def start(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        return self._blank.rest_heights[index]

    def floor(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        return np.where(self._blank.cut(index, shape).inside > 0, self.start(index, shape), -1)

    def shapes_near(self, faces: Faces) -> Callable[[Faces], list[base.Shape]]:
        return lambda faces: [
            *map(Slab, self._frames, faces or self._flat, self._masks),
            self._kept,
        ]

    def corners(self, faces: Faces) -> np.ndarray:
        points = moved(self._model.mesh.vertices, self._from_job)
        low, high = points.min(axis=0), points.max(axis=0)
        high[2] += self.most_relief
        return np.array(list(product(*zip(low, high, strict=True))))

    def shaped(self, heights: Sequence[np.ndarray] | None) -> Displacement:
        pairs = zip(self.faces, heights or self._blank.rest_heights, strict=True)
        return replace(self._blank, reliefs=tuple(replace(f, heights=h) for f, h in pairs))


class _Stencil:
    """A vertex's normal is the mean of its six facets', weighted by their angles."""

    def __init__(self, grid: tuple[int, int], size: tuple[float, float]) -> None:
        self._count, self._columns = grid[0] * grid[1], grid[1]
        self._cell = (np.array(size) / (np.array(grid[::-1]) - 1)).tolist()

    def slopes(self, heights: mi.Float) -> list[mi.Float]:
        """Along x and y. Those on the grid's border, which no patch reaches, mean nothing."""
        here = dr.arange(mi.Int32, self._count)
        z = {
            (x, y): dr.gather(
                mi.Float, heights, dr.clip(here + (y * self._columns + x), 0, self._count - 1)
            )
            for x, y in product((-1, 0, 1), repeat=2)
            if x or y
        }
        across = {-1: 1 / 16, 0: 6 / 16, 1: 1 / 16}
        along_x = sum(weight * (z[1, n] - z[-1, n]) for n, weight in across.items())
        along_y = sum(weight * (z[n, 1] - z[n, -1]) for n, weight in across.items())
        return [along_x / self._cell[0], along_y / self._cell[1]]
