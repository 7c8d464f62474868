"""The smooth surface that a patch of a mesh stands for, on a grid."""

from __future__ import annotations

from dataclasses import replace

import mitsuba as mi
import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.relief import Relief
from ..geometry.topology import edges_of, is_open
from ..storage.meshes import InstancedMesh
from .build import scene_of, to_shape


def rest_heights(
    patch: Mesh, normals: np.ndarray, relief: Relief, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Of the smooth surface and of the facets. Not a number outside the patch.

    The patch and the `normals` of its corners are in the relief's frame. Subdivided flat facets
    would show, so each edge bulges as the normals at its ends ask: Phong tessellation (Boubekeur
    and Alexa 2008). The outline's edges stay straight, to meet the rest of the mesh.
    """
    above = replace(relief, heights=np.full(shape, 2 * relief.heights.max()))
    ray = mi.Ray3f(mi.Point3f(above.points().reshape(-1, 3).T), mi.Vector3f(0, 0, -1))
    scene = scene_of([to_shape(InstancedMesh(patch.vertices, patch.faces))])
    hit = scene.ray_intersect_preliminary(ray, coherent=True)
    is_hit, (u, v) = hit.is_valid().numpy(), hit.prim_uv.numpy().astype(float)
    face, shares = np.where(is_hit, hit.prim_index.numpy(), 0), np.stack([1 - u - v, u, v], axis=1)

    corners = patch.vertices[patch.faces]
    turns, edges = (np.roll(each, -1, axis=1) - each for each in (normals, corners))
    sags = np.sum(turns * edges, axis=2) / 2 * ~is_open(edges_of(patch.faces)).reshape(-1, 3)
    # A plane is its own smooth surface, however it is shaded.
    areas = patch.area_vectors()
    sags *= np.linalg.norm(areas.sum(axis=0)) < (1 - 1e-6) * np.linalg.norm(areas, axis=1).sum()
    bulge = np.sum(shares * np.roll(shares, -1, axis=1) * sags[face], axis=1)
    facing = np.maximum(np.sum(shares * normals[face, :, 2], axis=1), 0.2)
    facets = np.where(is_hit, np.sum(shares * corners[face, :, 2], axis=1), np.nan)
    return (facets + bulge / facing).reshape(shape), facets.reshape(shape)


def continued(heights: np.ndarray) -> np.ndarray:
    """Where they are not a number, no more steeply than elsewhere, which keeps tracing fast."""
    result = np.where(np.isfinite(heights), heights, -np.inf)
    for axis in (0, 1):
        steepest = np.nanmax(np.abs(np.diff(heights, axis=axis)))
        ramp = np.indices(heights.shape)[axis] * steepest
        for _ in range(2):
            result = np.flip(np.maximum.accumulate(result + ramp, axis) - ramp, axis)
    return np.where(np.isfinite(heights), heights, np.maximum(result, np.nanmin(heights)))
