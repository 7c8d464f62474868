"""A mesh file of a job: triangles, what each of them carries, and where their copies stand."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..geometry.mesh import Mesh, normalized
from . import files

_PER_FACE = {"material_indices": (), "normals": (3, 3), "uvs": (3, 2)}


@dataclass(frozen=True)
class InstancedMesh:
    vertices: np.ndarray
    faces: np.ndarray
    poses: np.ndarray = field(default_factory=lambda: np.eye(4)[None])
    """One affine 4 x 4 matrix for each copy, to the job's coordinates."""
    material_indices: np.ndarray | None = None
    normals: np.ndarray | None = None
    """By face and corner, for smooth shading."""
    uvs: np.ndarray | None = None

    def pack(self) -> bytes:
        return files.pack_arrays({k: v for k, v in vars(self).items() if v is not None})

    @classmethod
    def read(cls, path: Path, per_face: Iterable[str] = _PER_FACE) -> "InstancedMesh":
        arrays = files.read_arrays(path, "vertices", "faces", optional=("poses", *per_face))
        vertices, faces = arrays["vertices"], arrays["faces"]
        are_triples = vertices.shape[1:] == faces.shape[1:] == (3,) and faces.dtype.kind in "iu"
        if not (are_triples and faces.size and 0 <= faces.min() <= faces.max() < len(vertices)):
            raise files.damaged(path)
        geometry = cls(**arrays)
        fits = all(
            arrays[k].shape == (len(faces), *_PER_FACE[k]) for k in arrays.keys() & _PER_FACE
        )
        if not (fits and geometry.poses.shape[1:] == (4, 4) and geometry.poses.size):
            raise files.damaged(path)
        return geometry

    def mesh(self) -> Mesh:
        """All copies, in the job's coordinates."""
        placed = self.placed(np.eye(4))
        return Mesh(placed.vertices, placed.faces)

    def with_material(self, index: int, count: int) -> "InstancedMesh":
        """The faces that have the material at `index`, of `count`. The last takes any beyond."""
        if self.material_indices is None:
            return self if index == 0 else self._subset(slice(0))
        return self._subset(np.clip(self.material_indices, 0, count - 1) == index)

    def placed(self, from_job: np.ndarray) -> "InstancedMesh":
        """All copies as one, under `from_job`. The outside stays outside in a mirrored copy."""
        return joined([self._posed(from_job @ pose) for pose in self.poses])

    def _posed(self, pose: np.ndarray) -> "InstancedMesh":
        mesh = Mesh(self.vertices, self.faces).transformed(pose)
        corners = slice(None, None, -1 if np.linalg.det(pose[:3, :3]) < 0 else 1)
        normals, uvs = (None if a is None else a[:, corners] for a in (self.normals, self.uvs))
        if normals is not None:
            turned = normals.reshape(-1, 3) @ np.linalg.pinv(pose[:3, :3]).astype(np.float32)
            normals = normalized(turned).reshape(normals.shape)
        return InstancedMesh(mesh.vertices, mesh.faces, normals=normals, uvs=uvs)

    def _subset(self, chosen: np.ndarray | slice) -> "InstancedMesh":
        carried = {name: getattr(self, name) for name in ("faces", *_PER_FACE)}
        return replace(self, **{k: v[chosen] for k, v in carried.items() if v is not None})


def joined(parts: list[InstancedMesh]) -> InstancedMesh:
    """Placed parts as one. It has normals or UVs if all of them do."""
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0] + [len(part.vertices) for part in parts])
    faces = [part.faces.astype(int) + start for part, start in zip(parts, starts, strict=False)]
    carried = {name: [getattr(part, name) for part in parts] for name in ("normals", "uvs")}
    return InstancedMesh(
        np.concatenate([part.vertices for part in parts]),
        np.concatenate(faces),
        **{k: np.concatenate(v) for k, v in carried.items() if all(a is not None for a in v)},
    )
