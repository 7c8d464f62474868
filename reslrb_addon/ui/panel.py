"""The sidebar panel."""

import textwrap
from typing import Any

import bpy

from .operators import RESLRB_OT_cancel, RESLRB_OT_optimize
from .state import state

_LETTER_WIDTH = 6.4
_MARGINS = 75


class RESLRB_PT_optimize(bpy.types.Panel):
    bl_label = "Optimize caustic"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Caustic"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        settings = context.scene.reslrb
        form = layout.column()
        form.enabled = state.run is None
        form.prop(settings, "shaper")
        form.prop(settings, "receiver")
        form.prop(settings, "quality")
        form.label(text="Target:")
        form.template_ID(settings, "target", open="image.open")

        action = layout.column()
        action.scale_y = 1.4
        if state.run:
            progress = state.run.worker.progress()
            action.progress(factor=progress.fraction, text=str(progress))
            layout.operator(RESLRB_OT_cancel.bl_idname, icon="CANCEL")
        else:
            action.operator(RESLRB_OT_optimize.bl_idname, icon="LIGHT_SUN")

        if state.error:
            _note(layout, context, state.error, "ERROR", alert=True)
        if state.folder:
            _note(layout, context, state.outcome, "CHECKMARK")
            button = layout.operator("wm.path_open", text="Open job folder", icon="FILE_FOLDER")
            button.filepath = str(state.folder)
        for warning in state.warnings:
            _note(layout, context, warning, "INFO")


def _note(layout: Any, context: Any, text: str, icon: str, alert: bool = False) -> None:
    """Labels do not wrap by themselves."""
    width = context.region.width / context.preferences.system.ui_scale - _MARGINS
    column = layout.box().column(align=True)
    column.alert = alert
    for number, line in enumerate(textwrap.wrap(text, max(12, int(width / _LETTER_WIDTH)))):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)
