"""Somebody else's mesh, with the normals that a polish or a renderer would give it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import drjit as dr
import mitsuba as mi
import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.relief import Relief
from ..scene.boxes import Box
from ..scene.meshes import to_shape
from ..scene.opaque import transform
from ..storage.meshes import InstancedMesh
from ..tracer.shapes.mesh import LooseMesh
from .rest_surface import heights_under

_LEAST_POLISHED_COSINE = 0.3
_LEAST_SMOOTH_COSINE = float(np.cos(np.radians(20)))
_SAMPLES = 2048

NormalAt = Callable[[mi.SurfaceInteraction3f], mi.Vector3f]


def finished(mesh: Mesh, bsdf: mi.BSDF, axes: np.ndarray, polish: float) -> LooseMesh:
    """Polished on the side that looks along the last of the `axes`, or with 0, smooth-shaded."""
    if polish:
        shape = to_shape(InstancedMesh(mesh.vertices, mesh.faces), bsdf)
        return LooseMesh(shape, _polished(mesh, axes, polish))
    properties = mi.Properties()
    properties["bsdf"] = bsdf
    mesh, _ = mesh.welded()
    counts = len(mesh.vertices), len(mesh.faces)
    shape = mi.Mesh("mesh", *counts, props=properties, has_vertex_normals=True)
    # Mitsuba computes the vertex normals when it is given positions.
    mi.traverse(shape).update(
        {"faces": mesh.faces.ravel(), "vertex_positions": mesh.vertices.ravel()}
    )
    return LooseMesh(shape, partial(_smooth_shaded, shape))


def _smooth_shaded(shape: mi.Mesh, si: mi.SurfaceInteraction3f) -> mi.Vector3f:
    """A corner on a sharp edge takes its face's normal, or a flat back would be a lens."""
    is_hit, normal = si.is_valid(), mi.Vector3f(0)
    # Without UVs of its own, a mesh gives the barycentric coordinates.
    weights = 1 - si.uv.x - si.uv.y, si.uv.x, si.uv.y
    for vertex, weight in zip(shape.face_indices(si.prim_index, is_hit), weights, strict=True):
        corner = shape.vertex_normal(vertex, is_hit)
        normal += weight * dr.select(dr.dot(corner, si.n) > _LEAST_SMOOTH_COSINE, corner, si.n)
    return dr.normalize(normal)


def _polished(mesh: Mesh, axes: np.ndarray, polish: float) -> NormalAt:
    box = Box.around(mesh.vertices, axes)
    (width, length, depth), to_local = box.sides().tolist(), np.eye(4)
    to_local[:3, :3], to_local[:3, 3] = axes, -(box.low + box.high) / 2
    local = mesh.transformed(to_local)
    areas = local.area_vectors()
    side = local.faces[areas[:, 2] > _LEAST_POLISHED_COSINE * np.linalg.norm(areas, axis=1)]
    if not side.size:
        return lambda si: si.n
    # At the centres of as many cells.
    step = np.array([width, length]) / _SAMPLES
    above = np.full((_SAMPLES, _SAMPLES), depth, np.float32)
    grid = Relief((width - step[0], length - step[1]), above, np.eye(4))
    heights = heights_under(Mesh(local.vertices, side), grid)
    slopes = [
        _blurred(np.diff(heights, axis=1 - n) / np.float32(step[n]), polish / step[::-1])
        for n in range(2)
    ]
    # Each grid of slopes lies between the heights, and is one sample shorter along its axis.
    spans = [(np.array([width, length]) - step * unit).tolist() for unit in np.eye(2)]
    return _PolishedNormals(slopes, spans, transform(to_local), transform(np.linalg.inv(to_local)))


@dataclass(frozen=True)
class _PolishedNormals:
    slopes: list[mi.Texture2f]
    spans: list[list[float]]
    turn: mi.Transform4f
    back: mi.Transform4f

    def __call__(self, si: mi.SurfaceInteraction3f) -> mi.Vector3f:
        place = mi.Point2f((self.turn @ si.p).xy)
        x, y = (
            texture.eval(place / mi.Point2f(span) + 0.5)[0]
            for texture, span in zip(self.slopes, self.spans, strict=True)
        )
        is_polished = (self.turn @ mi.Vector3f(si.n)).z > _LEAST_POLISHED_COSINE
        return dr.select(is_polished, self.back @ dr.normalize(mi.Vector3f(-x, -y, 1)), si.n)


def _blurred(slopes: np.ndarray, sigmas: np.ndarray) -> mi.Texture2f:
    """The Gaussian-weighted mean of those that are numbers."""
    along_y, along_x = (
        np.exp(-0.5 * (np.subtract.outer(*[np.arange(count, dtype=np.float32)] * 2) / sigma) ** 2)
        for count, sigma in zip(slopes.shape, sigmas.astype(np.float32), strict=True)
    )
    # Subnormal numbers would slow the products a hundredfold.
    along_y[along_y < 1e-6] = along_x[along_x < 1e-6] = 0
    total, weight = (
        along_y @ each.astype(np.float32) @ along_x
        for each in (np.nan_to_num(slopes), np.isfinite(slopes))
    )
    mean = total / np.maximum(weight, 1e-12)
    return mi.Texture2f(mi.TensorXf(mean[..., None]), use_accel=False)
