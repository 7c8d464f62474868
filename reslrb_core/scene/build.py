"""A job's objects as a Mitsuba scene, in coordinates of our choice."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import mitsuba as mi
import numpy as np

from ..geometry.mesh import Mesh
from ..job.description import SceneJob, SceneObject
from ..job.materials import Material, casts_caustics, file_of
from ..storage.folder import JobFolder
from ..storage.meshes import InstancedMesh, joined
from ..tracer.host import hosted_scene
from .boxes import Box
from .bsdfs import to_bsdf


@dataclass(frozen=True)
class Part:
    """The faces that share a material, in one object that is kept apart or in all the others."""

    owner: str | None
    shape: mi.Mesh
    casts_caustics: bool
    bounds: Box


class StaticScene:
    def __init__(
        self,
        job: SceneJob,
        folder: JobFolder,
        from_job: np.ndarray,
        *,
        apart: Collection[str],
        left_out: Collection[str] = (),
        optics: Mapping[str, Material] | None = None,
        glass_reflects: bool,
        tints: Mapping[str, mi.Texture] | None = None,
    ) -> None:
        """`tints` replace the colours of objects that are kept `apart`.

        Of the objects among the `optics`, the faces with that material are left out.
        """
        # Every shape costs each kernel a little, so thousands of objects become a few shapes.
        groups: dict[tuple[str | None, Material, bool, bool], list[InstancedMesh]] = defaultdict(
            list
        )
        for each in job.objects:
            if each.name not in left_out:
                owner = each.name if each.name in apart else None
                for material, faces in _split(each, folder):
                    uvs = faces.uvs if file_of(material) else None
                    key = (owner, material, faces.normals is None, uvs is None)
                    if material != (optics or {}).get(each.name):
                        groups[key].append(replace(faces, uvs=uvs).placed(from_job))

        self.parts = []
        for (owner, material, *_), members in groups.items():
            geometry = joined(members)
            tint = tints.get(owner) if tints and owner is not None else None
            shape = to_shape(geometry, to_bsdf(material, folder, glass_reflects, tint))
            bounds = Box.around(geometry.vertices)
            self.parts.append(Part(owner, shape, casts_caustics(material), bounds))
        self.bounds = Box.around(np.concatenate([part.bounds.corners() for part in self.parts]))
        self.scene = scene_of([part.shape for part in self.parts])

    def shapes_of(self, name: str) -> tuple[mi.Mesh, ...]:
        return tuple(part.shape for part in self.parts if part.owner == name)


def scene_of(shapes: Collection[mi.Mesh]) -> mi.Scene:
    return hosted_scene({f"shape{i}": shape for i, shape in enumerate(shapes)})


def _split(each: SceneObject, folder: JobFolder) -> Iterator[tuple[Material, InstancedMesh]]:
    geometry = folder.read_mesh(each.mesh)
    for index, material in enumerate(each.materials):
        faces = geometry.with_material(index, len(each.materials))
        if faces.faces.size:
            yield material, faces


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
