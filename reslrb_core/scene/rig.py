"""The lights, the piece and the other objects of a design, in the piece's own coordinates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import drjit as dr
import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..job.description import DesignJob, SceneObject
from ..job.folder import JobFolder
from ..job.lights import Light
from ..job.materials import Glass, Metal
from ..tracer.slab import Slab
from ..tracer.walk import Transport
from ..tracer.world import World
from .aims import Aim, Gate, find_gates
from .blank import as_blank, find_box
from .boxes import Box
from .materials import to_bsdf
from .scenery import Scenery, emitter_of
from .values import vector

_MAX_DEPTH = 9
_ROULETTE_DEPTH = 7


class Rig:
    """The piece sits at the origin, where single precision is finest, with its face along +z.

    That face is the one by which `key`'s light leaves. The rig starts lit by that light alone.
    """

    def __init__(
        self, job: DesignJob, folder: JobFolder, piece_name: str, receiver_name: str, key: Light
    ) -> None:
        self.piece_name, self.receiver_name = piece_name, receiver_name
        if piece_name == receiver_name:
            raise ReslrbError(f'"{piece_name}" is both shaper and receiver. Choose two objects.')
        piece = job.object_named(piece_name)
        material = _piece_material(piece)
        box = find_box(piece_name, folder.read_geometry(piece.mesh).mesh())
        incoming = emitter_of(key, job, folder, np.eye(4)).towards(
            mi.Point3f(vector(box.centre())), mi.Point2f(0.5)
        )
        onward = np.nan_to_num(incoming.direction.numpy()[:, 0])
        self.blank = as_blank(box, -onward if isinstance(material, Metal) else onward)
        self.from_world = np.linalg.inv(self.blank.to_world)

        self._job, self._folder = job, folder
        scenery = Scenery(
            job,
            folder,
            self.from_world,
            apart=[receiver_name],
            left_out=[piece_name],
            glass_reflects=False,
        )
        self.receiver, self._bounds = scenery.shapes_of(receiver_name), scenery.bounds
        # Light that a matte surface scatters is too diffuse to shape, and would only add noise.
        self._absorbers = tuple(
            part.shape for part in scenery.parts if part.owner or not part.casts_caustics
        )
        heights, bsdf = mi.TensorXf(self.blank.heights), to_bsdf(material, folder, False)
        self.slab = Slab(self.blank.size, heights, bsdf, mi.ScalarTransform4f())
        self._world = World(scenery.scene, (self.slab,))
        self.light_by([key])

    def light_by(self, lights: Sequence[Light]) -> None:
        box = self._box(float(self.blank.heights.max()))
        self.gates: list[Gate] = []
        for light in lights:
            emitter = emitter_of(light, self._job, self._folder, self.from_world)
            self.gates += find_gates(emitter, box)

    def transport(self, heights: mi.TensorXf, is_sharp: bool = False) -> Transport:
        """Give the piece these heights, and aim the lights at the solid that they make."""
        self.slab.set_heights(heights)
        box = self._box(dr.max(dr.detach(heights.array))[0])
        aim = Aim(self.gates, box, self._bounds, is_sharp=is_sharp)
        return Transport(self._world, aim, _MAX_DEPTH, _ROULETTE_DEPTH, self._absorbers)

    def _box(self, top: float) -> Box:
        x, y = np.array(self.blank.size) / 2
        return Box.around(np.array([(-x, -y, 0), (x, y, top)]))


def _piece_material(piece: SceneObject) -> Glass | Metal:
    """Polished, as the part that gets made is."""
    material, *others = piece.materials
    if not isinstance(material, Glass | Metal):
        raise ReslrbError(
            f'"{piece.name}" is neither glass nor a mirror. Give it a glass or a metal material.'
        )
    if others:
        raise ReslrbError(f'"{piece.name}" has several materials. Give all its faces the same.')
    return replace(material, roughness=0)
