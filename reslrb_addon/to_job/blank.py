"""The mesh that a result of ours is given: the artist's own, after their modifiers."""

import zlib
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.geometry.mesh import Mesh
from ...reslrb_core.storage.meshes import InstancedMesh
from ..arrays import evaluated_mesh, read_points
from ..stored import results
from .mesh import export_mesh
from .render_graph import read_as_rendered

_TRIED_FRAMES = 6

Attribute = tuple[str, str, str]
"""Its name, domain and type."""


@dataclass(frozen=True)
class Blank:
    rendered: InstancedMesh
    in_viewport: InstancedMesh
    attributes: list[Attribute]
    first_material: Any

    def versions(self) -> list[Mesh]:
        return [Mesh(each.vertices, each.faces) for each in (self.in_viewport, self.rendered)]


def read_blank(owner: Any, kind: str) -> Blank:
    """For a result of this `kind`, whether or not the object has one."""
    context: Any = bpy.context
    found = []

    def read(depsgraph: Any) -> None:
        with evaluated_mesh(owner, depsgraph) as mesh:
            if geometry := mesh and export_mesh(mesh):
                material = next(iter(mesh.materials), None)
                found.append((geometry, _attributes(owner, mesh), material and material.original))

    with results.hidden([owner], *results.from_on(kind), switch="show_viewport"):
        with results.hidden([owner], *results.from_on(kind)):
            read_as_rendered(context, [context.scene.frame_current], read)
        if not found:
            raise ReslrbError(f'A render shows no faces of "{owner.name}". Enable it in renders.')
        read(context.evaluated_depsgraph_get())
    rendered, attributes, material = found[0]
    return Blank(rendered, found[-1][0], attributes, material)


def deforms(owner: Any) -> bool:
    """Whether its own mesh is another on the next frame, or on one of a few across the range."""
    context: Any = bpy.context
    ours = [each for kind in results.from_on(results.SHAPE) for each in results.find(owner, kind)]
    if len(ours) == len(owner.modifiers) and not (
        getattr(owner.data, "shape_keys", None) or owner.data.animation_data
    ):
        return False
    scene, versions = context.scene, set()
    spread = np.linspace(scene.frame_start, scene.frame_end, _TRIED_FRAMES).round().astype(int)
    frames = dict.fromkeys([scene.frame_current, scene.frame_current + 1, *spread.tolist()])

    def read(depsgraph: Any) -> None:
        with evaluated_mesh(owner, depsgraph) as mesh:
            versions.add(zlib.crc32(read_points(mesh).data) if mesh else None)

    with results.switched(ours, "show_render", False):
        read_as_rendered(context, takewhile(lambda _: len(versions) < 2, frames), read)
    return len(versions) > 1


def _attributes(owner: Any, mesh: Any) -> list[Attribute]:
    listed = {
        each.name: (each.name, each.domain, each.data_type)
        for each in mesh.attributes
        if not each.name.startswith(".")
    }
    groups = {group.name: (group.name, "POINT", "FLOAT") for group in owner.vertex_groups}
    return list((groups | listed).values())
