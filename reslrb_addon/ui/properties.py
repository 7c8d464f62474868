"""`scene.reslrb`. Stored .blend files hold these names and numbers, so they never change."""

# mypy: disable-error-code="valid-type"

import bpy
from bpy.props import EnumProperty, PointerProperty

from ..create.frame import show_target


def _is_empty(_: object, candidate: bpy.types.Object) -> bool:
    return candidate.type == "EMPTY"


def _is_mesh(_: object, candidate: bpy.types.Object) -> bool:
    return candidate.type == "MESH"


class ReslrbSettings(bpy.types.PropertyGroup):
    shaper: PointerProperty(
        name="Shaper",
        description="The slab of glass or metal to shape",
        type=bpy.types.Object,
        poll=_is_mesh,
    )
    receiver: PointerProperty(
        name="Receiver",
        description="The wall that the picture falls on",
        type=bpy.types.Object,
        poll=_is_mesh,
    )
    target: PointerProperty(
        name="Target",
        description="The picture to paint with light",
        type=bpy.types.Image,
        update=show_target,
    )
    frame: PointerProperty(
        name="Frame",
        description="An Empty that places the picture. Without one, it fills the slab's light",
        type=bpy.types.Object,
        poll=_is_empty,
        update=show_target,
    )
    quality: EnumProperty(
        name="Quality",
        items=(
            ("DRAFT", "Draft", "A quick look, with some grain", 0),
            ("STANDARD", "Standard", "A clean picture, in a few minutes on a laptop", 1),
            ("FINAL", "Final", "The finest picture, in about three times as long", 2),
        ),
        default="STANDARD",
    )
