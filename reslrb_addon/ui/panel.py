"""The sidebar panel."""

from typing import Any

import bpy

from ..apply import results
from .notes import note, usable_width
from .state import state

_ICON_UNIT = 20


class RESLRB_PT_optimize(bpy.types.Panel):
    bl_label = "Optimize caustic"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Caustic"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        _settings(layout.column(), context.scene.reslrb)
        if state.run:
            progress = state.run.progress()
            _large(layout).progress(factor=progress.fraction, text=str(progress))
            layout.operator("reslrb.cancel", icon="CANCEL")
        else:
            _actions(layout, context.scene.reslrb)
        _preview(layout, context)
        _messages(layout, context)


def _settings(form: Any, settings: Any) -> None:
    form.enabled = state.run is None
    form.operator("reslrb.add_setup", icon="ADD")
    form.separator()
    form.prop(settings, "shaper")
    form.prop(settings, "receiver")
    row = form.row(align=True)
    row.prop(settings, "frame")
    if not settings.frame:
        row.operator("reslrb.add_frame", text="", icon="ADD")
    form.prop(settings, "quality")
    form.label(text="Target:")
    form.template_ID(settings, "target", open="image.open")


def _actions(layout: Any, settings: Any) -> None:
    _large(layout).operator("reslrb.optimize", icon="LIGHT_SUN")
    if state.offer:
        text = f"Keep best so far ({state.offer.score_db:.1f} dB)"
        layout.operator("reslrb.keep_best", text=text, icon="CHECKMARK")
    if results.find(settings.shaper, results.SHAPE):
        row = layout.row(align=True)
        row.operator("reslrb.refine", icon="MOD_SMOOTH")
        row.operator("reslrb.restore", text="", icon="X").what = {"SHAPE"}
    row = layout.row(align=True)
    row.operator("reslrb.bake", icon="RENDER_STILL")
    row.operator("reslrb.bake", text="", icon="RENDER_ANIMATION").animation = True
    if results.find(settings.receiver, results.BAKE):
        row.operator("reslrb.restore", text="", icon="X").what = {"BAKE"}


def _preview(layout: Any, context: Any) -> None:
    row = layout.row(align=True)
    for name, icon_id in state.preview.icon_ids().items():
        column = row.column(align=True)
        column.label(text=name.capitalize())
        column.template_icon(icon_id, scale=(usable_width(context) + 30) / 2 / _ICON_UNIT)


def _messages(layout: Any, context: Any) -> None:
    if state.error:
        note(layout, context, state.error, "ERROR")
    if state.outcome:
        note(layout, context, state.outcome.text, "CHECKMARK")
        if state.outcome.folder:
            button = layout.operator("wm.path_open", text="Open folder", icon="FILE_FOLDER")
            button.filepath = str(state.outcome.folder)
    for warning in state.warnings:
        note(layout, context, warning, "INFO")


def _large(layout: Any) -> Any:
    column = layout.column()
    column.scale_y = 1.4
    return column
