"""The smooth surface that a patch of a mesh stands for, on a grid."""

from __future__ import annotations

from dataclasses import replace

import mitsuba as mi
import numpy as np

from ..geometry.mesh import Mesh, lengths_of, normalized
from ..geometry.poisson import potential
from ..geometry.relief import Relief
from ..scene.meshes import bare_scene

# Of the patch's width, and in radians.
_MOST_IRONING, _SHARP_CREASE = 0.002, 0.1
_PASSES = 3


def rest_heights(
    patch: Mesh, normals: np.ndarray, relief: Relief, shape: tuple[int, ...], leeway: float
) -> tuple[np.ndarray, np.ndarray]:
    """Of the smooth surface and of the facets. Not a number outside the patch.

    The patch and the `normals` of its corners are in the relief's frame. Subdivided flat facets
    would show, so each edge bulges as the normals at its ends ask: Phong tessellation (Boubekeur
    and Alexa 2008). It then moves by at most the `leeway`, to follow those normals more closely.
    """
    above = replace(relief, heights=np.full(shape, 2 * relief.heights.max()))
    is_hit, face, shares = _under(patch, above.points().reshape(-1, 3))

    corners = patch.vertices[patch.faces]
    turns, edges = (np.roll(each, -1, axis=1) - each for each in (normals, corners))
    sags = np.sum(turns * edges, axis=2) / 2
    # A plane is its own smooth surface, however it is shaded.
    sags *= not is_plane(patch)
    bulge = np.sum(shares * np.roll(shares, -1, axis=1) * sags[face], axis=1)
    shading = np.einsum("nc,nci->ni", shares, normals[face])
    facing = np.maximum(shading[:, 2], 0.2)
    facets = np.where(is_hit, np.sum(shares * corners[face, :, 2], axis=1), np.nan)
    slopes = np.where(sags.any(axis=1)[face], -shading.T[1::-1] / facing, np.nan)
    smooth = (facets + bulge / facing).reshape(shape)
    change = _ironing(smooth, slopes.reshape(2, *shape), above.cell()[::-1])
    most = min(leeway, _MOST_IRONING * max(relief.size))
    return smooth + change * most / max(np.nanmax(np.abs(change)), most), facets.reshape(shape)


def _ironing(heights: np.ndarray, slopes: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """What brings the heights nearest to these slopes along y and x, by Poisson's equation.

    The bulges meet at slight creases, which light would show as ripples.
    """
    change = np.zeros(heights.shape)
    # Each pass also flattens the change beside the patch, so it takes a few.
    for _ in range(_PASSES):
        source = np.zeros(heights.shape)
        for axis, (slope, step) in enumerate(zip(slopes, cell, strict=True)):
            wanted = np.delete(slope, 0, axis) - np.diff(slope, axis=axis) / 2
            lack = wanted - np.diff(heights + change, axis=axis) / step
            lack = np.where(np.abs(lack) < _SHARP_CREASE * (1 + wanted**2), lack, 0)
            source -= np.diff(lack, axis=axis, prepend=0, append=0) / step
        change += potential(source, cell)
    return np.asarray(change - change[np.isfinite(heights)].mean() + 0 * heights)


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
