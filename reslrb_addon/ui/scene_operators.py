"""The operators that change the scene at once."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ...reslrb_core.errors import ReslrbError
from ..apply.color import remove_color
from ..create.frame import add_frame
from ..create.setup import add_setup
from ..stored import results
from ..to_job.settings import shaper_entries, target_entries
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
        if context.area and context.area.type == "VIEW_3D":
            # The setup is tiny beside Blender's usual view.
            slab, wall = context.scene.reslrb.shaper, context.scene.reslrb.receiver
            view = context.area.spaces.active.region_3d
            view.view_location = slab.location.lerp(wall.location, 0.7)
            view.view_distance = 3 * (wall.location - slab.location).length
        return {"FINISHED"}


class RESLRB_OT_add_frame(_Editing):
    bl_idname = "reslrb.add_frame"
    bl_label = "Add frame"
    bl_description = "Add an Empty that places, turns and sizes the picture on the receiver"

    index: IntProperty(description="Which target", min=0, options={"HIDDEN", "SKIP_SAVE"})

    def execute(self, context: Any) -> set[Any]:
        try:
            _select(
                context, [add_frame(context, target_entries(context.scene)[: self.index + 1][-1])]
            )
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
            ("COLOR", "Color", "The shaper's materials", 4),
        ),
        default={"SHAPE", "BAKE", "COLOR"},
        options={"ENUM_FLAG", "SKIP_SAVE"},
    )

    def execute(self, context: Any) -> set[Any]:
        settings = context.scene.reslrb
        for entry in shaper_entries(context.scene):
            if "SHAPE" in self.what:
                results.remove(entry.shaper, results.SHAPE)
            if "COLOR" in self.what:
                remove_color(entry.shaper)
        if "BAKE" in self.what:
            results.remove(settings.receiver, results.BAKE)
        state.reset()
        return {"FINISHED"}


class _Listing(_Editing):
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    collection: EnumProperty(
        items=(("more_shapers", "Shapers", ""), ("more_targets", "Targets", ""))
    )


class RESLRB_OT_add_entry(_Listing):
    bl_idname = "reslrb.add_entry"
    bl_label = "Add"
    bl_description = "Fit one more piece, or one more picture, in the same run"

    def execute(self, context: Any) -> set[Any]:
        getattr(context.scene.reslrb, self.collection).add()
        return {"FINISHED"}


class RESLRB_OT_remove_entry(_Listing):
    bl_idname = "reslrb.remove_entry"
    bl_label = "Remove"
    bl_description = "Leave this out of the fit"

    index: IntProperty(min=0)

    def execute(self, context: Any) -> set[Any]:
        getattr(context.scene.reslrb, self.collection).remove(self.index)
        return {"FINISHED"}


def _select(context: Any, objects: list[Any]) -> None:
    if context.mode == "OBJECT":
        context.view_layer.update()
        for each in context.view_layer.objects:
            each.select_set(each in objects)
        context.view_layer.objects.active = objects[-1]
