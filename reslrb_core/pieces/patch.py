"""Any other piece: patches of its surface are displaced along their normals.

The relief fades to nothing at a patch's edge, and is clipped to the clearance, so that no value of
the unknowns lets the piece pass through anything.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import drjit as dr
import mitsuba as mi
import numpy as np

from ..geometry.carving import Carving
from ..geometry.displacement import Displacement, normals_of
from ..geometry.mesh import moved, normalized
from ..image.files import resized
from ..job.description import DesignJob, Quality
from ..scene.boxes import Box
from ..scene.scene import Scene
from ..scene.state import Form
from ..tracer import scene as tracer
from ..tracer.shapes.mesh import LooseMesh
from ..tracer.shapes.slab import HeightField, Slab
from .base import Bounds, Face
from .clearance import clearance_of
from .model import Model, smooth_shape
from .outline import cut_of
from .rest_surface import continued, is_plane, normals_under, rest_heights
from .slab import SlabPiece
from .surface import Surface

_CELLS: dict[Quality, int] = {"draft": 300, "standard": 420, "final": 640}
# A piece keeps its look with this share of its longest side, and with slopes of 25 degrees.
_DEFAULT_RELIEF, _GENTLE_SLOPE = 0.03, 0.47


def most_relief_of(model: Model, job: DesignJob) -> float:
    return job.limits.max_relief or _DEFAULT_RELIEF * model.size


class PatchFace(Face):
    """It has one grid, for tracing and for the export alike."""

    def __init__(
        self,
        model: Model,
        blank: Displacement,
        index: int,
        job: DesignJob,
        from_job: np.ndarray,
        neighbours: tuple[tracer.Scene, tracer.Scene],
    ) -> None:
        super().__init__(blank.reliefs[index])
        self.most_cells = _CELLS[job.quality]
        self._grid, self._patch = self.frame.grid(_CELLS[job.quality]), blank.patch(index)
        self._normals = model.normals[blank.patches == index] @ self.frame.to_world[:3, :3]
        self.bounds = Bounds.of(job.limits, most_relief_of(model, job), math.inf, _GENTLE_SLOPE)

        inside = cut_of(model.name, blank, index, self._grid).inside
        self._is_inside, self.mask = inside > 0, mi.Float(inside.ravel())
        self.rest, facets = self._sampled(self._grid)
        rest = replace(self.frame, heights=self.rest, to_world=from_job @ self.frame.to_world)
        self.facing = normals_of(self.rest, rest.cell())[..., 2]
        """The cosine between the normal at rest and the way that heights run."""
        least_wall = job.limits.min_thickness or 0
        self._clearance = clearance_of(
            rest, facets, self._is_inside, neighbours, self.bounds.depth, least_wall
        )
        self._rest = mi.Float(self.rest.ravel())
        self._slopes = self._slopes_of(self._rest)
        dr.eval(self._slopes)

    def grid(self, cells: int) -> tuple[int, int]:
        return self._grid

    def inside(self, grid: tuple[int, ...]) -> np.ndarray:
        return _nearest(self._is_inside, grid)

    def fade(self, grid: tuple[int, int], frees_rim: bool = False) -> np.ndarray:
        return _resampled(self._clearance.loose_fade if frees_rim else self._clearance.fade, grid)

    def room(self, grid: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        ends = self._clearance.lowest, self._clearance.highest
        lowest, highest = (_nearest((each - self.rest) * self.facing, grid) for each in ends)
        return lowest, highest

    def export_cells(self, resolution: int) -> int:
        return int(self.most_cells)

    def tilted(self, slope: np.ndarray) -> HeightField:
        ramp = replace(self.frame, heights=self.rest).points()[..., :2] @ slope
        return self.risen(mi.Float((ramp / self.facing).ravel()))

    def sampler(self, surface: Surface, polish: float, cells: int) -> _Displacer:
        return _Displacer(self, surface, polish)

    def heights(self, relief: np.ndarray) -> np.ndarray:
        heights, room = self.rest + relief / self.facing, self._clearance
        return np.asarray(np.clip(heights, room.lowest, room.highest), np.float32)

    def relief_of(self, heights: np.ndarray) -> np.ndarray:
        rest = self.rest if heights.shape == self._grid else self._sampled(heights.shape)[0]
        return np.asarray(_resampled(heights - rest, self._grid) * self.facing)

    def risen(self, rise: mi.Float) -> HeightField:
        """The face when it is so much higher at each grid point, with smooth shading."""
        pairs = zip(self._slopes, self._slopes_of(rise), strict=True)
        slopes = [mi.TensorXf(old + new, self._grid) for old, new in pairs]
        return HeightField.of(mi.TensorXf(self._rest + rise, self._grid), slopes)

    def modelled_normals(self, points: np.ndarray) -> np.ndarray:
        """Those that its artist gave it, at points of the job. Zero beside it, and on a plane."""
        to_world = self.frame.to_world
        found = normals_under(self._patch, self._normals, moved(points, np.linalg.inv(to_world)))
        return np.asarray(found @ to_world[:3, :3].T * (not is_plane(self._patch)))

    def _sampled(self, grid: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """The heights of the smooth surface at rest, and those of the artist's facets."""
        found = rest_heights(self._patch, self._normals, self.frame, grid, self.bounds.depth / 4)
        smooth, facets = (continued(each).astype(np.float32) for each in found)
        return smooth, facets

    def _slopes_of(self, heights: mi.Float) -> list[mi.Float]:
        """Along x and y. A vertex's normal is the mean of its six facets', weighted by angle."""
        count, (dy, dx) = math.prod(self._grid), self.cell(self._grid).tolist()
        here, stride = dr.arange(mi.Int32, count), self._grid[1]
        z = {
            (x, y): dr.gather(mi.Float, heights, dr.clip(here + (y * stride + x), 0, count - 1))
            for x, y in product((-1, 0, 1), repeat=2)
            if x or y
        }
        across = {-1: 1 / 16, 0: 6 / 16, 1: 1 / 16}
        along_x = sum(weight * (z[1, n] - z[-1, n]) for n, weight in across.items())
        along_y = sum(weight * (z[n, 1] - z[n, -1]) for n, weight in across.items())
        return [along_x / dx, along_y / dy]


class PatchPiece(SlabPiece):
    faces: Sequence[PatchFace]

    def __init__(
        self,
        scene: Scene,
        model: Model,
        patches: Carving,
        job: DesignJob,
        neighbours: tuple[tracer.Scene, tracer.Scene],
    ) -> None:
        """The `neighbours` are its own glass or metal as it was modelled, and everything else."""
        blank = Displacement(patches.blank, patches.patches, patches.reliefs, rest_heights=())
        faces = [
            PatchFace(model, blank, index, job, scene.from_job, neighbours)
            for index in range(len(blank.reliefs))
        ]
        super().__init__(scene, model, faces)
        self._blank = replace(blank, rest_heights=tuple(face.rest for face in faces))
        self._kept = model.corners(model.is_optic & (blank.patches < 0))
        self._at_rest = self._seams(self._blank.rest_heights)
        self._seam_normals = self._modelled_normals(self._at_rest)
        self._around = self._mesh_with(self._at_rest)

    def form(self, faces: Sequence[HeightField]) -> Form:
        """Its seams reach the rims of these faces. Moving them would need a new BVH."""
        seams = self._seams([np.array(face.heights) for face in faces])
        is_at_rest = np.allclose(
            seams, self._at_rest, rtol=0, atol=1e-3 * self.faces[0].bounds.depth
        )
        slabs = map(Slab, self._frames, faces, (face.mask for face in self.faces))
        points = moved(self._blank.blank.vertices, self._to_own)
        box = Box.around(points, self._boxes(faces)[0].axes)
        box = replace(box, high=box.high + np.eye(3)[2] * self.faces[0].bounds.depth)
        return Form(
            self.material, (*slabs, self._around if is_at_rest else self._mesh_with(seams)), box
        )

    def shape(self, heights: Sequence[np.ndarray]) -> Displacement:
        pairs = zip(self._blank.reliefs, heights, strict=True)
        return replace(self._blank, reliefs=tuple(replace(r, heights=h) for r, h in pairs))

    def _seams(self, heights: Sequence[np.ndarray]) -> np.ndarray:
        """The triangles around the grids, by face and corner."""
        seams = self.shape(heights).seams()
        return np.asarray(seams.vertices[seams.faces])

    def _modelled_normals(self, seams: np.ndarray) -> np.ndarray:
        """With normals of their own, the seams would draw a line in the light."""
        within = (0.99 * seams + 0.01 * seams.mean(axis=1, keepdims=True)).reshape(-1, 3)
        normals = flat = _flat_normals(seams)
        for face in self.faces:
            own = face.modelled_normals(within).reshape(seams.shape)
            normals = np.where(np.sum(own * flat, axis=2, keepdims=True) > 0.5, own, normals)
        return normals

    def _mesh_with(self, seams: np.ndarray) -> LooseMesh:
        """All of its glass or metal but the grids."""
        normals = normalized(
            self._seam_normals + _flat_normals(seams) - _flat_normals(self._at_rest)
        )
        points, normals = map(np.concatenate, zip(self._kept, (seams, normals), strict=True))
        return smooth_shape(points, normals, self._bsdf, self._to_own)


def _flat_normals(corners: np.ndarray) -> np.ndarray:
    across = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return np.repeat(normalized(across)[:, None], 3, axis=1)


class _Displacer:
    def __init__(self, face: PatchFace, surface: Surface, polish: float) -> None:
        self._face, grid = face, face.grid(0)
        self._y, self._x = (
            mi.TensorXf(np.cos(phases) * gains)
            for phases, gains in zip(surface.phases(grid), surface.gains(polish), strict=True)
        )
        gain = surface.unit_mm * np.asarray(surface.fade(grid))
        self._gain, self._lowest, self._highest = (
            mi.Float((each / face.facing).ravel()) for each in (gain, *face.room(grid))
        )

    def evaluate(self, amplitudes: mi.TensorXf) -> HeightField:
        cosines = dr.matmul(self._y @ amplitudes, self._x, Bt=True).array
        return self._face.risen(dr.clip(cosines * self._gain, self._lowest, self._highest))


def _resampled(values: np.ndarray, grid: tuple[int, ...]) -> np.ndarray:
    return values if values.shape == grid else resized(values, grid[1], grid[0], is_smooth=True)


def _nearest(values: np.ndarray, grid: tuple[int, ...]) -> np.ndarray:
    rows, columns = (np.linspace(0, n - 1, m) for n, m in zip(values.shape, grid, strict=True))
    return values[np.ix_(rows.round().astype(int), columns.round().astype(int))]
