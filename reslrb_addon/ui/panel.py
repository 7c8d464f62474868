"""The sidebar panel."""

from dataclasses import replace
from typing import Any

import bpy

from ...reslrb_core.job.limits import NAMES
from ..create.reveal import has_reveal, is_water
from ..stored import results
from ..stored.learnt import is_learnt
from ..stored.shape import StoredShape
from ..to_job.learnt import has_changed
from .bake import draw_bake
from .live import draw_message, draw_switch
from .made_for import made_for
from .notes import note, usable_width
from .notices import shape_notices
from .picture import draw_picture, draw_thumbnail
from .preview import ICON_UNIT
from .state import state

_CAPTIONS = {"target": "Picture", "caustic": "Light"}


class _InSidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Caustic"


class RESLRB_PT_optimize(_InSidebar):
    bl_label = "Optimize caustic"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        draw_switch(layout, context)
        _settings(_form(layout), context)
        if not state.run:
            _actions(layout, context)
            draw_bake(layout, context)
            draw_message(layout, context)
        if not state.is_of_material:
            _status(layout, context)


class RESLRB_PT_more(_InSidebar):
    bl_label = "More settings"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: Any) -> None:
        settings, form = context.scene.reslrb, _form(self.layout)
        _what_moves(form, settings, settings.free)
        _how_it_is_seen(form, settings, settings.free)
        if "SHAPE" in settings.free:
            form.prop(settings, "instances")
        form.prop(settings, "resolution")
        form.prop(settings, "abbe")
        form.prop(settings, "caster_collection")
        liberties = form.column()
        liberties.use_property_split = False
        liberties.prop(settings, "light_size")
        liberties.prop(settings, "hide_relief")
        for index, entry in enumerate(settings.more_shapers):
            box = _removable(form, "more_shapers", f"Piece {index + 2}", index)
            box.prop(entry, "shaper")
            _what_moves(box, entry, settings.free)
        for index, entry in enumerate(settings.more_targets):
            box = _removable(form, "more_targets", f"Picture {index + 2}", index)
            _target(box, entry, index + 1)
            _how_it_is_seen(box, entry, settings.free)
        form.separator()
        row = form.row()
        row.operator("reslrb.add_entry", text="Piece", icon="ADD").collection = "more_shapers"
        row.operator("reslrb.add_entry", text="Picture", icon="ADD").collection = "more_targets"


class RESLRB_PT_material(_InSidebar):
    bl_label = "Material"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        material = getattr(context.object, "active_material", None)
        if material is None:
            note(layout, context, "Select an object, to learn its material.", "INFO")
        elif not state.run:
            layout.label(text=material.name, icon="MATERIAL", translate=False)
            row = layout.row(align=True)
            row.operator("reslrb.learn_material", icon="NODE_MATERIAL")
            row.operator("reslrb.load_material", text="", icon="FILEBROWSER")
            if is_learnt(material):
                row.operator("reslrb.forget_material", text="", icon="X")
                text = (
                    "Changed since it was learnt" if has_changed(material) else "Traced as learnt"
                )
                layout.label(text=text)
        if state.is_of_material:
            _status(layout, context)


class RESLRB_PT_workshop(_InSidebar):
    bl_label = "Workshop"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.enabled = state.run is None
        layout.prop(context.scene.reslrb, "polish")
        limits = layout.column(align=True)
        for name in NAMES:
            limits.prop(context.scene.reslrb, name)
        row = layout.row()
        row.enabled = StoredShape.of(context.scene.reslrb.shaper) is not None
        row.operator("reslrb.export", icon="EXPORT")


def _form(layout: Any) -> Any:
    form = layout.column()
    form.enabled, form.use_property_split, form.use_property_decorate = not state.run, True, False
    return form


def _labelled(form: Any, label: str) -> Any:
    """A row that lines up with the settings."""
    row = form.split(factor=0.4)
    row.use_property_split, row.alignment = False, "RIGHT"
    row.label(text=label)
    return row.row(align=True)


def _settings(form: Any, context: Any) -> None:
    settings = context.scene.reslrb
    chosen = made_for(context.scene)
    _labelled(form, "Made for").operator_menu_enum("reslrb.use_preset", "preset", text=chosen)
    form.operator_menu_enum("reslrb.add_setup", "setup", icon="ADD")
    form.separator()
    form.prop(settings, "shaper")
    _target(form, settings, 0)
    draw_thumbnail(form, context)
    if "SHAPE" in settings.free:
        form.prop(settings, "picture_strength")
    form.prop(settings, "quality")
    _labelled(form, "Change").prop(settings, "free")


def _target(form: Any, entry: Any, index: int) -> None:
    form.prop(entry, "receiver")
    form.prop(entry, "receiver_collection")
    row = form.row(align=True)
    row.active = not entry.camera
    row.prop(entry, "frame")
    if entry.frame not in entry.id_data.objects[:]:
        row.operator("reslrb.add_frame", text="", icon="ADD").index = index
    draw_picture(form, entry, index)


def _what_moves(form: Any, entry: Any, free: set[str]) -> None:
    if "SHAPE" in free:
        form.prop(entry, "side")
        if entry.shaper:
            form.prop_search(entry, "vertex_group", entry.shaper, "vertex_groups")


def _how_it_is_seen(form: Any, entry: Any, free: set[str]) -> None:
    form.prop(entry, "camera")
    form.prop(entry, "light")
    if "COLOR" in free:
        form.prop(entry, "match_exposure")


def _removable(form: Any, collection: str, title: str, index: int) -> Any:
    box = form.box().column()
    header = box.row()
    header.label(text=title)
    button = header.operator("reslrb.remove_entry", text="", icon="X", emboss=False)
    button.collection, button.index = collection, index
    return box


def _actions(layout: Any, context: Any) -> None:
    settings = context.scene.reslrb
    layout.operator("reslrb.check", icon="VIEWZOOM")
    row = _large(layout).row(align=True)
    row.operator("reslrb.optimize", icon="LIGHT_SUN")
    row.operator("reslrb.optimize", text="", icon="RENDER_ANIMATION").animation = True
    if state.can_resume:
        layout.operator("reslrb.resume", icon="PLAY")
    if state.offer:
        layout.operator("reslrb.keep_best", icon="CHECKMARK")
    if results.find(settings.shaper, results.SHAPE):
        row = layout.row(align=True)
        row.operator("reslrb.refine", icon="MOD_SMOOTH")
        row.operator("reslrb.restore", text="", icon="X").what = {"SHAPE"}
    if results.find(settings.shaper, results.SHAPE) or is_water(settings.shaper):
        row = layout.row(align=True)
        row.operator("reslrb.add_reveal", icon="ANIM")
        if has_reveal(context.scene):
            row.operator("reslrb.restore", text="", icon="X").what = {"REVEAL"}
    for notice in shape_notices(context):
        note(layout, context, notice, "INFO")
    if results.find(settings.shaper, results.COLOR):
        layout.operator("reslrb.restore", text="Restore color", icon="X").what = {"COLOR"}


def _status(layout: Any, context: Any) -> None:
    if state.run:
        progress = state.run.progress()
        _large(layout).progress(
            factor=progress.fraction, text=str(replace(progress, score_db=None))
        )
        if memory := progress.expected_memory_mb:
            layout.label(text=f"Needs about {memory:,.0f} MB")
        layout.operator("reslrb.cancel", icon="CANCEL")
    _preview(layout, context)
    _messages(layout, context)


def _preview(layout: Any, context: Any) -> None:
    row = layout.row(align=True)
    for name, icon_id in state.preview.icon_ids().items():
        column = row.column(align=True)
        column.label(text=_CAPTIONS.get(name, name.capitalize()))
        column.template_icon(icon_id, scale=(usable_width(context) + 30) / 2 / ICON_UNIT)


def _messages(layout: Any, context: Any) -> None:
    if state.error:
        note(layout, context, state.error, "ERROR")
    if state.outcome:
        note(layout, context, state.outcome.text, "CHECKMARK" if state.outcome.is_good else "ERROR")
        if state.outcome.folder:
            button = layout.operator("wm.path_open", text="Open folder", icon="FILE_FOLDER")
            button.filepath = str(state.outcome.folder)
        if state.outcome.sheet:
            button = layout.operator("wm.path_open", text="Workshop sheet", icon="FILE_TEXT")
            button.filepath = str(state.outcome.sheet)
    for warning in state.warnings:
        note(layout, context, warning, "INFO")


def _large(layout: Any) -> Any:
    column = layout.column()
    column.scale_y = 1.4
    return column
