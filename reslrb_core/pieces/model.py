"""A piece as its artist modelled it: its faces, their shading, and which of them are glass."""

from __future__ import annotations

from dataclasses import dataclass

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import Mesh, normalized
from ..job.description import SceneObject
from ..job.materials import Glass, Metal
from ..scene.meshes import to_shape
from ..storage.meshes import InstancedMesh
from ..tracer.shapes.mesh import LooseMesh

# Of the area. A closed surface's area vectors cancel, and a sheet's add up.
_SHEET = 0.5


@dataclass(frozen=True)
class Model:
    name: str
    mesh: Mesh
    """Welded, with its faces turned outwards. A sheet faces the light."""
    normals: np.ndarray
    """By face and corner."""
    material: Glass | Metal
    """The glass or metal that covers most of it. Faces of other materials stay as they are."""
    is_optic: np.ndarray
    may_move: np.ndarray
    """Both by face."""

    @classmethod
    def of(
        cls, piece: SceneObject, stored: InstancedMesh, may_move: np.ndarray, onward: np.ndarray
    ) -> Model:
        """`may_move` is by vertex, and `onward` is the way that the light travels."""
        placed = stored.placed(np.eye(4))
        corners = placed.vertices[placed.faces]
        is_whole = (corners != np.roll(corners, 1, axis=1)).any(axis=2).all(axis=1)
        mesh, _ = Mesh(placed.vertices, placed.faces[is_whole]).welded()
        areas = mesh.area_vectors()
        sizes, normals = np.linalg.norm(areas, axis=1), np.stack([normalized(areas)] * 3, axis=1)
        if placed.normals is not None:
            normals = placed.normals[is_whole]
        is_sheet = np.linalg.norm(areas.sum(axis=0)) > _SHEET * sizes.sum()
        if areas.sum(axis=0) @ onward > 0 if is_sheet else mesh.volumes().sum() < 0:
            mesh, normals = Mesh(mesh.vertices, mesh.faces[:, ::-1]), -normals[:, ::-1]

        indices = 0 if stored.material_indices is None else stored.material_indices
        indices = np.resize(np.clip(indices, 0, len(piece.materials) - 1), len(is_whole))[is_whole]
        covers = {
            each: np.array([other == each for other in piece.materials])[indices]
            for each in piece.materials
            if isinstance(each, Glass | Metal)
        }
        if not any(map(np.any, covers.values())):
            raise ReslrbError(
                f'"{piece.name}" is neither glass nor a mirror. '
                "Give it a glass or a metal material."
            )
        main = max(covers, key=lambda each: sizes[covers[each]].sum())
        allowed = covers[main] & may_move[placed.faces[is_whole]].all(axis=1)
        return cls(piece.name, mesh, normals, main, covers[main], allowed)

    @property
    def size(self) -> float:
        """Its longest side."""
        return float(np.ptp(self.mesh.vertices, axis=0).max())

    def corners(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points and the normals of the `chosen` faces, by face and corner."""
        return self.mesh.vertices[self.mesh.faces[chosen]], self.normals[chosen]


def smooth_shape(
    points: np.ndarray, normals: np.ndarray, bsdf: mi.BSDF, to_own: np.ndarray
) -> LooseMesh:
    """Triangles, by face and corner, whose shading normals refract as if they were true."""
    faces = np.arange(3 * len(points)).reshape(-1, 3)
    geometry = InstancedMesh(points.reshape(-1, 3), faces, normals=normals)
    return LooseMesh(to_shape(geometry.placed(to_own), bsdf), _shading_normal)


def _shading_normal(si: mi.SurfaceInteraction3f) -> mi.Vector3f:
    return si.sh_frame.n
