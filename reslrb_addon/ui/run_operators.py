"""The operators that start, await and stop a worker."""

# mypy: disable-error-code="valid-type"

import time
from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty

from ...reslrb_core.errors import ReslrbError
from ..runs.animation import AnimationRun, is_stopped
from ..runs.bake import BakeRun
from ..runs.bake_frames import unfinished_folder
from ..runs.check import CheckRun
from ..runs.design import DesignRun
from ..runs.resume import unfinished
from ..runs.run import Outcome, Run
from ..units import in_scene_units
from .state import state

_POLL_SECONDS = 0.2


class Awaiting(bpy.types.Operator):
    """Takes the run in `state` to its end."""

    bl_options = {"UNDO"}  # noqa: RUF012

    def _block(self, context: Any) -> set[Any]:
        try:
            while (result := self._advance(context)) is None:
                time.sleep(_POLL_SECONDS)
        finally:
            state.stop()
        return result

    def _advance(self, context: Any) -> set[Any] | None:
        """The operator's result, once there is one."""
        assert state.run
        try:
            outcome = state.run.advance(context)
        except ReslrbError as error:
            state.stop()
            return fail(self, error)
        state.refresh()
        if outcome is None:
            return None
        state.run, state.outcome = None, outcome
        state.preview.show(**outcome.pictures)
        state.look_for_stopped_run()
        for warning in state.warnings:
            self.report({"WARNING"}, in_scene_units(warning, context.scene))
        # The status bar drops a line break, and leaves no space for it.
        line = in_scene_units(outcome.text, context.scene).replace("\n", " ")
        self.report({"INFO" if outcome.is_good else "WARNING"}, line)
        return {"FINISHED"}


class Starting(Awaiting):
    wait: BoolProperty(
        description="In a script, return only once the result is in the scene",
        default=True,
        options={"HIDDEN", "SKIP_SAVE"},
    )

    def new_run(self, context: Any) -> Run:
        raise NotImplementedError

    def show_result(self, context: Any) -> None:
        """After a run that the button started."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        return state.run is None

    def execute(self, context: Any) -> set[Any]:
        """Blocks, as a script expects."""
        if not self._start(context):
            return {"CANCELLED"}
        return self._block(context) if self.wait else {"FINISHED"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        """Leaves Blender responsive, as the button should."""
        if bpy.app.background:
            return self.execute(context)
        has_started = self._start(context)
        redraw(context)
        if not has_started:
            return {"CANCELLED"}
        self._run = state.run
        self._timer = context.window_manager.event_timer_add(_POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        if state.run is not self._run or (event.type, event.value) == ("ESC", "PRESS"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        try:
            result = self._advance(context)
        except BaseException:
            self.cancel(context)
            raise
        redraw(context)
        if result is None:
            return {"PASS_THROUGH"}
        context.window_manager.event_timer_remove(self._timer)
        if "FINISHED" in result:
            self.show_result(context)
        return result

    def cancel(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if state.run is self._run:
            state.stop()
        redraw(context)

    def _start(self, context: Any) -> bool:
        state.reset()
        state.is_of_material = hasattr(self, "material")
        try:
            state.run = self.new_run(context)
        except ReslrbError as error:
            fail(self, error)
        state.refresh()
        return state.run is not None


class RESLRB_OT_check(Starting):
    bl_idname = "reslrb.check"
    bl_label = "Check"
    bl_description = "See in seconds where the light lands, and how good a picture is within reach"

    def new_run(self, context: Any) -> Run:
        return CheckRun(context)


class RESLRB_OT_add_frame(Starting):
    bl_idname = "reslrb.add_frame"
    bl_label = "Add picture frame"
    bl_description = "Add an Empty where the light lands, with which you place and size the picture"

    index: IntProperty(description="Which picture", min=0, options={"HIDDEN", "SKIP_SAVE"})

    def new_run(self, context: Any) -> Run:
        return CheckRun(context, min(self.index, len(context.scene.reslrb.more_targets)))


class RESLRB_OT_optimize(Starting):
    bl_idname = "reslrb.optimize"
    bl_label = "Optimize caustic"
    bl_description = "Shape the piece so that its light paints the picture"

    animation: BoolProperty(
        name="Animation",
        description="Shape the piece for each frame of the scene's range",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return f"{cls.bl_description}{', on each frame of the range' * properties.animation}"

    def new_run(self, context: Any) -> Run:
        return AnimationRun(context) if self.animation else DesignRun.start(context, refine=False)


class RESLRB_OT_refine(Starting):
    bl_idname = "reslrb.refine"
    bl_label = "Refine"
    bl_description = "Go on from the present shape, at the chosen quality"

    def new_run(self, context: Any) -> Run:
        return DesignRun.start(context, refine=True)


class RESLRB_OT_resume(Starting):
    bl_idname = "reslrb.resume"
    bl_label = "Resume"
    bl_description = "Go on with the run that was stopped, for the scene as it was then"

    def new_run(self, context: Any) -> Run:
        if is_stopped(context.scene) and not unfinished(context.scene):
            return AnimationRun(context)
        if unfinished_folder(context.scene).is_dir() and not unfinished(context.scene):
            return BakeRun(context, animation=True)
        return DesignRun.resume(context)


class RESLRB_OT_cancel(bpy.types.Operator):
    bl_idname = "reslrb.cancel"
    bl_label = "Cancel"
    bl_description = "Stop, and leave the scene as it is"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return state.run is not None

    def execute(self, context: Any) -> set[Any]:
        state.stop()
        return {"FINISHED"}


class RESLRB_OT_keep_best(bpy.types.Operator):
    bl_idname = "reslrb.keep_best"
    bl_label = "Keep best so far"
    bl_description = "Give the piece the best shape that the stopped run had found"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Any) -> bool:
        return state.offer is not None

    def execute(self, context: Any) -> set[Any]:
        assert state.offer
        try:
            state.offer.run.keep_best()
        except ReslrbError as error:
            return fail(self, error)
        state.offer.run.discard()
        state.outcome = Outcome("Kept the best shape so far. Refine goes on from it.")
        state.offer, state.error = None, ""
        return {"FINISHED"}


def fail(operator: bpy.types.Operator, error: ReslrbError) -> set[Any]:
    state.error = in_scene_units(str(error), bpy.context.scene)
    operator.report({"ERROR"}, state.error)
    return {"CANCELLED"}


def redraw(context: Any) -> None:
    for area in areas(context):
        if area.type in ("VIEW_3D", "PREFERENCES"):
            area.tag_redraw()


def areas(context: Any) -> list[Any]:
    return [area for window in context.window_manager.windows for area in window.screen.areas]
