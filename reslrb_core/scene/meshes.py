"""Triangle meshes as Mitsuba holds them."""

from __future__ import annotations

from collections.abc import Collection

import mitsuba as mi
import numpy as np

from ..geometry.mesh import Mesh
from ..storage.meshes import InstancedMesh
from ..tracer.host import hosted_scene


def scene_of(shapes: Collection[mi.Mesh]) -> mi.Scene:
    return hosted_scene({f"shape{i}": shape for i, shape in enumerate(shapes)})


def bare_scene(mesh: Mesh) -> mi.Scene:
    """For casting rays at one mesh."""
    return scene_of([to_shape(InstancedMesh(mesh.vertices, mesh.faces))])


def to_shape(geometry: InstancedMesh, bsdf: mi.BSDF | None = None) -> mi.Mesh:
    corners = {"vertex_normals": geometry.normals, "vertex_texcoords": geometry.uvs}
    carried = {key: values for key, values in corners.items() if values is not None}
    mesh = Mesh(geometry.vertices, geometry.faces)
    if carried:
        mesh, carried = _by_vertex(mesh, carried)
    properties = mi.Properties()
    properties["bsdf"] = bsdf or mi.load_dict({"type": "diffuse"})
    shape = mi.Mesh(
        "mesh",
        len(mesh.vertices),
        len(mesh.faces),
        props=properties,
        has_vertex_normals="vertex_normals" in carried,
        has_vertex_texcoords="vertex_texcoords" in carried,
    )
    params = mi.traverse(shape)
    params["vertex_positions"] = mesh.vertices.astype(np.float32).ravel()
    params["faces"] = mesh.faces.astype(np.uint32).ravel()
    params.update()
    # Afterwards, since new positions make Mitsuba compute normals of its own.
    params.update({key: values.astype(np.float32).ravel() for key, values in carried.items()})
    return shape


def _by_vertex(mesh: Mesh, by_corner: dict[str, np.ndarray]) -> tuple[Mesh, dict[str, np.ndarray]]:
    """As Mitsuba holds them. A corner that differs from its vertex becomes a vertex of its own."""
    indices = mesh.faces.astype(np.intp).ravel()
    values = {key: each.reshape(len(indices), -1) for key, each in by_corner.items()}
    corner_of = np.zeros(len(mesh.vertices), np.intp)
    corner_of[indices] = np.arange(len(indices))
    differs = np.zeros(len(indices), bool)
    for each in values.values():
        for column in (each != each.take(corner_of, axis=0).take(indices, axis=0)).T:
            differs |= column
    split = np.flatnonzero(differs)
    vertices = np.concatenate([mesh.vertices, mesh.vertices[indices[split]]])
    indices[split] = len(corner_of) + np.arange(len(split))
    corners = np.concatenate([corner_of, split])
    by_vertex = {key: each.take(corners, axis=0) for key, each in values.items()}
    return Mesh(vertices, indices.reshape(-1, 3)), by_vertex
