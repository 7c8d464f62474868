"""The keys of the picture, and what keeps a shape in step with the keys of its strength."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy

from ..stored.strength import follow_strength
from ..to_job.picture import has_picture
from ..to_job.picture_keys import key_picture
from ..to_job.settings import shaper_entries
from .state import state


class RESLRB_OT_key_picture(bpy.types.Operator):
    bl_idname = "reslrb.key_picture"
    bl_label = "Key the picture"
    bl_description = (
        "Show this picture on this frame of an animation. It morphs into the next key's"
    )
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Any) -> bool:
        return state.run is None and has_picture(context.scene.reslrb)

    def execute(self, context: Any) -> set[Any]:
        key_picture(context.scene)
        return {"FINISHED"}


def draw_picture_keys(form: Any, settings: Any) -> None:
    for index, key in sorted(enumerate(settings.picture_keys), key=lambda each: each[1].frame):
        row = form.row(align=True)
        row.use_property_split = False
        row.prop(key, "frame")
        row.label(text=key.text or (key.target.name if key.target else ""), translate=False)
        button = row.operator("reslrb.remove_entry", text="", icon="X", emboss=False)
        button.collection, button.index = "picture_keys", index


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def follow_strengths(changed: Any, *_: object) -> None:
    # A render hands over the scene that it has evaluated, and a save the file's name.
    for scene in [changed.original] if isinstance(changed, bpy.types.Scene) else bpy.data.scenes:
        for entry in shaper_entries(scene):
            follow_strength(scene, entry.shaper)
