"""Answers each state with a rough light, and then does a little more work at a time."""

from __future__ import annotations

import gc
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..errors import ReslrbError
from ..job.description import TraceJob
from ..job.lights import Glow
from ..job.live import DARKNESS, LiveLight, LiveState
from ..lightmap.scene import BakeScene
from ..storage import sizes
from ..storage.folder import JobFolder
from ..storage.mailbox import Mailbox
from .framing import Corners, frames_of
from .sharpening import Light, sharpening, usual_irradiance

# Planning cannot be interrupted as often, so it waits until the light has been sharpened once.
_LIGHTS_BEFORE_FRAMES = 2


@dataclass(frozen=True)
class _Loaded:
    number: int
    job: TraceJob
    folder: JobFolder
    scene: BakeScene

    @classmethod
    def of(cls, number: int, folder: JobFolder) -> _Loaded:
        for other in folder.path.parent.iterdir():
            if int(other.name) < number:
                shutil.rmtree(other, ignore_errors=True)
        job = folder.read_job()
        assert isinstance(job, TraceJob)
        sizes.check(job, folder)
        if not job.pieces():
            raise ReslrbError(
                "Nothing casts a caustic. Give the piece a glass or a metal material."
            )
        scene = BakeScene.load(job, folder, is_everywhere=job.finds_receivers)
        if not scene.receivers:
            raise ReslrbError(
                f'"{job.receiver}" is glass or metal, which shows no caustic. '
                "Choose a matte receiver."
            )
        return cls(number, job, folder, scene)

    def movable(self) -> tuple[str, ...]:
        """An emitter keeps a mesh of its own, which has no pose."""
        glowing = {light.object for light in self.job.lights if isinstance(light, Glow)}
        return tuple(name for name in self.scene.movable() if name not in glowing)


class Session:
    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox, self._answer, self._image = mailbox, LiveLight(0), DARKNESS
        self._loaded: _Loaded | None = None
        self._traced: LiveState | None = None
        self._lights: Iterator[Light | None] | None = None
        self._frames: Iterator[Corners | None] | None = None
        self._lights_shown, self._is_planning = 0, False

    def show(self, number: int, state: LiveState) -> None:
        self._stop_planning()
        if replace(state, framing=None) != self._traced:
            self._trace(state)
        self._answer = replace(self._answer, number=number, frames=())
        assert self._loaded
        if self._answer.charts:
            self._answer = replace(self._answer, message="")
            if state.framing:
                job, folder, pictures = (
                    self._loaded.job,
                    self._loaded.folder,
                    self._mailbox.pictures,
                )
                self._frames = frames_of(job, folder, pictures, state, state.framing)
        self._publish()

    def has_work(self) -> bool:
        return bool(self._lights or self._frames)

    def work(self) -> None:
        if self._frames and self._lights_shown >= _LIGHTS_BEFORE_FRAMES:
            self._plan()
        elif self._lights:
            self._sharpen(self._lights)

    def _trace(self, state: LiveState) -> None:
        self._lights = self._traced = None
        if not (self._loaded and self._loaded.number == state.scene):
            self._loaded = None
            self._loaded = _Loaded.of(state.scene, self._mailbox.scene(state.scene))
            gc.collect()  # the materials of the scene before would be compiled into the kernels
        job, motions = (
            self._loaded.job,
            {e.object: np.reshape(e.matrix, (4, 4)) for e in state.motions},
        )
        lights = sharpening(self._loaded.scene.changed(state.lights, motions), job.disperses())
        self._answer, self._lights_shown = LiveLight(0, movable=self._loaded.movable()), 0
        if rough := next(lights, None):
            self._lights = lights
            self._take(rough)
        else:
            message = (
                f'No light reaches "{job.receiver}" by way of "{job.pieces()[0]}". '
                "Add a lamp, or move what stands in its way."
            )
            self._answer, self._image = replace(self._answer, message=message), DARKNESS
        self._traced = replace(state, framing=None)

    def _sharpen(self, lights: Iterator[Light | None]) -> None:
        try:
            if not (light := next(lights)):
                return
            self._take(light)
        except StopIteration:
            self._lights = None
        self._publish()

    def _plan(self) -> None:
        assert self._frames
        self._is_planning = True
        try:
            if corners := next(self._frames):
                self._answer = replace(self._answer, frames=(*self._answer.frames, corners))
            return
        except ReslrbError as error:
            self._answer = replace(self._answer, message=str(error))
        except StopIteration:
            pass
        self._stop_planning()
        self._publish()

    def _stop_planning(self) -> None:
        """Planning has a scene of its own, which must not be alive when the light is traced."""
        self._frames = None
        if self._is_planning:
            self._is_planning = False
            gc.collect()

    def _take(self, light: Light) -> None:
        usual, self._image = usual_irradiance(light.image), light.image
        self._answer = replace(self._answer, charts=light.charts, usual=usual)
        self._lights_shown += 1

    def _publish(self) -> None:
        self._mailbox.put_light(replace(self._answer, is_settled=not self.has_work()), self._image)
