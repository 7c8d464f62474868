"""The bake's operator, and its part of the panel."""

# mypy: disable-error-code="valid-type"

from typing import Any

from bpy.props import BoolProperty

from ..runs.bake import BakeRun
from ..runs.run import Run
from ..stored import results
from .run_operators import Starting, areas


class RESLRB_OT_bake(Starting):
    bl_idname = "reslrb.bake"
    bl_label = "Bake caustic"
    bl_description = "Trace the scene as it stands, and put the light on the receiver"

    animation: BoolProperty(
        name="Animation",
        description="Bake every frame of the scene's range",
        options={"SKIP_SAVE"},
    )

    def new_run(self, context: Any) -> Run:
        return BakeRun(context, self.animation)

    def show_result(self, context: Any) -> None:
        """Solid shading would hide the bake that was just asked for."""
        for area in areas(context):
            if area.type == "VIEW_3D" and area.spaces.active.shading.type == "SOLID":
                area.spaces.active.shading.type = "MATERIAL"


def draw_bake(layout: Any, context: Any) -> None:
    row = layout.row(align=True)
    row.operator("reslrb.bake", icon="RENDER_STILL")
    row.operator("reslrb.bake", text="", icon="RENDER_ANIMATION").animation = True
    if results.find(context.scene.reslrb.receiver, results.BAKE):
        row.operator("reslrb.restore", text="", icon="X").what = {"BAKE"}
