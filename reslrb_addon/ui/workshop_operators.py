"""The operators that deal with the workshop."""

# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.fabrication.exports import export_shapes
from ...reslrb_core.fabrication.formats import suffix_of
from ...reslrb_core.job.limits import PRESETS, preset_named
from ...reslrb_core.job.materials import Metal
from ..runs.run import Outcome
from ..stored.shape import present_shape
from ..to_job.context import ExportContext
from ..to_job.material import export_material
from ..to_job.settings import changeable, required, shaper_entries
from .run_operators import fail
from .state import state


class RESLRB_OT_export(bpy.types.Operator):
    bl_idname = "reslrb.export"
    bl_label = "Export piece"
    bl_description = "Write the designed piece for a workshop, in millimetres"

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})
    format: EnumProperty(
        name="Format",
        items=(
            ("STL", "STL", "Triangles, for printing", 0),
            ("3MF", "3MF", "Triangles with their units, compressed", 1),
            ("OBJ", "OBJ", "Triangles, as text", 2),
            ("STEP", "STEP", "A smooth solid, for machining", 3),
            ("HEIGHTMAP", "Height map", "A 16-bit PNG", 4),
        ),
    )
    negative: BoolProperty(name="Negative", description="A mould to cast the piece in")
    overwrite: BoolProperty(
        name="Overwrite", description="Replace the file if it exists", options={"SKIP_SAVE"}
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if bpy.app.background or self.filepath:
            return self.execute(context)
        self.filepath = "piece"
        self.check(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Any) -> bool:
        """Keeps the ending in the file browser in step with the format."""
        before, path = self.filepath, Path(self.filepath)
        if path.name:
            self.filepath = str(path.with_suffix(suffix_of(self.format.lower())))
        return bool(self.filepath != before)

    def execute(self, context: Any) -> set[Any]:
        try:
            if not self.filepath:
                raise ReslrbError("No file is named. Give the export a filepath.")
            shapers = [required(entry, "shaper") for entry in shaper_entries(context.scene)]
            shapes = {each.name: present_shape(each, "export")[0] for each in shapers}
            path = Path(bpy.path.abspath(self.filepath))
            written = export_shapes(
                shapes, self.format.lower(), path, self.negative, self.overwrite
            )
        except ReslrbError as error:
            return fail(self, error)
        text = " ".join(f'Wrote "{each.path.name}". {" ".join(each.notes)}' for each in written)
        state.outcome, state.error = Outcome(text.strip(), path.parent), ""
        self.report({"INFO"}, state.outcome.text)
        return {"FINISHED"}


class RESLRB_OT_use_preset(bpy.types.Operator):
    bl_idname = "reslrb.use_preset"
    bl_label = "Preset"
    bl_description = (
        "Set the limits, and the index of the shaper's material, for a way of making it"
    )
    bl_options = {"UNDO"}  # noqa: RUF012

    preset: EnumProperty(
        items=[(n.upper().replace("-", "_"), n.capitalize().replace("-", " "), "") for n in PRESETS]
    )

    def execute(self, context: Any) -> set[Any]:
        settings = context.scene.reslrb
        try:
            material = changeable(settings, "shaper").active_material
            is_mirror = isinstance(export_material(material, ExportContext()).material, Metal)
            preset = preset_named(self.preset.lower().replace("_", "-"), is_mirror)
        except ReslrbError as error:
            return fail(self, error)
        for name, value in vars(preset.limits).items():
            setattr(settings, name, value or 0)
        nodes = material.node_tree.nodes if material and material.node_tree and preset.ior else ()
        for node in (each for each in nodes if "IOR" in each.inputs):
            node.inputs["IOR"].default_value = preset.ior
        return {"FINISHED"}
