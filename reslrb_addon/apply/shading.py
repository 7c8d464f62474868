"""How a designed solid is shaded: as the artist's mesh where it has not moved, else smoothly."""

import math
from typing import Any

import numpy as np
from mathutils import Matrix
from mathutils.bvhtree import BVHTree

from ...reslrb_core.geometry.mesh import Mesh, normalized
from ...reslrb_core.geometry.topology import open_edges
from ...reslrb_core.storage.meshes import InstancedMesh
from ..to_job.mesh import corner_normals

# A design is a fine sample of a smooth surface, so only its rim and its walls turn this sharply.
_CREASE = math.radians(30)
# Of the piece's size.
_TOUCHING = 1e-6


def shade(
    mesh: Any, solid: Mesh, blank: InstancedMesh, scale: np.ndarray, rest: np.ndarray | None = None
) -> None:
    """`mesh` is the `solid`. Both are `scale` times as large as in the `blank`'s coordinates.

    `rest` holds the vertices of a curved solid before they were displaced.
    """
    mesh.shade_smooth()
    mesh.set_sharp_from_angle(angle=_CREASE)
    own = Mesh(solid.vertices / scale, solid.faces)
    normals, is_old = _old_normals(own if rest is None else Mesh(rest / scale, solid.faces), blank)
    if blank.normals is None:
        mesh.polygons.foreach_set("use_smooth", ~is_old)
        return
    if rest is None:
        normals[~is_old] = 0
    else:
        normals = _with_seams(normals, own, Mesh(rest / scale, solid.faces))
    # Blender stores these against the facets, so they are set at the scale at which they are shown.
    mesh.transform(Matrix.Diagonal([*(1 / scale), 1]))
    mesh.normals_split_custom_set(normals.reshape(-1, 3).tolist())
    mesh.attributes["position"].data.foreach_set("vector", solid.vertices.astype("f4").ravel())


def _with_seams(normals: np.ndarray, solid: Mesh, rest: Mesh) -> np.ndarray:
    """Turned as their faces were. With normals of their own, seams would draw lines in the light.

    They are zero where nodes weld the grids on, so that Blender smooths across that edge.
    """
    tilt = normalized(solid.area_vectors()) - normalized(rest.area_vectors())
    is_welded = np.isin(solid.faces, open_edges(solid.faces))
    return np.asarray(normalized(normals + tilt[:, None]) * ~is_welded[..., None])


def _old_normals(solid: Mesh, blank: InstancedMesh) -> tuple[np.ndarray, np.ndarray]:
    """The blank's nearest, by face and corner, and whether each face lies in one of its own."""
    tree = BVHTree.FromPolygons(blank.vertices.tolist(), blank.faces.tolist(), all_triangles=True)
    corners = solid.vertices[solid.faces]
    nearest = [tree.find_nearest(middle)[2] or 0 for middle in corners.mean(axis=1).tolist()]
    old = blank.vertices[blank.faces[nearest]].astype(float)
    sides, ways = old[:, 1:] - old[:, :1], corners - old[:, :1]
    shares = ways @ np.linalg.pinv(sides)
    misses = np.abs(shares @ sides - ways).max(axis=(1, 2))
    weights = np.concatenate([1 - shares.sum(axis=2, keepdims=True), shares], axis=2)
    is_old = misses < _TOUCHING * np.ptp(blank.vertices, axis=0).max()
    normals = normalized(weights @ corner_normals(blank)[nearest])
    # A fit turns a mesh right side out.
    sides_up = np.sign(np.sum(np.cross(sides[:, 0], sides[:, 1]) * solid.area_vectors(), axis=1))
    return normals * sides_up[:, None, None], is_old
