"""The operators that deal with the workshop."""

# mypy: disable-error-code="valid-type"

from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.fabrication.exports import export_shapes
from ...reslrb_core.fabrication.formats import FORMATS
from ...reslrb_core.job.limits import NO_LIMITS, PRESETS, Preset, preset_named
from ...reslrb_core.job.materials import Metal
from ..runs.run import Outcome
from ..stored.shape import present_shape
from ..to_job.context import ExportContext
from ..to_job.material import export_material
from ..to_job.settings import changeable, limits_of, polish_of, required, shaper_entries
from .run_operators import fail
from .state import state

_RENDERING = Preset(None, NO_LIMITS, polish=0)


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
        self.report({"INFO"}, state.outcome.text)
        return {"FINISHED"}


def made_for(scene: Any) -> str:
    """Read from the polish and the limits, so that it stays true when they are edited."""
    with suppress(ReslrbError):  # The limits contradict each other, which a run will report.
        settings = limits_of(scene), polish_of(scene)
        for name, preset in ({"rendering": _RENDERING} | PRESETS).items():
            if (preset.limits, preset.polish) == settings:
                return _label(name)
    return f"A polish of {polish_of(scene):g} mm"


def _label(preset_name: str) -> str:
    return preset_name.capitalize().replace("-", " ")


class RESLRB_OT_use_preset(bpy.types.Operator):
    bl_idname = "reslrb.use_preset"
    bl_label = "Made for"
    bl_description = (
        "Set the polish, the limits and the index of the shaper's material, for a way of making it"
    )
    bl_options = {"UNDO"}  # noqa: RUF012

    preset: EnumProperty(
        items=[
            ("RENDERING", "Rendering", "It will never be made: no polish and no limits", 100),
            *((n.upper().replace("-", "_"), _label(n), "", i) for i, n in enumerate(PRESETS)),
        ],
        default="MILLED_ACRYLIC",
    )

    def execute(self, context: Any) -> set[Any]:
        settings, name = context.scene.reslrb, self.preset.lower().replace("_", "-")
        preset = PRESETS.get(name, _RENDERING)
        if name in PRESETS and settings.shaper:
            try:
                _set_index(changeable(settings, "shaper").active_material, name)
            except ReslrbError as error:
                return fail(self, error)
        elif preset.ior:
            self.report({"INFO"}, f"There is no shaper yet. Give it an IOR of {preset.ior}.")
        settings.polish = preset.polish
        for key, value in vars(preset.limits).items():
            setattr(settings, key, value or 0)
        return {"FINISHED"}


def _set_index(material: Any, preset_name: str) -> None:
    """Refuses a preset for glass on a mirror, and the reverse."""
    is_mirror = isinstance(export_material(material, ExportContext()).material, Metal)
    ior = preset_named(preset_name, is_mirror).ior
    nodes = material.node_tree.nodes if material and material.node_tree and ior else ()
    for node in (each for each in nodes if "IOR" in each.inputs):
        node.inputs["IOR"].default_value = ior
