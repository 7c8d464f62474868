"""One target's share of a scene: its lights, the pieces that they are aimed at, its receiver."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..job.description import DesignJob, InCamera, Target
from ..job.lights import Light
from ..job.materials import casts_caustics
from ..tracer.emitters import Source
from ..tracer.light_tracer import LightTracer
from ..tracer.path import Transport
from ..tracer.posed import PosedScene
from ..tracer.sampler import JitteredSampler
from ..tracer.sensors.base import Sensor
from .boxes import Box
from .dispersion import Dispersed, Monochromatic
from .landings import PATHS, HitTest, Landings, find_landings, off_the_receiver, unlit
from .opaque import number
from .portals import Portal, PortalSampler, find_portals
from .scene import Scene
from .state import SceneState

_ROULETTE_DEPTH = 7
# Of the pieces' size. Rays start this far out, since a face may rise after they have been aimed.
_HEADROOM = 0.25


@dataclass(frozen=True)
class Aim:
    """The ways by which a rig's lights reach its pieces. It also serves states that are near."""

    portals: list[Portal]
    box: Box
    bounds: Box
    wavelength: float | None

    def source(self, is_sharp: bool = False, portal: Portal | None = None) -> Source:
        """Of the light through one portal, or through all. If sharp, each light is a point."""
        portals = [portal] if portal else self.portals
        source = PortalSampler(portals, self.box, self.bounds, is_sharp=is_sharp)
        return Monochromatic(source, number(self.wavelength)) if self.wavelength else source


@dataclass(frozen=True)
class Rig:
    scene: Scene
    job: DesignJob
    pieces: tuple[str, ...]
    receiver: str | None
    """None stands for every matte surface."""
    lights: tuple[str, ...]
    hidden: frozenset[str]
    """The other targets' receivers: two at two distances would hide each other."""
    is_photograph: bool
    """Whether all the scene's light counts, and not only that which meets the pieces."""

    @classmethod
    def of(cls, scene: Scene, job: DesignJob, target: Target) -> Rig:
        pieces, receiver = tuple(dict.fromkeys(f.object for f in job.free)), target.view.object
        materials = (each for name in pieces for each in job.object_named(name).materials)
        is_photograph = isinstance(target.view, InCamera) and not any(
            map(casts_caustics, materials)
        )
        if receiver in pieces and not is_photograph:
            raise ReslrbError(
                f'"{receiver}" is both the piece and the receiver. Choose two objects.'
            )
        hidden = frozenset(job.receivers() if receiver else ()) - {receiver, *pieces}
        lights = tuple(light.name for light in job.lights if light.name in target.lights)
        rig = cls(scene, job, pieces, receiver, lights, hidden, is_photograph)
        if not rig.receiver_shapes():
            raise ReslrbError(f'"{target.picture.name}" has no matte surface to fall on. Add one.')
        return rig

    @property
    def piece_name(self) -> str:
        return self.pieces[0]

    @property
    def receiver_name(self) -> str:
        return self.receiver or "what the camera sees"

    def lit_by(self, lights: Sequence[Light]) -> Rig:
        return replace(self, lights=tuple(light.name for light in lights))

    def lights_at(self, state: SceneState) -> list[Light]:
        return [state.lights[name] for name in self.lights]

    def receiver_shapes(self) -> tuple[mi.Mesh, ...]:
        parts = self.scene.parts(self.scene.state, self.hidden)
        if self.receiver is None or self.is_photograph:
            return tuple(part.shape for part in parts if part.is_matte)
        return tuple(part.shape for part in parts if part.owner == self.receiver)

    def geometry(self, state: SceneState, with_pieces: bool = True) -> PosedScene:
        return self.scene.geometry(state, self.hidden | set(() if with_pieces else self.pieces))

    def is_straight(self) -> bool:
        """Whether no other glass or mirror could turn the light on its way."""
        others = self.scene.parts(self.scene.state, {*self.hidden, *self.pieces})
        return all(part.is_matte for part in others)

    def disperses(self, state: SceneState) -> bool:
        has_abbe = any(index.dispersion[0] for index in state.indices.values())
        return (has_abbe or self.job.disperses()) and not state.wavelength

    def aim(self, state: SceneState, is_cropped: bool = False) -> Aim:
        boxes = [self.scene.box(state, name) for name in self.pieces]
        corners = np.concatenate([box.corners() for box in boxes])
        bounds = self.scene.bounds(state, self.hidden)
        headroom = _HEADROOM * np.ptp(corners, axis=0).max()
        around = np.concatenate([bounds.corners(), corners - headroom, corners + headroom])
        box = bounds if self.is_photograph else Box.around(corners, boxes[0].axes)
        emitters = map(self.scene.emitter, self.lights_at(state))
        portals = [portal for each in emitters for portal in find_portals(each, box, is_cropped)]
        return Aim(portals, box, Box.around(around), state.wavelength)

    def transport(self, state: SceneState, source: Source) -> AbstractContextManager[Transport]:
        # Light that a matte surface scatters is too diffuse to shape, and would only add noise.
        absorbers = [
            part.shape
            for part in self.scene.parts(state, self.hidden)
            if part.is_matte or part.owner == self.receiver is not None
            if not (
                self.is_photograph or (part.owner in self.pieces and part.owner not in state.forms)
            )
        ]
        # A roulette would punch holes in the beams through glass.
        depths = self.job.max_depth, _ROULETTE_DEPTH if self.is_photograph else self.job.max_depth
        return self.scene.transport(state, source, depths, absorbers, self.hidden)

    def render(
        self, state: SceneState, sensor: Sensor, paths: int, seed: int, source: Source | None = None
    ) -> tuple[np.ndarray, int]:
        """The image under the real lights, and how many paths were dropped as not finite."""
        source = source or self.aim(state).source()
        with self.transport(state, Dispersed(source) if self.disperses(state) else source) as way:
            tracer = LightTracer(way, sensor, JitteredSampler)
            return np.array(tracer.render(paths, seed)), int(tracer.dropped[0])

    def landings(
        self,
        state: SceneState,
        aim: Aim | None = None,
        is_sharp: bool = True,
        watched: HitTest = lambda _: mi.Bool(False),
        paths: int = PATHS,
    ) -> Landings:
        """Where the pieces send their light. Raises if none gets to the receiver."""
        aim = aim or self.aim(state)
        if aim.portals:
            with self.transport(state, aim.source(is_sharp)) as transport:
                through = None if self.is_photograph else self._piece_shapes(state)
                landings = find_landings(transport, self.receiver_shapes(), through, watched, paths)
            if landings.is_main.any():
                return landings
            if landings.received > 0:
                raise off_the_receiver(self.piece_name, self.receiver_name)
        raise unlit(self.piece_name)

    def _piece_shapes(self, state: SceneState) -> list[mi.Shape]:
        formed = [shape.handle for form in state.forms.values() for shape in form.shapes]
        parts = self.scene.parts(state, state.forms)
        return formed + [part.shape for part in parts if part.owner in self.pieces]
