"""Points on the faces of an object that have a material, each with its frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.geometry.mesh import moved, normalized
from ..arrays import read_values
from ..to_job.mesh import export_mesh, export_uvs

_PIXELS_ACROSS = 1024


@dataclass(frozen=True)
class SurfacePoints:
    triangles: np.ndarray
    weights: np.ndarray
    """Barycentric."""


class Specimen:
    """Its arrays are by triangle and corner."""

    def __init__(self, evaluated: Any, material: Any) -> None:
        mesh, geometry = evaluated.data, export_mesh(evaluated.data)
        slots = np.array(
            [slot.material.original if slot.material else None for slot in evaluated.material_slots]
        )
        is_kept = np.zeros(0, bool)
        if geometry:
            indices = geometry.material_indices
            indices = np.zeros(len(geometry.faces), int) if indices is None else indices
            is_kept = (slots == material)[np.clip(indices, 0, len(slots) - 1)]
            is_kept &= geometry.mesh().area_vectors().any(axis=1)
        if geometry is None or not is_kept.any():
            raise ReslrbError(
                f'No face of "{evaluated.name}" has "{material.name}". Assign it to some.'
            )
        faces, original = geometry.faces[is_kept], evaluated.original.data
        self.to_world = np.array(evaluated.matrix_world)
        self.local = geometry.vertices[faces].astype(float)
        self.world = moved(self.local, self.to_world)
        size = np.maximum(np.abs(original.texspace_size), 1e-9)
        self.generated = (self.local - original.texspace_location) / (2 * size) + 0.5
        self.uv_maps = {each.name: export_uvs(mesh, each.name)[is_kept] for each in mesh.uv_layers}  # type: ignore[index]
        self.main_map = next((each.name for each in mesh.uv_layers if each.active_render), None)
        corners = read_values(mesh.loop_triangles, "loops", 3, np.int32)[is_kept]
        self.colors = {
            each.name: read_values(each.data, "color", 4)[
                corners if each.domain == "CORNER" else faces
            ]
            for each in mesh.color_attributes
        }
        self.main_colors = mesh.color_attributes.default_color_name

        edges = self.world[:, 1:] - self.world[:, :1]
        spans = np.cross(edges[:, 0], edges[:, 1]) * np.sign(np.linalg.det(self.to_world))
        self._areas = np.linalg.norm(spans, axis=1) / 2
        if not self._areas.sum() > 0:
            raise ReslrbError(f'"{evaluated.name}" has a scale of zero. Give it a size.')
        self.pixel = float(np.sqrt(self._areas.sum())) / _PIXELS_ACROSS
        """A length that is small against the surface, and large against its rounding."""
        normals, tangents = normalized(spans), normalized(self._along_u(edges))
        self.frames = np.stack([tangents, np.cross(normals, tangents), normals], axis=1)
        barycentric_gradients = self.frames[:, :2] @ np.linalg.pinv(edges)
        self.barycentric_gradients = np.concatenate(
            [-barycentric_gradients.sum(axis=2, keepdims=True), barycentric_gradients], axis=2
        )
        """How the corners' weights change along the frame's x and y."""

    def scattered(self, count: int) -> SurfacePoints:
        random = np.random.default_rng(0)
        triangles = random.choice(len(self._areas), count, p=self._areas / self._areas.sum())
        return SurfacePoints(triangles, random.dirichlet((1, 1, 1), count))

    def uv_bounds(self) -> np.ndarray | None:
        """None if it is not unwrapped."""
        if self.main_map is None:
            return None
        uvs = self.uv_maps[self.main_map].reshape(-1, 2)
        return (
            np.array([uvs.min(axis=0), uvs.max(axis=0)], float)
            if np.ptp(uvs, axis=0).all()
            else None
        )

    def texels(self, across: int, bounds: np.ndarray) -> SurfacePoints:
        """By row and column, bottom row first. One that no face covers takes the nearest point."""
        assert self.main_map
        flat = np.pad(
            (self.uv_maps[self.main_map] - bounds[0]) / (bounds[1] - bounds[0]),
            ((0, 0), (0, 0), (0, 1)),
        )
        corners = np.arange(flat.size // 3).reshape(-1, 3)
        tree = BVHTree.FromPolygons(
            flat.reshape(-1, 3).tolist(), corners.tolist(), all_triangles=True
        )
        places = ((np.arange(across) + 0.5) / across).tolist()
        found = [tree.find_nearest((u, v, 0)) for v in places for u in places]
        points, triangles = (np.array([each[part] for each in found]) for part in (0, 2))
        to_weights = np.linalg.pinv(flat[:, 1:] - flat[:, :1])[triangles]
        weights = np.einsum("ni,nij->nj", points - flat[triangles, 0], to_weights)
        return SurfacePoints(
            triangles, np.hstack([1 - weights.sum(axis=1, keepdims=True), weights])
        )

    def _along_u(self, edges: np.ndarray) -> np.ndarray:
        if self.main_map is None:
            return edges[:, 0]
        uvs = self.uv_maps[self.main_map].astype(float)
        (u1, v1), (u2, v2) = (uvs[:, 1:] - uvs[:, :1]).transpose(1, 2, 0)[..., None]
        turn = np.sign(u1 * v2 - u2 * v1)
        return np.asarray(np.where(turn, turn * (v2 * edges[:, 0] - v1 * edges[:, 1]), edges[:, 0]))
