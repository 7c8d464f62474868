"""The lights and the objects that one target is seen with, in the workpieces' coordinates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..job.description import DesignJob, InCamera, Target
from ..job.lights import Light
from ..tracer.emitters import Source
from ..tracer.light_tracer import LightTracer
from ..tracer.path import Transport
from ..tracer.sampler import JitteredSampler
from ..tracer.scene import Scene
from ..tracer.sensors.base import Sensor
from ..tracer.sensors.receiver import ReceiverSensor
from .boxes import Box
from .build import StaticScene
from .dispersion import Dispersed, Monochromatic
from .emitters import emitter_of
from .opaque import number, vector
from .portals import Portal, PortalSampler, find_portals
from .workpieces import Values, Workpieces

_ROULETTE_DEPTH = 7
# Of the pieces' size. Rays start this far out, since a face may rise after they have been aimed.
_HEADROOM = 0.25


@dataclass(frozen=True)
class Perturbation:
    """How a real setup differs from the designed one."""

    ior_offset: float = 0
    receiver_shift: tuple[float, ...] = (0, 0, 0)
    abbe: float = 0
    """Zero leaves the pieces their own."""
    wavelength: float = 0
    """In nanometres. Zero is the whole spectrum."""


AS_DESIGNED = Perturbation()


class Rig:
    """It holds no other target's receiver: two at two distances would hide each other."""

    def __init__(self, work: Workpieces, target: Target, lights: Sequence[Light]) -> None:
        job, receiver = work.job, target.view.object
        self.work, self.piece_name = work, work.names[0]
        self.receiver_name = receiver or "what the camera sees"
        self.is_photograph = work.is_matte and isinstance(target.view, InCamera)
        """Whether all the scene's light counts, and not only that which meets the workpieces."""
        if receiver in work.names and not self.is_photograph:
            raise ReslrbError(
                f'"{receiver}" is both the piece and the receiver. Choose two objects.'
            )
        static = StaticScene(
            job,
            work.folder,
            work.from_job,
            apart=[*work.unshaped, *job.receivers()],
            left_out=_left_out(job, target, work),
            optics={name: model.material for name, model in work.models.items()},
            glass_reflects=False,
            tints=work.tints,
        )
        self.scene, self.bounds = Scene(static.scene), static.bounds
        self.unshaped = tuple(part.shape for part in static.parts if part.owner in work.unshaped)

        matte = tuple(part.shape for part in static.parts if not part.casts_caustics)
        is_one = receiver is not None and not self.is_photograph
        self.receiver = static.shapes_of(receiver) if receiver is not None and is_one else matte
        if not self.receiver:
            raise ReslrbError(f'"{target.picture.name}" has no matte surface to fall on. Add one.')
        self.is_straight = len(matte) == len(static.parts)
        """Whether no other glass or mirror could turn the light on its way."""
        # Light that a matte surface scatters is too diffuse to shape, and would only add noise.
        self.absorbers = tuple(
            part.shape
            for part in static.parts
            if (part.shape in matte or part.shape in self.receiver)
            and not (self.is_photograph or part.owner in work.unshaped)
        )
        self._light(lights)

    def lit_by(self, lights: Sequence[Light]) -> Rig:
        """A rig with other lights, which shares this one's objects."""
        rig = copy(self)
        rig._light(lights)
        return rig

    def render(
        self,
        values: Values,
        sensor: Sensor,
        paths: int,
        seed: int,
        perturbation: Perturbation = AS_DESIGNED,
        through: Callable[[Sensor], Sensor] = lambda sensor: sensor,
    ) -> tuple[np.ndarray, int]:
        """The image under the real lights, and how many paths were dropped as not finite."""
        if isinstance(sensor, ReceiverSensor):
            sensor = replace(sensor, shift=vector(perturbation.receiver_shift))
        aimed, abbe = (
            AimedRig(self, values),
            number(perturbation.abbe) if perturbation.abbe else None,
        )
        source = aimed.source(wavelength=perturbation.wavelength)
        if self.disperses(perturbation):
            source = Dispersed(source)
        with self.work.bound(values, number(perturbation.ior_offset), abbe):
            tracer = LightTracer(aimed.transport(values, source), through(sensor), JitteredSampler)
            return np.array(tracer.render(paths, seed)), int(tracer.dropped[0])

    def disperses(self, perturbation: Perturbation = AS_DESIGNED) -> bool:
        has_abbe = bool(perturbation.abbe) or self.work.job.disperses()
        return has_abbe and not perturbation.wavelength

    def _light(self, lights: Sequence[Light]) -> None:
        work, self.lights = self.work, lights
        self.emitters = [emitter_of(each, work.job, work.folder, work.from_job) for each in lights]


class AimedRig:
    """A rig with its lights aimed at the workpieces as they are at `values`.

    Aiming reads from the device. `transport` does not, so a recorded step can call it with other
    values nearby.
    """

    def __init__(self, rig: Rig, values: Values, is_cropped: bool = False) -> None:
        self._rig, corners = rig, rig.work.corners(values)
        self._box = Box.around(
            np.concatenate([corners, rig.bounds.corners()]) if rig.is_photograph else corners
        )
        headroom = _HEADROOM * np.ptp(corners, axis=0).max()
        around = [rig.bounds.corners(), corners - headroom, corners + headroom]
        self._bounds = Box.around(np.concatenate(around))
        self.portals = [
            portal for each in rig.emitters for portal in find_portals(each, self._box, is_cropped)
        ]
        self._pieces = {
            name: piece.shapes_near(values.faces.get(name))
            for name, piece in rig.work.pieces.items()
        }

    def source(
        self, is_sharp: bool = False, portal: Portal | None = None, wavelength: float = 0
    ) -> Source:
        """Of the light through one portal, or through all."""
        portals = [portal] if portal else self.portals
        source = PortalSampler(portals, self._box, self._bounds, is_sharp=is_sharp)
        return Monochromatic(source, number(wavelength)) if wavelength else source

    def transport(self, values: Values, source: Source) -> Transport:
        """Trace it within `Workpieces.bound`, unless every tint is white."""
        rig = self._rig
        shapes = [s for name, at in self._pieces.items() for s in at(values.faces.get(name))]
        scene = rig.scene.with_shapes([*shapes, *rig.work.finished.values()])
        return Transport(scene, source, rig.work.job.max_depth, _ROULETTE_DEPTH, rig.absorbers)

    def free_shapes(self, transport: Transport) -> tuple[mi.Shape, ...]:
        return (*(shape.handle for shape in transport.scene.shapes), *self._rig.unshaped)


def _left_out(job: DesignJob, target: Target, work: Workpieces) -> set[str]:
    others = set(job.receivers()) - {target.view.object, *work.unshaped}
    return {*work.finished, *(others if target.view.object is not None else ())}
