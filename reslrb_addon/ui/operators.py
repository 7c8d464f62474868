"""Optimize caustic, and its cancel button."""

from typing import Any

import bpy

from ...reslrb_core.job import ReslrbError
from ..run import Run
from .state import state

_POLL_SECONDS = 0.25


class RESLRB_OT_optimize(bpy.types.Operator):
    bl_idname = "reslrb.optimize"
    bl_label = "Optimize caustic"
    bl_description = "Shape the glass so that its light paints the target on the receiver"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Any) -> bool:
        return state.run is None

    def execute(self, context: Any) -> set[Any]:
        """Blocks, as a script expects."""
        return self._finish() if self._start(context) else {"CANCELLED"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        """Leaves Blender responsive, as the button should."""
        if bpy.app.background:
            return self.execute(context)
        if not self._start(context):
            _redraw(context)
            return {"CANCELLED"}
        self._timer = context.window_manager.event_timer_add(_POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        if state.run is not self._run or (event.type, event.value) == ("ESC", "PRESS"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        _redraw(context)
        if self._run.worker.is_running():
            return {"PASS_THROUGH"}
        context.window_manager.event_timer_remove(self._timer)
        return self._finish()

    def cancel(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if state.run is self._run:
            state.reset()
        _redraw(context)

    def _start(self, context: Any) -> bool:
        state.reset()
        try:
            state.run = self._run = Run(context)
        except ReslrbError as error:
            self._fail(error)
            return False
        state.warnings = list(self._run.warnings)
        return True

    def _finish(self) -> set[Any]:
        try:
            report = self._run.finish()
        except ReslrbError as error:
            self._fail(error)
            return {"CANCELLED"}
        finally:
            state.run = None
        state.outcome, state.folder = str(report), self._run.folder.path
        state.warnings += report.warnings
        for warning in state.warnings:
            self.report({"WARNING"}, warning)
        self.report({"INFO"}, state.outcome)
        return {"FINISHED"}

    def _fail(self, error: ReslrbError) -> None:
        state.error = str(error)
        self.report({"ERROR"}, state.error)


class RESLRB_OT_cancel(bpy.types.Operator):
    bl_idname = "reslrb.cancel"
    bl_label = "Cancel"
    bl_description = "Stop optimizing, and leave the scene as it is"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return state.run is not None

    def execute(self, context: Any) -> set[Any]:
        state.reset()
        return {"FINISHED"}


def _redraw(context: Any) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()
