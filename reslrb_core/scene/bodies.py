"""A job's triangles, gathered into the few groups that are traced."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import mitsuba as mi
import numpy as np

from ..geometry.mesh import Mesh
from ..job.materials import Material, casts_caustics, file_of
from ..storage.meshes import InstancedMesh, joined
from ..tracer.posed import Bvh
from .assets import Assets
from .boxes import Box
from .meshes import scene_of, to_shape

BsdfOf = Callable[[Material, str | None], mi.BSDF]


@dataclass(eq=False)
class Part:
    """The faces that share a material, in one named object or in all the others."""

    owner: str | None
    material: Material
    geometry: InstancedMesh
    bsdf_of: BsdfOf

    @property
    def is_matte(self) -> bool:
        return not casts_caustics(self.material)

    @cached_property
    def shape(self) -> mi.Mesh:
        return to_shape(self.geometry, self.bsdf_of(self.material, self.owner))


@dataclass(eq=False)
class Body:
    """Parts that have one pose and one BVH. It is built when it is first traced."""

    name: str | None
    """That of its pose."""
    parts: tuple[Part, ...]
    _boxes: dict[str, Box] = field(default_factory=dict)

    @cached_property
    def bvh(self) -> Bvh:
        return Bvh(scene_of([part.shape for part in self.parts]))

    @cached_property
    def bounds(self) -> Box:
        return Box.around(np.concatenate([part.geometry.vertices for part in self.parts]))

    def box_around(self, owner: str) -> Box:
        """Square to that object's largest faces, and touching none of them."""
        if owner not in self._boxes:
            own = (part.geometry for part in self.parts if part.owner == owner)
            whole = joined([InstancedMesh(each.vertices, each.faces) for each in own])
            self._boxes[owner] = Box.fitted_to(Mesh(whole.vertices, whole.faces)).grown(1e-3)
        return self._boxes[owner]


def parts_of(
    names: Iterable[str],
    named: Collection[str],
    assets: Assets,
    from_job: np.ndarray,
    bsdf_of: BsdfOf,
) -> tuple[Part, ...]:
    """Every shape costs each kernel a little, so objects that are not `named` share theirs."""
    groups: dict[tuple[str | None, Material, bool, bool], list[InstancedMesh]] = defaultdict(list)
    for name in names:
        materials = assets.objects[name].materials
        for index, material in enumerate(materials):
            faces = assets.meshes[name].with_material(index, len(materials))
            uvs = faces.uvs if file_of(material) else None
            if faces.faces.size:
                key = name if name in named else None, material, faces.normals is None, uvs is None
                groups[key].append(replace(faces, uvs=uvs).placed(from_job))
    return tuple(
        Part(owner, material, joined(members), bsdf_of)
        for (owner, material, *_), members in groups.items()
    )


def motion_between(before: InstancedMesh, after: InstancedMesh) -> np.ndarray | None:
    """The rigid 4 x 4 matrix that turns one into the other, or None if more has changed."""
    names = "vertices", "faces", "material_indices", "normals", "uvs"
    is_same = all(np.array_equal(getattr(before, each), getattr(after, each)) for each in names)
    if not is_same or len(before.poses) != len(after.poses):
        return None
    motion = after.poses[0] @ np.linalg.pinv(before.poses[0])
    is_rigid = np.allclose(motion[:3, :3] @ motion[:3, :3].T, np.eye(3), atol=1e-5)
    error = np.abs(motion @ before.poses - after.poses).max()
    moves_as_one = error <= 1e-5 * np.abs(after.poses[:, :3]).max()
    return motion if is_rigid and moves_as_one and np.linalg.det(motion) > 0 else None
