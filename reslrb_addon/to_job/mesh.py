"""An evaluated mesh as triangles."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from ...reslrb_core.geometry.mesh import Mesh, moved, normalized
from ...reslrb_core.geometry.topology import edges_of
from ...reslrb_core.storage.meshes import InstancedMesh, joined
from ..arrays import read_points, read_values

_MARGIN = 0.003  # of a box's size


def export_mesh(mesh: Any) -> InstancedMesh | None:
    """In the object's own coordinates. None if it has no faces."""
    triangles = mesh.loop_triangles
    if not triangles:
        return None
    # Attributes are copied in one block, where the older collections go item by item.
    corners = read_values(triangles, "loops", 3, np.int32)
    faces = read_values(mesh.attributes[".corner_vert"].data, "value", 1, np.int32)[corners, 0]
    indices = normals = None
    if slots := mesh.attributes.get("material_index"):
        polygons = read_values(mesh.loop_triangle_polygons, "value", 1, np.int32)[:, 0]
        indices = read_values(slots.data, "value", 1, np.int32)[polygons, 0]
    if mesh.normals_domain != "FACE":
        normals = read_values(mesh.corner_normals, "vector", 3).take(corners, axis=0)
    return InstancedMesh(read_points(mesh), faces, material_indices=indices, normals=normals)


def join_meshes(parts: Sequence[tuple[InstancedMesh, int]]) -> InstancedMesh:
    """Placed meshes, each with the index of its material. All keep their shading and their UVs."""
    meshes = [mesh for mesh, _ in parts]
    if any(each.normals is not None for each in meshes):
        meshes = [replace(each, normals=corner_normals(each)) for each in meshes]
    if any(each.uvs is not None for each in meshes):
        meshes = [
            replace(each, uvs=np.zeros((len(each.faces), 3, 2))) if each.uvs is None else each
            for each in meshes
        ]
    indices = np.concatenate([np.full(len(mesh.faces), index) for mesh, index in parts])
    return replace(joined(meshes), material_indices=indices)


def corner_normals(mesh: InstancedMesh) -> np.ndarray:
    """By face and corner, also where the shading is flat."""
    if mesh.normals is not None:
        return mesh.normals
    return normalized(Mesh(mesh.vertices, mesh.faces).area_vectors())[:, None].repeat(3, axis=1)


def box_around(mesh: InstancedMesh) -> np.ndarray:
    """From the cube of -1 to 1 to the job's coordinates. It has a margin, and so a thickness."""
    ends, pose = np.array([mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)]), mesh.poses[0]
    if len(mesh.poses) > 1 or np.linalg.matrix_rank(pose) < 4:
        own = np.array(list(product(*ends.T)))
        corners = np.concatenate([moved(own, each) for each in mesh.poses])
        ends, pose = np.array([corners.min(axis=0), corners.max(axis=0)]), np.eye(4)
    sides, scales = np.ptp(ends, axis=0), np.linalg.norm(pose[:3, :3], axis=0)
    box = np.diag([*(sides / 2 + _MARGIN * (sides * scales).max() / scales), 1])
    box[:3, 3] = ends.mean(axis=0)
    return np.asarray(pose @ box)


def is_closed(mesh: Mesh) -> bool:
    """Whether every edge has a face on either side. Three meet where a drink wets a glass."""

    def has_rim(faces: np.ndarray) -> bool:
        low, high = np.sort(edges_of(faces), axis=1).astype(np.int64).T
        return bool((np.unique(low << 32 | high, return_counts=True)[1] == 1).any())

    return not (has_rim(mesh.faces) and has_rim(mesh.welded()[0].faces))


def export_uvs(mesh: Any, name: str) -> np.ndarray | None:
    layer = next((m for m in mesh.uv_layers if (m.name == name if name else m.active_render)), None)
    if layer is None:
        return None
    corners = read_values(mesh.loop_triangles, "loops", 3, np.int32)
    return np.asarray(np.nan_to_num(read_values(layer.uv, "vector", 2))[corners])


def export_weights(evaluated: Any, group_name: str) -> np.ndarray:
    group = evaluated.vertex_groups.find(group_name)
    return np.array(
        [sum(g.weight for g in each.groups if g.group == group) for each in evaluated.data.vertices]
    )


def read_corners(mesh: Any) -> np.ndarray:
    """The position of each corner of each face."""
    return np.asarray(read_points(mesh)[read_values(mesh.loops, "vertex_index", 1, np.int32)[:, 0]])
