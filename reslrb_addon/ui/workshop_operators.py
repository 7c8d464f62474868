"""The operators that deal with the workshop."""

# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Any, cast

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.fabrication.cost import Scene
from ...reslrb_core.fabrication.exports import Piece, export_pieces
from ...reslrb_core.fabrication.formats import FORMATS, chosen_format, format_by_name
from ...reslrb_core.fabrication.options import MOST_SHRINKAGE, ExportOptions
from ...reslrb_core.job.description import DesignJob
from ..runs.installation import check_installation
from ..runs.resident import chosen_device
from ..runs.run import Outcome
from ..stored.shape import StoredShape, present_shape, reliefs_shown
from ..to_job.jobs import design_job
from ..to_job.settings import required, shaper_entries
from .notices import shape_notices
from .run_operators import fail
from .state import state


class RESLRB_OT_export(bpy.types.Operator):
    bl_idname = "reslrb.export"
    bl_label = "Export piece"
    bl_description = "Write the designed piece for a workshop, in millimetres and lying square"

    filepath: StringProperty(
        name="File",
        description="The file to write. Its ending names the format",
        subtype="FILE_PATH",
        options={"SKIP_SAVE"},
    )
    format: EnumProperty(
        name="Format",
        description="The kind of file that the workshop asks for",
        items=[(n.upper(), f.label, f.description, i) for i, (n, f) in enumerate(FORMATS.items())],
    )
    negative: BoolProperty(name="Mould", description="Write a mould to cast the piece in")
    walls: FloatProperty(
        name="Walls (mm)",
        description="The thickness of the mould's walls. Zero leaves a rectangular mould without",
        min=0,
    )
    shrinkage: FloatProperty(
        name="Shrinkage",
        description="How much the resin shrinks along each side. The file is made larger for it",
        subtype="PERCENTAGE",
        min=0,
        max=MOST_SHRINKAGE,
    )
    max_mb: FloatProperty(
        name="Largest file (MB)",
        description="A service's limit on the size of the file. Zero is none, or 20 for STEP",
        min=0,
    )
    max_triangles: IntProperty(
        name="Most triangles", description="A service's limit on a mesh. Zero is none", min=0
    )
    overwrite: BoolProperty(
        name="Overwrite", description="Replace the file if it exists", options={"SKIP_SAVE"}
    )

    _shown_format = ""

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if bpy.app.background or self.filepath:
            return self.execute(context)
        self.filepath = "piece"
        self.check(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Any) -> bool:
        """In the file browser, the ending and the format each follow a change of the other."""
        before, path = (self.filepath, self.format), Path(self.filepath)
        named = format_by_name(path)
        if named and self.format == self._shown_format and not self._suits(path):
            self.format = named.upper()
        if path.name and not self._suits(path):
            stem = path.stem if named else path.name
            self.filepath = str(path.with_name(stem + FORMATS[self.format.lower()].suffixes[0]))
        self._shown_format = self.format
        return bool((self.filepath, self.format) != before)

    def _suits(self, path: Path) -> bool:
        return path.suffix.lower() in FORMATS[self.format.lower()].suffixes

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        for name in ("format", "negative", "walls", "shrinkage", "max_mb", "max_triangles"):
            if self._applies(name):
                layout.prop(self, name)
        layout.prop(self, "overwrite")

    def _applies(self, name: str) -> bool:
        has_triangles = FORMATS[self.format.lower()].holds == "triangles"
        return bool({"walls": self.negative, "max_triangles": has_triangles}.get(name, True))

    def _options(self, path: Path) -> ExportOptions:
        """A field that the file browser hides has no effect. A script is told of it."""
        is_given = self.properties.is_property_set("format", ghost=False) or self._shown_format
        kind = self.format.lower() if is_given or not path.suffix else None
        walls, triangles = (
            getattr(self, name) if self._applies(name) or not self._shown_format else 0
            for name in ("walls", "max_triangles")
        )
        return ExportOptions(
            *(chosen_format(kind, path), self.negative, walls or None, round(self.shrinkage, 5)),
            *(round(self.max_mb, 5) or None, triangles or None, self.overwrite),
        )

    def execute(self, context: Any) -> set[Any]:
        try:
            if not self.filepath:
                raise ReslrbError("No file is named. Give the export a filepath.")
            path = Path(bpy.path.abspath(self.filepath))
            options = self._options(path)
            shapers = [required(entry, "shaper") for entry in shaper_entries(context.scene)]
            pieces, to_objects = [], {}
            for shaper in shapers:
                shape, to_object = present_shape(shaper, "export")
                # A shape of the first release was designed for no polish.
                polish = cast(StoredShape, StoredShape.of(shaper)).parts.get("polish", 0)
                pieces.append(Piece(shaper.name_full, shape, polish, to_object[:3, :3]))
                to_objects[shaper.name_full] = to_object
            written = export_pieces(pieces, path, options, lambda: _scene(context, to_objects))
        except ReslrbError as error:
            return fail(self, error)
        text = " ".join(f'Wrote "{each.path.name}". {" ".join(each.notes)}' for each in written)
        state.outcome, state.error = Outcome(text.strip(), path.parent), ""
        with reliefs_shown(context.scene, "show_viewport"):
            state.warnings = shape_notices(context)
        for notice in state.warnings:
            self.report({"WARNING"}, notice)
        self.report({"INFO"}, state.outcome.text)
        return {"FINISHED"}


def _scene(context: Any, to_objects: dict[str, np.ndarray]) -> Scene:
    """As it stands now."""
    check_installation()
    export = design_job(context, refine=False)
    assert isinstance(export.job, DesignJob)
    poses = {name: export.poses[name] @ to_object for name, to_object in to_objects.items()}
    return Scene(export.job, export.export_context.inputs, chosen_device(), poses)
