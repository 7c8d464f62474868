"""Live's switch, its line in the panel, and the handlers and the timer that drive it."""

# mypy: disable-error-code="valid-type"

from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.props import BoolProperty

from ..live.caustic import Caustic, has_image, remove_image, store_image
from ..live.link import Link
from ..live.overlay import Overlay
from ..runs.design import DesignRun
from ..runs.resident import release_resident
from ..stored.bake import bakes_of
from ..to_job.scene_state import why_outdated
from ..units import in_scene_units
from .notes import note
from .run_operators import Awaiting, redraw
from .state import state

# While the first light of a state is on its way, and while that sharpens.
_EAGER_SECONDS, _CALM_SECONDS = 0.015, 0.1


@dataclass
class _Live:
    link: Link | None = None
    overlay: Overlay = field(default_factory=Overlay)
    scene: int = 0
    """The `session_uid` of the one that it last looked at."""
    has_fresh_bake: bool | None = None
    """None until a view needs to know."""
    stored: Caustic | None = None
    drawing: Any = None

    def update(self, context: Any, is_hurried: bool = False) -> Link | None:
        """None if Live is off."""
        is_other_scene, self.scene = (
            self.scene != context.scene.session_uid,
            context.scene.session_uid,
        )
        if not context.scene.reslrb.live:
            self.stop()
            if not state.run:
                release_resident()
            return None
        link = self.link = self.link or Link()
        if is_other_scene:
            link.notice()
        if isinstance(state.run, DesignRun):
            link.follow_fit(context, state.run.to_job)
        elif not state.run:
            link.update(context, is_hurried)
        if link.caustic is not self.stored and has_image():
            self.store()
        return link

    def store(self) -> None:
        self.stored = self.link.caustic if self.link else None
        if self.stored:
            store_image(self.stored)
        else:
            remove_image()

    def stop(self) -> None:
        self.link, self.overlay = None, Overlay()
        self.store()


live = _Live()


def _switch(settings: Any, context: Any) -> None:
    if not settings.live and settings.id_data == context.scene:
        live.update(context)
    wake()


class LiveSettings:
    live: BoolProperty(
        name="Live",
        description="Show the caustic in the 3D view, and follow the scene as you change it",
        options=set(),
        update=_switch,
    )


class RESLRB_OT_wait(Awaiting):
    bl_idname = "reslrb.wait"
    bl_label = "Finish caustic"
    bl_description = "Wait for a run that a script started with wait=False, and for Live's light"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    settled: BoolProperty(
        description="Wait until Live's light is as sharp as it gets, and not only for the first",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        return state.run is not None or context.scene.reslrb.live

    def execute(self, context: Any) -> set[Any]:
        has_run = state.run is not None
        if has_run and (result := self._block(context)) != {"FINISHED"}:
            return result
        if live.link:  # No handler hears of a setting that a script has changed.
            live.link.look_again()
        while (link := live.update(context, is_hurried=True)) and not (
            link.is_settled() if self.settled else link.is_current()
        ):
            link.sleep(_EAGER_SECONDS)
        if not has_image():
            live.store()
        if link and link.message:
            self.report({"WARNING"}, in_scene_units(link.message, context.scene))
        return {"FINISHED" if has_run or live.stored else "CANCELLED"}


def draw_switch(layout: Any, context: Any) -> None:
    settings, link = context.scene.reslrb, live.link
    is_starting = link and not (link.caustic or link.message or state.run)
    text, icon = (
        "Live (starting)" if is_starting else "Live",
        "HIDE_OFF" if settings.live else "HIDE_ON",
    )
    layout.prop(settings, "live", text=text, toggle=True, icon=icon)


def draw_message(layout: Any, context: Any) -> None:
    """Below the buttons, which would otherwise jump as it comes and goes."""
    if live.link and live.link.message:
        note(layout, context, live.link.message, "INFO")


def wake() -> None:
    if not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick)


def _tick() -> float | None:
    if bpy.app.is_job_running("RENDER"):  # type: ignore[func-returns-value]
        return _CALM_SECONDS
    context: Any = bpy.context
    before = _shown()
    # A timer has no window, and so no view layer of its own.
    with context.temp_override(window=next(iter(context.window_manager.windows), None)):
        link = live.update(context)
    if _shown() != before:
        redraw(context)
    if not link or (link.is_settled() and not state.run):
        return None
    return _CALM_SECONDS if state.run else _EAGER_SECONDS


def _shown() -> object:
    return live.link and (live.link.caustic, live.link.message, id(live.link.motions))


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def notice_change(scene: Any, depsgraph: Any) -> None:
    if depsgraph.mode == "VIEWPORT" and (live.link or scene.reslrb.live):
        live.has_fresh_bake = None
        if live.link:
            live.link.notice(depsgraph)
        wake()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def notice_undo(*_: object) -> None:
    context: Any = bpy.context
    live.has_fresh_bake = None
    if live.link:
        live.link.notice()
    if has_image():
        live.store()
    _switch(context.scene.reslrb, context)


def _draw() -> None:
    context: Any = bpy.context
    link, scene, shading = live.link, context.scene, context.space_data.shading
    # No handler hears that a run has started, or that a window has turned to another scene.
    is_ours = scene.session_uid == live.scene
    if not is_ours or (link and state.run):
        wake()
    if is_ours and link and link.caustic and _shows_receivers(context):
        caustic, is_lit = link.caustic, _has_scene_lights(shading)
        if caustic.is_of_fit() or shading.type == "SOLID" or not _has_fresh_bake(context):
            motions = link.motions if link.snapshot is caustic.snapshot else caustic.motions
            live.overlay.draw(context, caustic, motions, is_lit)


def _shows_receivers(context: Any) -> bool:
    view, receiver = context.space_data, context.scene.reslrb.receiver
    is_left_out = view.local_view and not (receiver and receiver.visible_get(viewport=view))
    return view.shading.type != "WIREFRAME" and not is_left_out


def _has_scene_lights(shading: Any) -> bool:
    if shading.type == "RENDERED":
        return bool(shading.use_scene_lights_render and shading.use_scene_world_render)
    return bool(shading.type == "MATERIAL" and shading.use_scene_lights and shading.use_scene_world)


def _has_fresh_bake(context: Any) -> bool:
    """The materials then show the caustic already."""
    if live.has_fresh_bake is None:
        live.has_fresh_bake = bool(bakes_of(context.scene)) and not why_outdated(context.view_layer)
    return live.has_fresh_bake


def register() -> None:
    live.drawing = bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW")


def unregister() -> None:
    live.stop()
    live.scene = 0
    bpy.types.SpaceView3D.draw_handler_remove(live.drawing, "WINDOW")
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
