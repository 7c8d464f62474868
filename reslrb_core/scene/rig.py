"""The lights and the objects that one target is seen with, in the workpieces' coordinates."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import ReslrbError
from ..job.description import DesignJob, InCamera, Target
from ..job.lights import Light
from ..tracer.path import Transport
from ..tracer.scene import Scene
from .boxes import Box
from .build import StaticScene, emitter_of
from .portals import Portal, PortalSampler, find_portals
from .workpieces import Workpieces

_ROULETTE_DEPTH = 7


class Rig:
    """It holds no other target's receiver: two at two distances would hide each other."""

    def __init__(self, work: Workpieces, target: Target) -> None:
        job, receiver = work.job, target.view.object
        self.work, self.piece_name = work, work.names[0]
        self.receiver_name = receiver or "what the camera sees"
        self.is_photograph = work.is_matte and isinstance(target.view, InCamera)
        """Whether all the scene's light counts, and not only that which meets the workpieces."""
        if receiver in work.names and not self.is_photograph:
            raise ReslrbError(f'"{receiver}" is both shaper and receiver. Choose two objects.')
        scenery = StaticScene(
            job,
            work.folder,
            work.from_job,
            apart=[*work.unshaped, *job.receivers()],
            left_out=_left_out(job, target, work),
            glass_reflects=False,
            tints=work.tints,
        )
        pieces = work.pieces.values()
        slabs = tuple(slab for piece in pieces for slab in piece.slabs)
        self.world = Scene(scenery.scene, slabs, tuple(m for piece in pieces for m in piece.loose))
        self._bounds = scenery.bounds
        self.free_shapes = tuple(shape for piece in pieces for shape in piece.shapes())
        self.free_shapes += tuple(
            part.shape for part in scenery.parts if part.owner in work.unshaped
        )

        matte = tuple(part.shape for part in scenery.parts if not part.casts_caustics)
        is_one = receiver is not None and not self.is_photograph
        self.receiver = scenery.shapes_of(receiver) if receiver is not None and is_one else matte
        if not self.receiver:
            raise ReslrbError(f'"{target.picture.name}" has no matte surface to fall on. Add one.')
        self.is_straight = len(matte) == len(scenery.parts)
        """Whether no other glass or mirror could turn the light on its way."""
        # Light that a matte surface scatters is too diffuse to shape, and would only add noise.
        self._absorbers = tuple(
            part.shape
            for part in scenery.parts
            if (part.shape in matte or part.shape in self.receiver)
            and not (self.is_photograph or part.owner in work.unshaped)
        )
        self.lights: Sequence[Light] = ()
        self.gates: list[Portal] = []

    def light_by(self, lights: Sequence[Light]) -> None:
        work, box = self.work, self._box()
        emitters = (emitter_of(light, work.job, work.folder, work.from_job) for light in lights)
        self.lights = lights
        self.gates = [gate for emitter in emitters for gate in find_portals(emitter, box)]

    def transport(self, is_sharp: bool = False) -> Transport:
        """With the lights aimed at the workpieces as they now are."""
        aim = PortalSampler(self.gates, self._box(), self._bounds, is_sharp=is_sharp)
        return Transport(self.world, aim, self.work.job.max_depth, _ROULETTE_DEPTH, self._absorbers)

    def _box(self) -> Box:
        corners = self.work.corners()
        if self.is_photograph:
            corners = np.concatenate([corners, self._bounds.corners()])
        return Box.around(corners)


def _left_out(job: DesignJob, target: Target, work: Workpieces) -> set[str]:
    others = set(job.receivers()) - {target.view.object, *work.unshaped}
    return {*work.pieces, *(others if target.view.object is not None else ())}
