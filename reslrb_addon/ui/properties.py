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

from ...reslrb_core.job.description import MOST_INSTANCES
from ...reslrb_core.job.limits import DEFAULT_POLISH
from ..create.frame import show_target
from ..to_job.settings import SURFACES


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


class _Shaper:
    shaper: _object(
        SURFACES, "Shaper", "The piece of glass or metal to shape, or the one to colour"
    )
    side: EnumProperty(
        name="Side",
        items=(
            ("AUTO", "Automatic", "Where light leaves glass, or falls on a mirror", 0),
            ("ENTRY", "Entry", "Where light enters the glass", 1),
            ("BOTH", "Both", "Where light enters the glass, and where it leaves", 2),
        ),
    )
    vertex_group: StringProperty(
        name="Group", description="The vertex group that may move. Without one, all may"
    )


class _Target:
    receiver: _object(SURFACES, "Receiver", "The wall that the picture falls on")
    receiver_collection: PointerProperty(
        name="Collection",
        description="Several objects that the picture falls on, such as a floor and its walls",
        type=bpy.types.Collection,
    )
    target: PointerProperty(
        name="Target",
        description="The picture to paint with light",
        type=bpy.types.Image,
        update=show_target,
    )
    invert: BoolProperty(
        name="Invert", description="Paint what is dark, as for a logo on white or on transparency"
    )
    frame: _object(
        ("EMPTY",),
        "Frame",
        "An Empty that places the picture. Without one, it fills the shaper's light",
        update=show_target,
    )
    camera: _object(("CAMERA",), "Camera", "The picture fills this camera's view, and not a frame")
    light: _object(
        ("LIGHT",), "Light", "The one light that paints this picture. Without it, all do"
    )
    match_exposure: BoolProperty(
        name="Match exposure",
        description="Fit colours to the picture's own brightness, not to the brightest possible",
    )


class ReslrbShaper(_Shaper, bpy.types.PropertyGroup):
    pass


class ReslrbTarget(_Target, bpy.types.PropertyGroup):
    pass


class ReslrbSettings(_Shaper, _Target, bpy.types.PropertyGroup):
    """It is itself the first shaper and the first target."""

    free: EnumProperty(
        name="Fit",
        items=(
            ("SHAPE", "Shape", "Fit the surface, which moves light", 1),
            ("COLOR", "Color", "Fit a texture, which tints light", 2),
        ),
        default={"SHAPE"},
        options={"ENUM_FLAG"},
    )
    polish: FloatProperty(
        name="Polish (mm)",
        description="How far finishing will round the face, as the sigma of a Gaussian. "
        "Zero is for a piece that is only rendered",
        default=DEFAULT_POLISH,
        min=0,
        soft_max=2,
        step=5,
    )
    cutter_radius: _limit("Cutter radius (mm)", "No hollow is tighter than this")
    max_relief: _limit("Greatest relief (mm)", "From the lowest to the highest point of the face")
    min_thickness: _limit("Least thickness (mm)", "The piece is nowhere thinner")
    max_thickness: _limit("Greatest thickness (mm)", "That of the stock")
    max_slope: _limit("Steepest slope (degrees)", "No facet is steeper", most=89)
    instances: IntProperty(
        name="Instances",
        description="Starts that share the first stages' paths. The best one goes on",
        default=1,
        min=1,
        max=MOST_INSTANCES,
    )
    more_shapers: CollectionProperty(type=ReslrbShaper)
    more_targets: CollectionProperty(type=ReslrbTarget)
    quality: EnumProperty(
        name="Quality",
        items=(
            ("DRAFT", "Draft", "A quick look, with some grain", 0),
            ("STANDARD", "Standard", "A clean picture, in a few minutes on a laptop", 1),
            ("FINAL", "Final", "The finest picture, in about four times as long", 2),
        ),
        default="STANDARD",
    )
