"""The operators that deal with the workshop."""

# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.fabrication.exports import export_shapes
from ...reslrb_core.fabrication.formats import FORMATS
from ..runs.run import Outcome
from ..stored.shape import present_shape
from ..to_job.settings import required, shaper_entries
from .notices import shape_notices
from .run_operators import fail
from .state import state


class RESLRB_OT_export(bpy.types.Operator):
    bl_idname = "reslrb.export"
    bl_label = "Export piece"
    bl_description = "Write the designed piece for a workshop, in millimetres"

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})
    format: EnumProperty(
        name="Format",
        items=[(n.upper(), f.label, f.description, i) for i, (n, f) in enumerate(FORMATS.items())],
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
            self.filepath = str(path.with_suffix(FORMATS[self.format.lower()].suffix))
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
        state.warnings = shape_notices(context)
        for notice in state.warnings:
            self.report({"WARNING"}, notice)
        self.report({"INFO"}, state.outcome.text)
        return {"FINISHED"}
