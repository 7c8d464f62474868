"""The picture's part of the panel: choosing it, and seeing it as it will be painted."""

# mypy: disable-error-code="valid-type"

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.props import IntProperty, StringProperty

from ...reslrb_core.errors import ReslrbError
from ..to_job.painted import Painted, Painting
from ..to_job.picture import file_of, has_picture, picture_of
from ..to_job.settings import target_entries
from .animation import draw_picture_keys
from .notes import note, usable_width
from .preview import ICON_UNIT, Preview
from .run_operators import fail, redraw
from .state import state

_POLL_SECONDS = 0.2
_ENDINGS = "png jpg jpeg svg svgz pdf heic heif avif webp tif tiff exr hdr bmp gif tga psd"


class RESLRB_OT_open_picture(bpy.types.Operator):
    bl_idname = "reslrb.open_picture"
    bl_label = "Open picture"
    bl_description = "Choose a logo or a photograph: SVG, PDF, PNG, JPEG, HEIC and more"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    filepath: StringProperty(description="The picture", subtype="FILE_PATH", options={"SKIP_SAVE"})
    filter_glob: StringProperty(
        description="The kinds of file that are listed",
        default=";".join(f"*.{each}" for each in _ENDINGS.split()),
        options={"HIDDEN"},
    )
    index: IntProperty(description="Which picture", min=0, options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> set[Any]:
        try:
            image = bpy.data.images.load(self.filepath, check_existing=True)
        except RuntimeError:
            return fail(self, ReslrbError(f'Cannot read "{self.filepath}". Choose another file.'))
        target_entries(context.scene)[: self.index + 1][-1].target = image
        return {"FINISHED"}


@dataclass
class _Thumbnail:
    """Of the first picture. A child process draws it, so it comes a little after a change."""

    key: object = None
    painting: Painting | None = None
    painted: Painted | None = None
    error: str = ""
    icons: Preview = field(default_factory=Preview)

    def advance(self, entry: Any) -> None:
        try:
            if self.key != _key(entry):
                self.forget()
                self.key = _key(entry)
                self.painting = Painting(*picture_of(entry)) if has_picture(entry) else None
            elif self.painting and not self.painting.probe.is_running():
                painting, self.painting = self.painting, None
                self.painted = painting.result()
                self.icons.show(color=self.painted.color, grey=self.painted.grey)
        except ReslrbError as error:
            self.error = str(error)

    def forget(self) -> None:
        if self.painting:
            self.painting.stop()
        self.icons.clear()
        self.key, self.painting, self.painted, self.error = None, None, None, ""


thumbnail = _Thumbnail()


def poll_thumbnail() -> float | None:
    context: Any = bpy.context
    if thumbnail.key not in (None, _key(context.scene.reslrb)) and not state.run:
        state.preview.clear()  # It shows an earlier picture.
    thumbnail.advance(context.scene.reslrb)
    if thumbnail.painting:
        return _POLL_SECONDS
    redraw(context)
    return None


def draw_picture(form: Any, entry: Any, index: int) -> None:
    row = form.row(align=True)
    row.prop(entry, "target")
    row.operator("reslrb.open_picture", text="", icon="FILEBROWSER").index = index
    if not index:
        row.operator("reslrb.key_picture", text="", icon="KEY_HLT")
    form.prop(entry, "text")
    if entry.text:
        form.template_ID(entry, "font", open="font.open", text="Font")
    form.prop(entry, "invert")
    if not index:
        draw_picture_keys(form, entry)


def draw_thumbnail(layout: Any, context: Any) -> None:
    settings = context.scene.reslrb
    if thumbnail.key != _key(settings):
        if not bpy.app.timers.is_registered(poll_thumbnail):
            bpy.app.timers.register(poll_thumbnail, persistent=True)
    elif thumbnail.error:
        note(layout, context, thumbnail.error, "ERROR")
    elif thumbnail.painted and not state.preview.icon_ids():
        icon = thumbnail.icons.icon_ids()["color" if "COLOR" in settings.free else "grey"]
        layout.template_icon(icon, scale=usable_width(context) / 2 / ICON_UNIT)
        if thumbnail.painted.hint:
            note(layout, context, thumbnail.painted.hint, "INFO")


def _key(entry: Any) -> object:
    """What the picture depends on, as far as that is quick to tell."""
    facts = [entry.text, entry.invert, entry.target and entry.target.is_dirty]
    for each in filter(None, (entry.target, entry.font)):
        facts += [each.session_uid, each.filepath]
        with suppress(OSError):
            facts.append(file_of(each).stat().st_mtime_ns)
    return facts
