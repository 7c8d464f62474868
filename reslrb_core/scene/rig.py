"""The lights, the piece and the other objects of a job, in the piece's own coordinates."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import drjit as dr
import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..fabricate.mesh import Mesh, normalized
from ..job.description import Glass, Job, Target
from ..job.folder import JobFolder
from ..tracer.slab import Slab
from ..tracer.walk import Transport
from ..tracer.world import World
from .beams import Beams
from .blank import find_blank
from .materials import to_bsdf

_MAX_DEPTH = 9
_ROULETTE_DEPTH = 7


class Rig:
    """The piece sits at the origin, where single precision is finest, with its face along +z."""

    def __init__(self, job: Job, folder: JobFolder, piece_name: str, target: Target) -> None:
        self.piece_name, self.receiver_name = piece_name, target.view.object
        piece = job.object_named(piece_name)
        suns = [sun for sun in job.lights if sun.name in target.lights and max(sun.irradiance) > 0]
        if piece_name == self.receiver_name:
            raise ReslrbError(f'"{piece_name}" is both shaper and receiver. Choose two objects.')
        if not isinstance(piece.material, Glass):
            raise ReslrbError(f'"{piece_name}" is not glass. Give it a glass material.')
        if not suns:
            raise ReslrbError(f'No light reaches "{piece_name}". Add a sun with some strength.')

        brightest = max(suns, key=lambda sun: sum(sun.irradiance))
        direction = normalized(np.array(brightest.direction))
        self.blank = find_blank(piece_name, folder.read_mesh(piece.mesh), direction)
        self.from_world = np.linalg.inv(self.blank.to_world)
        turn = self.from_world[:3, :3]
        self._suns = [replace(sun, direction=tuple(turn @ sun.direction)) for sun in suns]

        others = [each for each in job.objects if each is not piece]
        meshes = [folder.read_mesh(each.mesh).transformed(self.from_world) for each in others]
        self._obstacles = [_corners(m.vertices.min(axis=0), m.vertices.max(axis=0)) for m in meshes]
        shapes = [
            _to_shape(mesh, to_bsdf(each.material))
            for each, mesh in zip(others, meshes, strict=True)
        ]
        self.receiver = shapes[[each.name for each in others].index(self.receiver_name)]
        # Merging shapes would lose the receiver's identity.
        content = {"type": "scene"} | {f"shape{i}": shape for i, shape in enumerate(shapes)}
        scene = mi.load_dict(content, optimize=False)
        heights = mi.TensorXf(self.blank.heights)
        self.slab = Slab(self.blank.size, heights, to_bsdf(piece.material), mi.ScalarTransform4f())
        self._world = World(scene, (self.slab,))

    def transport(self, heights: mi.TensorXf) -> Transport:
        """Give the piece these heights, and aim the lights at the solid that they make."""
        self.slab.set_heights(heights)
        x, y = np.array(self.blank.size) / 2
        top = dr.max(dr.detach(heights.array))[0]
        beams = Beams(self._suns, _corners((-x, -y, 0), (x, y, top)), self._obstacles)
        return Transport(self._world, beams, _MAX_DEPTH, _ROULETTE_DEPTH, (self.receiver,))


def _corners(low: tuple[float, ...], high: tuple[float, ...]) -> np.ndarray:
    return np.array(list(product(*zip(low, high, strict=True))))


def _to_shape(mesh: Mesh, bsdf: mi.BSDF) -> mi.Mesh:
    properties = mi.Properties()
    properties["bsdf"] = bsdf
    shape = mi.Mesh("mesh", len(mesh.vertices), len(mesh.faces), props=properties)
    params = mi.traverse(shape)
    params["vertex_positions"] = mesh.vertices.astype(np.float32).ravel()
    params["faces"] = mesh.faces.astype(np.uint32).ravel()
    params.update()
    return shape
