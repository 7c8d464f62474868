"""The bake's operator, and its part of the panel."""

# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ...reslrb_core.errors import ReslrbError
from ..apply.bake import follow_edits
from ..runs.bake import BakeRun
from ..runs.bake_frames import unfinished_folder
from ..runs.run import Run
from ..runs.texture import ENDINGS, TextureRun
from ..stored.bake import SOFTNESS, STRENGTH, TINT, bakes_of, first_release_bakes
from ..stored.shape import reliefs_shown
from ..to_job.scene_state import why_outdated
from .notes import note
from .notices import shape_notices
from .run_operators import Starting, areas

_CONTROLS = {STRENGTH: "Caustic strength", TINT: "Tint", SOFTNESS: "Softness"}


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


class RESLRB_OT_bake_texture(Starting):
    bl_idname = "reslrb.bake_texture"
    bl_label = "Bake to texture"
    bl_description = "Put the baked caustic into an image on the receiver's UVs, which glTF carries"

    filepath: StringProperty(
        name="File",
        description="The image to write. Without one, it goes into a new folder beside this file",
        subtype="FILE_PATH",
        options={"SKIP_SAVE"},
    )
    format: EnumProperty(
        name="Format",
        description="The kind of image, unless the file's ending names it",
        items=(
            ("PNG", "PNG", "Eight bits, which every viewer reads", 0),
            ("EXR", "OpenEXR", "Linear light with all of its range, beside the PNG", 1),
        ),
        options={"SKIP_SAVE"},
    )
    resolution: IntProperty(
        name="Resolution",
        description="The pixels along each side. Zero chooses them by the size of the caustic",
        min=0,
        max=8192,
        options={"SKIP_SAVE"},
    )
    overwrite: BoolProperty(
        name="Overwrite", description="Replace files that exist", options={"SKIP_SAVE"}
    )

    def new_run(self, context: Any) -> Run:
        path = Path(bpy.path.abspath(self.filepath)).absolute() if self.filepath else None
        if path:
            is_given = self.properties.is_property_set("format")
            allowed = [ENDINGS[self.format]] if is_given else list(ENDINGS.values())
            path = path if path.suffix else path.with_suffix(ENDINGS[self.format])
            if path.suffix.lower() not in allowed:
                raise ReslrbError(f'"{path.name}" must end in {" or ".join(allowed)}. Rename it.')
        return TextureRun(context, path, self.format, self.resolution, self.overwrite)


def draw_bake(layout: Any, context: Any) -> None:
    scene, row = context.scene, layout.row(align=True)
    row.operator("reslrb.bake", icon="RENDER_STILL")
    row.operator("reslrb.bake", text="", icon="RENDER_ANIMATION").animation = True
    bakes = bakes_of(scene)
    if bakes or first_release_bakes(scene):
        row.operator("reslrb.restore", text="", icon="X").what = {"BAKE"}
    if unfinished_folder(scene).is_dir():
        layout.operator("reslrb.bake", text="Resume bake", icon="PLAY").animation = True
    for bake in bakes[:1]:
        controls = layout.column()
        # A texture keeps the values that it was made with.
        controls.active = any(each[bake.receiver_mark] > 0 for each in bake.receivers())
        for name, label in _CONTROLS.items():
            if name in scene:
                controls.row().prop(scene, f'["{name}"]', text=label)
        layout.operator_menu_enum("reslrb.bake_texture", "format", icon="TEXTURE")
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
