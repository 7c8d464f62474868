"""The operators that change the scene at once."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import EnumProperty

from ...reslrb_core.job import ReslrbError
from ..apply import results
from ..create.frame import add_frame
from ..create.setup import add_setup
from .run_operators import fail
from .state import state


class _Editing(bpy.types.Operator):
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Any) -> bool:
        return state.run is None


class RESLRB_OT_add_setup(_Editing):
    bl_idname = "reslrb.add_setup"
    bl_label = "Add caustic setup"
    bl_description = "Add a sun, a 100 mm acrylic slab, a wall 300 mm behind it, and a camera"

    def execute(self, context: Any) -> set[Any]:
        state.reset()
        *parts, _ = add_setup(context)
        _select(context, parts)
        if context.area and context.area.type == "VIEW_3D" and context.mode == "OBJECT":
            # The setup is tiny beside Blender's usual view.
            view = next(region for region in context.area.regions if region.type == "WINDOW")
            with context.temp_override(region=view):
                bpy.ops.view3d.view_selected()
        return {"FINISHED"}


class RESLRB_OT_add_frame(_Editing):
    bl_idname = "reslrb.add_frame"
    bl_label = "Add frame"
    bl_description = "Add an Empty that places, turns and sizes the picture on the receiver"

    def execute(self, context: Any) -> set[Any]:
        try:
            _select(context, [add_frame(context)])
        except ReslrbError as error:
            return fail(self, error)
        return {"FINISHED"}


class RESLRB_OT_restore(_Editing):
    bl_idname = "reslrb.restore"
    bl_label = "Restore original"
    bl_description = "Remove the result, which leaves your own mesh or materials"

    what: EnumProperty(
        items=(
            ("SHAPE", "Shape", "The shaper's mesh", 1),
            ("BAKE", "Bake", "The receiver's materials", 2),
        ),
        default={"SHAPE", "BAKE"},
        options={"ENUM_FLAG", "SKIP_SAVE"},
    )

    def execute(self, context: Any) -> set[Any]:
        settings = context.scene.reslrb
        if "SHAPE" in self.what:
            results.remove(settings.shaper, results.SHAPE)
        if "BAKE" in self.what:
            results.remove(settings.receiver, results.BAKE)
        state.reset()
        return {"FINISHED"}


def _select(context: Any, objects: list[Any]) -> None:
    if context.mode == "OBJECT":
        context.view_layer.update()
        for each in context.view_layer.objects:
            each.select_set(each in objects)
        context.view_layer.objects.active = objects[-1]
