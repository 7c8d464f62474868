"""The operators that change the scene at once."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty

from ...reslrb_core.errors import ReslrbError
from ..apply.bake import remove_bakes, remove_controls
from ..apply.color import remove_color
from ..create.reveal import add_reveal, remove_reveal
from ..create.selection import select
from ..create.setup import add_setup
from ..create.shots import SHOTS, add_shot
from ..stored import results
from ..to_job.settings import shaper_entries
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
    bl_description = "Add a light, a piece, a surface for the picture and a camera"

    setup: EnumProperty(
        name="Setup",
        description="The scene to start from",
        items=[
            *((key, each.label, each.tip, n) for n, (key, each) in enumerate(SHOTS.items(), 1)),
            ("PLAIN", "Plain slab", "A sun, a 100 mm acrylic slab and a wall, in this scene", 0),
        ],
        default="PLAIN",
        options={"SKIP_SAVE"},
    )

    def execute(self, context: Any) -> set[Any]:
        state.reset()
        view = context.area and context.area.type == "VIEW_3D" and context.space_data.region_3d
        if self.setup in SHOTS:
            earlier = context.scene
            if (scene := add_shot(context, SHOTS[self.setup])) != earlier:
                self.report({"INFO"}, f'The setup has a scene of its own, "{scene.name}"')
            if view:
                view.view_perspective = "CAMERA"
            return {"FINISHED"}
        *parts, _ = add_setup(context)
        select(context, parts)
        if view:
            # The setup is tiny beside Blender's usual view.
            slab, wall = context.scene.reslrb.shaper, context.scene.reslrb.receiver
            view.view_location = slab.location.lerp(wall.location, 0.7)
            view.view_distance = 3 * (wall.location - slab.location).length
        return {"FINISHED"}


class RESLRB_OT_add_reveal(_Editing):
    bl_idname = "reslrb.add_reveal"
    bl_label = "Add reveal"
    bl_description = "Key a shot in which the light resolves into the picture. Then bake it"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    motion: EnumProperty(
        name="Motion",
        description="What brings the picture about",
        items=(
            (
                "AUTO",
                "Automatic",
                "Gather the light of moving water, raise still water, and turn the rest",
                0,
            ),
            ("TURN", "Turn the piece", "It starts turned away from the light", 1),
            ("MOVE", "Move the piece", "It starts nearer to the light, and comes into focus", 2),
            ("LIGHT", "Move the light", "It starts to one side, and swings round the piece", 3),
            ("RELIEF", "Raise the relief", "The surface starts as you modelled it", 4),
            ("GATHER", "Gather and dissolve", "Key the picture's strength up, and down again", 5),
        ),
    )
    frames: IntProperty(
        name="Frames",
        description="Its length, from the scene's first frame",
        default=48,
        min=2,
        max=10**5,
    )
    amount: FloatProperty(
        name="Amount",
        description="How far from the picture it starts. Below zero, it comes from the other side",
        default=1,
        min=-10,
        max=10,
    )

    def execute(self, context: Any) -> set[Any]:
        try:
            add_reveal(context, self.motion, self.frames, self.amount)
        except ReslrbError as error:
            return fail(self, error)
        return {"FINISHED"}


class RESLRB_OT_restore(_Editing):
    bl_idname = "reslrb.restore"
    bl_label = "Restore original"
    bl_description = "Remove the result, which leaves your own mesh or materials"

    what: EnumProperty(
        description="The results to remove",
        items=(
            ("SHAPE", "Shape", "The piece's mesh", 1),
            ("BAKE", "Bake", "The receiver's materials", 2),
            ("COLOR", "Color", "The piece's materials", 4),
            ("REVEAL", "Reveal", "The keys that Add reveal made", 8),
        ),
        default={"SHAPE", "BAKE", "COLOR"},
        options={"ENUM_FLAG", "SKIP_SAVE"},
    )

    def execute(self, context: Any) -> set[Any]:
        if "REVEAL" in self.what:
            remove_reveal(context)
        for entry in shaper_entries(context.scene):
            if "SHAPE" in self.what:
                results.remove(entry.shaper, results.SHAPE)
            if "COLOR" in self.what:
                remove_color(entry.shaper)
        if "BAKE" in self.what:
            remove_bakes(context.scene)
            remove_controls(context.scene)
        state.reset()
        return {"FINISHED"}


class _Listing(_Editing):
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    collection: EnumProperty(
        description="The list to change",
        items=(
            ("more_shapers", "Pieces", "The further pieces"),
            ("more_targets", "Pictures", "The further pictures"),
            ("picture_keys", "Keys", "The keys of the picture"),
        ),
    )


class RESLRB_OT_add_entry(_Listing):
    bl_idname = "reslrb.add_entry"
    bl_label = "Add"
    bl_description = "Shape one more piece, or paint one more picture, at the same time"

    def execute(self, context: Any) -> set[Any]:
        getattr(context.scene.reslrb, self.collection).add()
        return {"FINISHED"}


class RESLRB_OT_remove_entry(_Listing):
    bl_idname = "reslrb.remove_entry"
    bl_label = "Remove"
    bl_description = "Leave this out of the design"

    index: IntProperty(description="Its place in the list", min=0)

    def execute(self, context: Any) -> set[Any]:
        getattr(context.scene.reslrb, self.collection).remove(self.index)
        return {"FINISHED"}
