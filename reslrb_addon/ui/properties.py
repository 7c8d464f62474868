"""`scene.reslrb`. Stored .blend files hold these names and numbers, so they never change."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ...reslrb_core.job.description import MOST_INSTANCES, MOST_RESOLUTION
from ..create.frame import show_target
from ..stored.shape import show_reliefs
from ..to_job.settings import SURFACES
from .live import LiveSettings


def _object(kinds: tuple[str, ...], name: str, description: str, **more: Any) -> Any:
    def is_of_kind(_: object, candidate: Any) -> bool:
        return candidate.type in kinds

    return PointerProperty(
        name=name,
        description=description,
        type=bpy.types.Object,
        poll=is_of_kind,
        **more,
    )


def _limit(name: str, description: str, most: float = 1e5) -> Any:
    return FloatProperty(name=name, description=f"{description}. Zero is no limit", min=0, max=most)


def _store_polish(entry: Any, _: object = None) -> None:
    """A polish that is not stored stands for the default of earlier releases."""
    settings = entry.id_data.reslrb
    if not settings.is_property_set("polish"):
        settings.polish = 0


def _hide_relief(settings: Any, _: object) -> None:
    show_reliefs(settings.id_data, not settings.hide_relief)


def _choose_image(entry: Any, _: object) -> None:
    _store_polish(entry)
    if entry.target and entry.text:
        entry.text = ""
    show_target(entry)


def _choose_text(entry: Any, _: object) -> None:
    _store_polish(entry)
    if entry.text and entry.target:
        entry.target = None
    show_target(entry)


class _Shaper:
    shaper: _object(
        SURFACES,
        "Piece",
        "The glass, metal or water whose light is to paint the picture",
        update=_store_polish,
    )
    side: EnumProperty(
        name="Side",
        description="Which side of the piece is shaped",
        items=(
            ("AUTO", "Automatic", "The side that steers the light best", 0),
            ("ENTRY", "Facing the light", "The side where light enters the glass", 1),
            ("BOTH", "Both sides", "The side where light enters, and that where it leaves", 2),
        ),
    )
    vertex_group: StringProperty(
        name="Vertex group", description="The part that may be shaped. Without one, any part may"
    )


class _Target:
    receiver: _object(
        SURFACES,
        "Receiver",
        "The wall, floor or table that the picture falls on",
        update=_store_polish,
    )
    receiver_collection: PointerProperty(
        name="Collection",
        description="Several objects that the picture falls on, such as a floor and its walls. "
        "A bake then keeps to them",
        type=bpy.types.Collection,
    )
    target: PointerProperty(
        name="Picture",
        description="The picture to paint with light",
        type=bpy.types.Image,
        update=_choose_image,
    )
    text: StringProperty(
        name="Or text", description="Words to paint, in place of a picture", update=_choose_text
    )
    font: PointerProperty(
        name="Font",
        description="The text's font. Without one, it is a bold sans serif",
        type=bpy.types.VectorFont,
        update=show_target,
    )
    invert: BoolProperty(
        name="Invert",
        description="Paint what is dark, as for a logo on white or on transparency",
        update=show_target,
    )
    frame: _object(
        ("EMPTY",),
        "Picture frame",
        "An Empty that places and sizes the picture. Without one, the best place is found",
        update=show_target,
    )
    camera: _object(
        ("CAMERA",),
        "Camera",
        "Make the picture fill the view of this camera, wherever the light falls",
    )
    light: _object(
        ("LIGHT",),
        "Light",
        "The one light that paints this picture. Without one, the brightest does",
    )
    match_exposure: BoolProperty(
        name="Match exposure",
        description="Keep the picture's own brightness, and not make it as bright as can be",
    )


class ReslrbShaper(_Shaper, bpy.types.PropertyGroup):
    pass


class ReslrbTarget(_Target, bpy.types.PropertyGroup):
    pass


class ReslrbPictureKey(bpy.types.PropertyGroup):
    frame: IntProperty(
        name="Frame", description="That on which this picture shows by itself", options=set()
    )
    target: PointerProperty(name="Picture", description="The picture", type=bpy.types.Image)
    text: StringProperty(name="Text", description="Words to paint, in place of a picture")
    font: PointerProperty(name="Font", description="The text's font", type=bpy.types.VectorFont)
    invert: BoolProperty(name="Invert", description="Paint what is dark", options=set())


class ReslrbSettings(_Shaper, _Target, LiveSettings, bpy.types.PropertyGroup):
    """It is itself the first shaper and the first target."""

    free: EnumProperty(
        name="Change",
        description="What may change about the piece. Shift-click to choose both",
        items=(
            ("SHAPE", "Shape", "Shape its surface, which steers the light", 1),
            ("COLOR", "Color", "Give it a texture, which tints the light", 2),
        ),
        default={"SHAPE"},
        options={"ENUM_FLAG"},
    )
    polish: FloatProperty(
        name="Polish (mm)",
        description="Over what distance polishing will smooth the real piece. "
        "Zero is for a piece that is only rendered",
        min=0,
        soft_max=2,
        step=5,
    )
    picture_strength: FloatProperty(
        name="Picture strength",
        description="From 0, the piece as you modelled it, to 1, the most picture that the limits "
        "allow. In between, the picture lies lightly over the natural caustic. Key it, and the "
        "light gathers into the picture",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
    )
    hide_relief: BoolProperty(
        name="Hide the relief",
        description="The camera sees the piece as you modelled it, while its caustic is that of "
        "the shaped one. For a piece that is only rendered",
        options=set(),
        update=_hide_relief,
    )
    light_size: FloatProperty(
        name="Light size for the caustic",
        description="Trace each light at this share of its size, with the same power. It goes on "
        "lighting the set at its full size. For a piece that is only rendered",
        default=1,
        min=0,
        max=1,
        precision=3,
        subtype="FACTOR",
    )
    caster_collection: PointerProperty(
        name="Casters",
        description="The objects that cast a caustic in a bake, beside the piece. Without a "
        "collection, all glass, water and polished metal does",
        type=bpy.types.Collection,
    )
    abbe: FloatProperty(
        name="Dispersion",
        description="The Abbe number of the piece's glass: the lower it is, the wider the colour "
        "fringes. Acrylic has 57. Zero is none, or what the material itself says",
        min=0,
        soft_max=100,
        step=100,
        precision=0,
    )
    cutter_radius: _limit(
        "Cutter radius (mm)", "The tip of the tool, which must fit into every dip"
    )
    max_relief: FloatProperty(
        name="Greatest relief (mm)",
        description="How deep the waves on a slab may be, or how far another piece's surface may "
        "move. Zero is no limit for a slab, and a few percent of its size for another piece",
        min=0,
        max=1e5,
    )
    min_thickness: _limit("Least thickness (mm)", "The piece is nowhere thinner")
    max_thickness: _limit("Greatest thickness (mm)", "The piece must fit in a block this thick")
    max_slope: _limit("Steepest slope (degrees)", "The shaped surface is nowhere steeper", most=89)
    resolution: IntProperty(
        name="Resolution",
        description="The pixels along the picture's longer side. More take longer, and show finer "
        "detail. Zero takes what the light, the polish and the picture allow",
        min=0,
        max=MOST_RESOLUTION,
    )
    instances: IntProperty(
        name="Attempts",
        description="Begin in several different ways, and finish the one that looks best",
        default=1,
        min=1,
        max=MOST_INSTANCES,
    )
    more_shapers: CollectionProperty(
        name="More pieces",
        description="Pieces that are shaped together with the first",
        type=ReslrbShaper,
    )
    more_targets: CollectionProperty(
        name="More pictures",
        description="Pictures that the same pieces paint too",
        type=ReslrbTarget,
    )
    picture_keys: CollectionProperty(
        name="Picture keys",
        description="The first picture on some frames of an animation. It morphs in between",
        type=ReslrbPictureKey,
    )
    quality: EnumProperty(
        name="Quality",
        description="How long the picture is worked on",
        items=(
            ("DRAFT", "Draft", "A quick look, a little soft", 0),
            ("STANDARD", "Standard", "A clean picture, in a few minutes on a laptop", 1),
            ("FINAL", "Final", "The finest picture, in about four times as long", 2),
        ),
        default="STANDARD",
    )
