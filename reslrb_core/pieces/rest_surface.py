"""The smooth surface that a patch of a mesh stands for, on a grid."""

from __future__ import annotations

from dataclasses import replace

import mitsuba as mi
import numpy as np

from ..geometry.mesh import Mesh, lengths_of, normalized
from ..geometry.relief import Relief
from ..scene.meshes import bare_scene


def rest_heights(
    patch: Mesh, normals: np.ndarray, relief: Relief, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Of the smooth surface and of the facets. Not a number outside the patch.

    The patch and the `normals` of its corners are in the relief's frame. Subdivided flat facets
    would show, so each edge bulges as the normals at its ends ask: Phong tessellation (Boubekeur
    and Alexa 2008).
    """
    above = replace(relief, heights=np.full(shape, 2 * relief.heights.max()))
    is_hit, face, shares = _under(patch, above.points().reshape(-1, 3))

    corners = patch.vertices[patch.faces]
    turns, edges = (np.roll(each, -1, axis=1) - each for each in (normals, corners))
    sags = np.sum(turns * edges, axis=2) / 2
    # A plane is its own smooth surface, however it is shaded.
    sags *= not is_plane(patch)
    bulge = np.sum(shares * np.roll(shares, -1, axis=1) * sags[face], axis=1)
    facing = np.maximum(np.sum(shares * normals[face, :, 2], axis=1), 0.2)
    facets = np.where(is_hit, np.sum(shares * corners[face, :, 2], axis=1), np.nan)
    return (facets + bulge / facing).reshape(shape), facets.reshape(shape)


def is_plane(patch: Mesh) -> bool:
    areas = patch.area_vectors()
    return bool(np.linalg.norm(areas.sum(axis=0)) > (1 - 1e-6) * lengths_of(areas).sum())


def normals_under(patch: Mesh, normals: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The patch's shading normals straight under these points. Zero beside it."""
    is_hit, face, shares = _under(patch, points * (1, 1, 0) + (0, 0, 2 * patch.vertices.max()))
    return np.asarray(normalized(np.einsum("nc,nci->ni", shares, normals[face])) * is_hit[:, None])


def heights_under(mesh: Mesh, ceiling: Relief) -> np.ndarray:
    """Not a number where nothing is."""
    drops = _dropped(mesh, ceiling.points().reshape(-1, 3)).t.numpy()
    return ceiling.heights - np.where(drops < np.inf, drops, np.nan).reshape(ceiling.heights.shape)


def _dropped(mesh: Mesh, points: np.ndarray) -> mi.PreliminaryIntersection3f:
    ray = mi.Ray3f(mi.Point3f(points.T), mi.Vector3f(0, 0, -1))
    return bare_scene(mesh).ray_intersect_preliminary(ray, coherent=True)


def _under(patch: Mesh, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each point: whether a face lies under it, which one, and its corners' shares."""
    hit = _dropped(patch, points)
    is_hit, (u, v) = hit.is_valid().numpy(), hit.prim_uv.numpy().astype(float)
    return is_hit, np.where(is_hit, hit.prim_index.numpy(), 0), np.stack([1 - u - v, u, v], axis=1)


def continued(heights: np.ndarray) -> np.ndarray:
    """Fills in what is not a number, no more steeply than the rest, which keeps tracing fast."""
    result = np.where(np.isfinite(heights), heights, -np.inf)
    for axis in (0, 1):
        steepest = np.nanmax(np.abs(np.diff(heights, axis=axis)))
        ramp = np.indices(heights.shape)[axis] * steepest
        for _ in range(2):
            result = np.flip(np.maximum.accumulate(result + ramp, axis) - ramp, axis)
    return np.where(np.isfinite(heights), heights, np.maximum(result, np.nanmin(heights)))
