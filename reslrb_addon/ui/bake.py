"""The bake's operator, and its part of the panel."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import BoolProperty

from ..apply.bake import follow_edits
from ..runs.bake import BakeRun
from ..runs.bake_frames import unfinished_folder
from ..runs.run import Run
from ..stored.bake import STRENGTH, bakes_of, first_release_bakes
from ..stored.shape import reliefs_shown
from ..to_job.scene_state import why_outdated
from .notes import note
from .notices import shape_notices
from .run_operators import Starting, areas


class RESLRB_OT_bake(Starting):
    bl_idname = "reslrb.bake"
    bl_label = "Bake caustic"
    bl_description = "Trace the scene as it stands, and add the caustic to the receivers"

    animation: BoolProperty(
        name="Animation",
        description="Bake every frame of the scene's range",
        options={"SKIP_SAVE"},
    )

    def new_run(self, context: Any) -> Run:
        run = BakeRun(context, self.animation)
        if context.scene.reslrb.hide_relief:
            with reliefs_shown(context.scene, "show_viewport"):
                run.warnings += shape_notices(context)
        return run

    def show_result(self, context: Any) -> None:
        """Solid shading would hide the bake that was just asked for, and a studio's lights too."""
        views = (area.spaces.active for area in areas(context) if area.type == "VIEW_3D")
        for shading in (view.shading for view in views):
            if shading.type in ("SOLID", "MATERIAL"):
                shading.type = "MATERIAL"
                shading.use_scene_lights = shading.use_scene_world = True


def draw_bake(layout: Any, context: Any) -> None:
    scene, row = context.scene, layout.row(align=True)
    row.operator("reslrb.bake", icon="RENDER_STILL")
    row.operator("reslrb.bake", text="", icon="RENDER_ANIMATION").animation = True
    bakes = bakes_of(scene)
    if bakes or first_release_bakes(scene):
        row.operator("reslrb.restore", text="", icon="X").what = {"BAKE"}
    if unfinished_folder(scene).is_dir():
        layout.operator("reslrb.bake", text="Resume bake", icon="PLAY").animation = True
    if bakes and STRENGTH in scene:
        layout.prop(scene, f'["{STRENGTH}"]', text="Caustic strength")
    if reason := why_outdated(context.view_layer):
        note(layout, context, reason, "FILE_REFRESH")


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def keep_in_materials(_: object, depsgraph: Any) -> None:
    if any(_may_change_materials(each) for each in depsgraph.updates):
        follow_edits(depsgraph)


def _may_change_materials(update: Any) -> bool:
    if isinstance(update.id, bpy.types.Object):
        return bool(update.is_updated_geometry or update.is_updated_shading)
    return isinstance(update.id, bpy.types.Material | bpy.types.ShaderNodeTree)
