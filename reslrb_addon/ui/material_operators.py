"""The operators that learn a material, and that load or forget what was learnt."""

# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.storage import files
from ..runs.learn import LearnRun, chosen_material
from ..runs.run import Run
from ..stored.learnt import apply_learnt, remove_learnt
from .run_operators import Starting, fail


class _OfMaterial:
    material: StringProperty(
        description="Its name. Without one, the active object's", options={"HIDDEN", "SKIP_SAVE"}
    )


class RESLRB_OT_learn_material(_OfMaterial, Starting):
    bl_idname = "reslrb.learn_material"
    bl_label = "Learn material"
    bl_description = "Measure the material with Cycles, and trace what a network learns of it"

    def new_run(self, context: Any) -> Run:
        return LearnRun(context, self.material)


class RESLRB_OT_measure_material(_OfMaterial, Starting):
    bl_idname = "reslrb.measure_material"
    bl_label = "Measure material"
    bl_description = 'Write a job for "reslrb learn"'
    bl_options = {"INTERNAL"}  # noqa: RUF012

    directory: StringProperty(
        description="The folder for the job", subtype="DIR_PATH", options={"SKIP_SAVE"}
    )

    def new_run(self, context: Any) -> Run:
        if not self.directory:
            raise ReslrbError("No folder is named. Give the measuring a directory.")
        return LearnRun(context, self.material, Path(bpy.path.abspath(self.directory)))


class RESLRB_OT_load_material(_OfMaterial, bpy.types.Operator):
    bl_idname = "reslrb.load_material"
    bl_label = "Load learnt material"
    bl_description = 'Take the material.npz that "reslrb learn" wrote'
    bl_options = {"UNDO"}  # noqa: RUF012

    filepath: StringProperty(
        description="The learnt material", subtype="FILE_PATH", options={"SKIP_SAVE"}
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> set[Any]:
        path = Path(bpy.path.abspath(self.filepath))
        try:
            apply_learnt(chosen_material(context, self.material), files.read(path), path)
        except ReslrbError as error:
            return fail(self, error)
        return {"FINISHED"}


class RESLRB_OT_forget_material(_OfMaterial, bpy.types.Operator):
    bl_idname = "reslrb.forget_material"
    bl_label = "Forget learnt material"
    bl_description = "Trace an approximation of the material again"
    bl_options = {"UNDO"}  # noqa: RUF012

    def execute(self, context: Any) -> set[Any]:
        try:
            remove_learnt(chosen_material(context, self.material))
        except ReslrbError as error:
            return fail(self, error)
        return {"FINISHED"}
