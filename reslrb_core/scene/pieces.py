"""A piece whose faces are being shaped, as bodies for the tracer."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import drjit as dr
import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.carving import Carving, Shape
from ..geometry.mesh import Mesh, moved
from ..geometry.outline import Cut, OutlineTooFine
from ..geometry.relief import Relief
from ..storage.meshes import InstancedMesh
from ..tracer.shapes.mesh import LooseMesh
from ..tracer.shapes.slab import Slab
from .build import scene_of, to_shape

_NO_FLOOR = -1e9
_SMOOTH_MODES, _SMOOTH_SAMPLES, _STIFFNESS = 14, 97, 1e-11


class Piece:
    """A slab, which is one height field. Its `faces` are flat, and give each face's frame."""

    loose: tuple[LooseMesh, ...] = ()

    def __init__(self, name: str, blank: Shape, bsdf: mi.BSDF, from_job: np.ndarray) -> None:
        self.name, self.faces, self._from_job = name, blank.reliefs, from_job
        self.bsdf = bsdf
        self.slabs = tuple(
            Slab(
                face.size,
                mi.TensorXf(face.heights),
                bsdf,
                mi.ScalarTransform4f(from_job @ face.to_world),
            )
            for face in self.faces
        )

    def shapes(self) -> tuple[mi.Shape, ...]:
        return (*(slab.shape for slab in self.slabs), *(mesh.shape for mesh in self.loose))

    def start(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        """The unshaped face on a grid."""
        return np.full(shape, self.faces[index].heights.min())

    def floor(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        """What the face must stay above."""
        return self.start(index, shape)

    def set_heights(self, heights: list[mi.TensorXf] | None) -> None:
        """For each face. None is the piece as it was given."""
        self.slabs[0].set_heights(heights[0] if heights else mi.TensorXf(self.faces[0].heights))

    def corners(self) -> np.ndarray:
        """Points that surround the piece as it now is."""
        corners = []
        for face, slab in zip(self.faces, self.slabs, strict=True):
            x, y = np.array(face.size) / 2
            box = product((-x, x), (-y, y), (0, dr.max(dr.detach(slab.heights.array))[0]))
            corners.append(moved(np.array(list(box)), self._from_job @ face.to_world))
        return np.concatenate(corners)

    def fitted(self) -> Shape:
        return replace(self.faces[0], heights=np.array(self.slabs[0].heights))


class CarvedPiece(Piece):
    """Any other mesh: a height field for each patch, and a small mesh for all the rest."""

    def __init__(self, name: str, blank: Carving, bsdf: mi.BSDF, from_job: np.ndarray) -> None:
        super().__init__(name, blank, bsdf, from_job)
        self._blank = blank
        self.loose = (
            LooseMesh(to_shape(InstancedMesh(blank.blank.vertices, blank.blank.faces), bsdf)),
        )
        self._corners = moved(blank.blank.vertices, from_job)
        self._smooth = [self._smoothed(index) for index in range(len(self.faces))]
        self.set_heights(None)

    def start(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        """Smoothed, since a mesh's creases would show in the picture. It goes on past the rim."""
        along_y, along_x = map(_wide_cosines, shape)
        return np.asarray(along_y @ self._smooth[index] @ along_x.T)

    def floor(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        """A cell above the mesh, which leaves room for the walls."""
        floor = np.fmax(self._heights_of(index, shape), self._cut(index, shape).outline_heights)
        return np.maximum(floor + self.faces[index].size[0] / (shape[1] - 1), _NO_FLOOR)

    def set_heights(self, heights: list[mi.TensorXf] | None) -> None:
        self._carving = self._blank if heights else replace(self._blank, reliefs=())
        for index, slab in enumerate(self.slabs):
            slab.set_heights(heights[index] if heights else mi.TensorXf(self.faces[index].heights))
            inside = np.full((2, 2), -1.0)
            if heights:
                self._carving = self._carving.with_heights(index, np.array(heights[index]))
                inside = self._cut(index, heights[index].shape).inside
            slab.inside = mi.Float(inside.ravel())
        rest = self._carving.solid(with_facets=False).transformed(self._from_job)
        self.loose[0].set_triangles(mi.Float(rest.vertices.ravel()), mi.UInt32(rest.faces.ravel()))

    def corners(self) -> np.ndarray:
        return np.concatenate([super().corners(), self._corners])

    def fitted(self) -> Shape:
        return self._carving

    def _cut(self, index: int, shape: tuple[int, ...]) -> Cut:
        try:
            return self._blank.cut(index, shape)
        except OutlineTooFine:
            raise ReslrbError(
                f'The face of "{self.name}" has a hole or a neck under about '
                f"{3 * self.faces[index].size[0] / shape[1]:.2g} mm. "
                "Widen it, or choose a simpler part with a vertex group."
            ) from None

    def _heights_of(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        """Of the patch as it was given. Not a number outside it."""
        face, patch = self.faces[index], self._blank.patch(index)
        return heights_under(
            patch, replace(face, heights=np.full(shape, 2 * face.heights.max() + 1))
        )

    def _smoothed(self, index: int) -> np.ndarray:
        heights = self._heights_of(index, (_SMOOTH_SAMPLES,) * 2).ravel()
        is_known, cosines = np.isfinite(heights), _wide_cosines(_SMOOTH_SAMPLES)
        modes = np.kron(cosines, cosines)[is_known]
        squares = np.add.outer(*[np.arange(_SMOOTH_MODES) ** 2] * 2).ravel()
        bending = np.diag(_STIFFNESS * len(modes) * squares**2.0)
        amplitudes = np.linalg.lstsq(modes.T @ modes + bending, modes.T @ heights[is_known], None)[
            0
        ]
        return np.asarray(amplitudes.reshape(_SMOOTH_MODES, -1))


def heights_under(mesh: Mesh, ceiling: Relief) -> np.ndarray:
    scene = scene_of([to_shape(InstancedMesh(mesh.vertices, mesh.faces))])
    ray = mi.Ray3f(mi.Point3f(ceiling.points().reshape(-1, 3).T), mi.Vector3f(0, 0, -1))
    drops = scene.ray_intersect_preliminary(ray, coherent=True).t.numpy()
    return ceiling.heights - np.where(drops < np.inf, drops, np.nan).reshape(ceiling.heights.shape)


def _wide_cosines(count: int) -> np.ndarray:
    """Over twice the grid's width, so that they leave the slope at its border free."""
    return np.cos(np.pi * np.outer(np.linspace(0.25, 0.75, count), np.arange(_SMOOTH_MODES)))
