"""Sends the scene's states to the worker, and takes its light. Only `sleep` waits."""

import math
import time
from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.live import LiveLight, LiveState, Motion
from ...reslrb_core.launch.resident import Resident
from ..runs.resident import present_resident, resident
from .caustic import IMAGE, Caustic
from .framing import Pictures, framing_of
from .snapshot import Motions, Snapshot, cast_of

# A scene that takes longer than this to read is read again only in a pause between changes.
_SLOW_SECONDS, _PAUSE_SECONDS = 0.05, 0.3


class Link:
    def __init__(self) -> None:
        self.caustic: Caustic | None = None
        self.snapshot: Snapshot | None = None
        self.motions: Motions = {}
        """As they are now."""
        self.message = ""
        self._worker: Resident | None = None
        self._pictures: Pictures | None = None
        self._deaths = self._jobs_given = 0
        self._has_changed, self._is_stale = True, False
        self._changed_at = self._reading_seconds = 0.0
        self._state: LiveState | None = None
        self._sent: dict[int, Motions] = {}
        """By the number of each state whose light is still wanted."""
        self._number = self._scene_number = 0
        self._answer = LiveLight(0)

    def look_again(self) -> None:
        self._has_changed, self._changed_at = True, time.monotonic()

    def notice(self, depsgraph: Any = None) -> None:
        """Without a graph, anything may have changed."""
        self.look_again()
        updates = depsgraph.updates[:] if depsgraph else []
        images = (each.id for each in updates if isinstance(each.id, bpy.types.Image))
        if self._pictures and (not depsgraph or any(each.name != IMAGE for each in images)):
            self._pictures.forget()
        if self.snapshot and (not depsgraph or any(map(self.snapshot.depends_on, updates))):
            self._is_stale = True

    def update(self, context: Any, is_hurried: bool = False) -> None:
        if self._deaths > 1:
            return
        try:
            self._receive()
            self._watch_worker()
            if self._has_changed:
                self._send(context, is_hurried)
        except ReslrbError as error:
            self.caustic, self.message = None, str(error)
            self._has_changed, self._state, self._sent = False, None, {}

    def follow_fit(self, context: Any, to_job: np.ndarray) -> None:
        """`to_job` leads from the world to the fit's job."""
        arrived = (worker := present_resident()) and worker.mailbox.take_light()
        if not arrived or arrived[0].number:
            return
        if not self.caustic:
            with suppress(ReslrbError):
                self._read(context)
                self.motions = {}
        if self.snapshot:
            to_light = to_job @ np.linalg.inv(self.snapshot.to_job)
            last = self.caustic
            beneath = last.beneath if last and last.is_of_fit() else last
            beneath = beneath if beneath and beneath.snapshot is self.snapshot else None
            self.caustic = Caustic(*arrived, self.snapshot, self.motions, to_light, beneath)

    def sleep(self, seconds: float) -> None:
        """For a script: until there may be something new."""
        time.sleep(seconds)
        worker = self._worker
        while self._sent and worker and worker.is_alive() and not worker.mailbox.light.is_full():
            time.sleep(seconds)

    def is_current(self) -> bool:
        """Whether the present state has its light, or its message."""
        is_answered = not self._sent or self._answer.number == self._number
        return self._deaths > 1 or (is_answered and not self._has_changed)

    def is_settled(self) -> bool:
        return self.is_current() and (not self._sent or self._answer.is_settled)

    def _watch_worker(self) -> None:
        worker = self._worker
        if worker and worker.jobs_given != self._jobs_given:  # it forgets its state for a job
            self._jobs_given, self._has_changed, self._state = worker.jobs_given, True, None
            self._sent = {}
        if not worker or worker.is_alive():
            return
        self._worker, self._has_changed = None, True
        if not worker.is_stopped:
            self._deaths, death = self._deaths + 1, worker.death()
            worker.stop()
            if self._deaths > 1:
                raise ReslrbError(f"The worker {death}. Turn Live off and on to try again.")

    def _receive(self) -> None:
        if not (self._worker and (arrived := self._worker.mailbox.take_light())):
            return
        if (light := arrived[0]).number in self._sent:
            assert self.snapshot
            self._sent = {n: each for n, each in self._sent.items() if n >= light.number}
            caustic = Caustic(*arrived, self.snapshot, self._sent[light.number], np.eye(4))
            self.caustic = caustic if light.charts else None
            self._answer, self.message = light, light.message

    def _send(self, context: Any, is_hurried: bool) -> None:
        context.evaluated_depsgraph_get()
        layer, cast, snapshot = context.view_layer, cast_of(context), self.snapshot
        is_valid = snapshot and not self._is_stale and snapshot.cast == cast
        movable = self._answer.movable if self._answer.number > self._scene_number else ()
        motions = snapshot.motions(layer, movable) if snapshot and is_valid else None
        if motions is None:
            if self._is_loading() or (self._is_too_soon() and not is_hurried):
                return
            snapshot, motions = self._read(context), {}
        assert snapshot
        worker, pictures = self._prepared_worker(snapshot)
        lights = snapshot.lights(layer, context.evaluated_depsgraph_get())
        state = LiveState(
            self._scene_number,
            lights,
            tuple(Motion(name, tuple(each.ravel().tolist())) for name, each in motions.items()),
            framing_of(context.scene, snapshot, lights, pictures),
        )
        self._has_changed, self.motions = False, motions
        if state != self._state:
            self._number += 1
            worker.mailbox.put_state(self._number, state)
            worker.ring()
            self._state, self._sent[self._number] = state, motions

    def _is_loading(self) -> bool:
        """Whether the worker has yet to answer for the last snapshot."""
        return bool(self._worker and self._sent and self._answer.number < self._scene_number)

    def _is_too_soon(self) -> bool:
        pause = time.monotonic() - self._changed_at
        return self._reading_seconds > _SLOW_SECONDS and pause < _PAUSE_SECONDS

    def _read(self, context: Any) -> Snapshot:
        started, old = time.thread_time(), self.snapshot
        self._is_stale, self._reading_seconds = True, math.inf
        new = Snapshot.of(context)
        self._is_stale, self._reading_seconds = False, time.thread_time() - started
        if not (old and old.job == new.job and old.inputs == new.inputs):
            self._scene_number, self._sent = 0, {}
        self.snapshot = new
        return new

    def _prepared_worker(self, snapshot: Snapshot) -> tuple[Resident, Pictures]:
        """It has the snapshot."""
        if (worker := resident()) is not self._worker or not self._pictures:
            self._worker, self._pictures = worker, Pictures(worker.mailbox.pictures)
            self._scene_number, self._state, self._sent = 0, None, {}
            self._jobs_given = worker.jobs_given
        if not self._scene_number:
            self._number += 1
            worker.mailbox.scene(self._number).create(snapshot.job, snapshot.inputs)
            self._scene_number = self._number
        return worker, self._pictures
