"""Properties, operators, the panel and the preferences."""

import bpy

from ..apply.upgrade import upgrade_file
from ..runs.resident import stop_resident
from . import (
    animation,
    bake,
    live,
    made_for,
    material_operators,
    picture,
    preferences,
    run_operators,
    scene_operators,
    workshop_operators,
)
from .panel import RESLRB_PT_material, RESLRB_PT_more, RESLRB_PT_optimize, RESLRB_PT_workshop
from .properties import ReslrbPictureKey, ReslrbSettings, ReslrbShaper, ReslrbTarget
from .state import state

_CLASSES = (
    ReslrbShaper,
    ReslrbTarget,
    ReslrbPictureKey,
    ReslrbSettings,
    run_operators.RESLRB_OT_check,
    run_operators.RESLRB_OT_add_frame,
    run_operators.RESLRB_OT_optimize,
    run_operators.RESLRB_OT_refine,
    run_operators.RESLRB_OT_resume,
    bake.RESLRB_OT_bake,
    bake.RESLRB_OT_bake_texture,
    live.RESLRB_OT_wait,
    run_operators.RESLRB_OT_cancel,
    run_operators.RESLRB_OT_keep_best,
    scene_operators.RESLRB_OT_add_setup,
    scene_operators.RESLRB_OT_add_reveal,
    picture.RESLRB_OT_open_picture,
    animation.RESLRB_OT_key_picture,
    scene_operators.RESLRB_OT_restore,
    scene_operators.RESLRB_OT_add_entry,
    scene_operators.RESLRB_OT_remove_entry,
    material_operators.RESLRB_OT_learn_material,
    material_operators.RESLRB_OT_measure_material,
    material_operators.RESLRB_OT_load_material,
    material_operators.RESLRB_OT_forget_material,
    workshop_operators.RESLRB_OT_export,
    made_for.RESLRB_OT_use_preset,
    preferences.RESLRB_OT_check_device,
    preferences.RESLRB_OT_test_machine,
    preferences.RESLRB_OT_copy_report,
    preferences.ReslrbPreferences,
    RESLRB_PT_optimize,
    RESLRB_PT_more,
    RESLRB_PT_material,
    RESLRB_PT_workshop,
)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _leave_file(*_: object) -> None:
    was_running = state.run is not None
    state.reset()
    live.live.stop()
    stop_resident()
    if was_running:
        state.error = "The run stopped, because another file was opened. Resume it in its own."


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _enter_file(*_: object) -> None:
    upgrade_file()
    state.look_for_stopped_run()
    live.wake()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _forget_outcome(*_: object) -> None:
    """What the panel says of the last result may no longer be true."""
    if not (state.run or state.offer):
        state.reset()


_HANDLERS = (
    ("depsgraph_update_post", animation.follow_strengths),
    ("frame_change_pre", animation.follow_strengths),
    ("save_pre", animation.follow_strengths),
    ("load_pre", _leave_file),
    ("load_post", _enter_file),
    ("undo_post", _forget_outcome),
    ("redo_post", _forget_outcome),
    ("undo_post", live.notice_undo),
    ("redo_post", live.notice_undo),
    ("depsgraph_update_post", bake.keep_in_materials),
    ("depsgraph_update_post", live.notice_change),
    ("frame_change_post", live.notice_change),
)


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    bpy.types.Scene.reslrb = bpy.props.PointerProperty(type=ReslrbSettings)  # type: ignore[attr-defined, func-returns-value]
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)
    live.register()
    # For a file that is open already. Blender shows no data while an add-on registers.
    bpy.app.timers.register(upgrade_file)


def unregister() -> None:
    state.reset()
    live.unregister()
    stop_resident()
    preferences.device.forget()
    picture.thumbnail.forget()
    timers = (preferences.poll_device, picture.poll_thumbnail, upgrade_file)
    for timer in filter(bpy.app.timers.is_registered, timers):
        bpy.app.timers.unregister(timer)
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
    del bpy.types.Scene.reslrb  # type: ignore[attr-defined]
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
