"""An evaluated mesh as triangles."""

from typing import Any

import numpy as np

from ...reslrb_core.storage.meshes import InstancedMesh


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
        normals = read_values(mesh.corner_normals, "vector", 3)[corners]
    return InstancedMesh(read_points(mesh), faces, material_indices=indices, normals=normals)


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


def read_points(mesh: Any) -> np.ndarray:
    positions = mesh.attributes.get("position")
    return read_values(positions.data if positions else (), "vector", 3)


def read_values(collection: Any, name: str, width: int, dtype: type = np.float32) -> np.ndarray:
    values: np.ndarray = np.empty((len(collection), width), dtype)
    if values.size:
        collection.foreach_get(name, values.ravel())
    return values
