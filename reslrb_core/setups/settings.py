"""The settings of a design and of a preview, each stated once for the library and the command.

A line here makes a keyword and a flag. The command's help has a section for each class that has a
`TITLE`. Lengths read back in millimetres, and None is the setup's or the preset's own value.
"""

# Each call declares a flag, and shares no mutable default.
# ruff: noqa: RUF009

from dataclasses import dataclass

from ..io import lengths
from ..io.given_meshes import MeshSource
from ..job.description import QUALITIES, Quality
from ..job.limits import DEFAULT_POLISH, PRESETS
from .flags import (
    ChoiceFlag,
    Flag,
    LengthFlag,
    NumberFlag,
    OffsetFlag,
    PathName,
    SizeFlag,
    SwitchFlag,
    choice,
    length,
    number,
    switch,
    whole,
)
from .mesh_import import FACES
from .setup import SETUPS

_POLISH = f"how far finishing rounds the face, as a Gaussian's sigma; 0 for none ({DEFAULT_POLISH})"
_INVERT = "paint the dark parts, as for a dark logo on white or on transparency"


@dataclass(kw_only=True)
class FitSettings:
    TITLE = "the fit, with defaults in brackets"

    invert: SwitchFlag = switch(_INVERT)
    strength: Flag[float, float] = number(
        "of the picture: from 0, the piece as it is, to all that the limits allow (1)", "0..1", 1.0
    )
    quality: Flag[Quality, Quality] = choice("how long it takes (standard)", QUALITIES, "standard")
    seed: Flag[int, int] = whole("another seed gives another design (0)", "N", 0)
    instances: Flag[int, int] = whole("starts that share the paths (1)", "K", 1)


@dataclass(kw_only=True)
class PieceSettings:
    TITLE = "the piece"

    size: SizeFlag = Flag(
        "70 for a square, 50x70, or 50xauto for the picture's aspect (100)", "SIZE", lengths.size
    )
    outline: Flag[PathName | None, PathName | None] = Flag(
        "round, or an SVG or DXF file; --size scales it (a rectangle)", "round|FILE"
    )
    piece: Flag[MeshSource | None, MeshSource | None] = Flag(
        "a mesh of your own to shape; --size scales it (a slab)", "FILE"
    )
    thickness: LengthFlag = length("under the lowest point of the shaped face (10)")
    stock: LengthFlag = length("for --thickness: the thickest piece that fits a sheet this thick")


@dataclass(kw_only=True)
class MeshSettings:
    TITLE = "how a mesh is read"

    units: ChoiceFlag = choice("of the file (its own, or mm)", lengths.UNITS)
    scale: LengthFlag = length("one unit of the file, in place of --units")
    face: ChoiceFlag = choice("where its shaped face looks (found)", FACES)
    turn: Flag[float, float] = number("anticlockwise, as seen on that face (0)", "DEGREES", 0)


@dataclass(kw_only=True)
class SceneSettings:
    """Those that are named like a number of `Setup` take its place."""

    TITLE = "the scene"

    setup: ChoiceFlag = choice(
        "parallel light, the sun's disc or a lamp through glass, or a mirror "
        "(sun, or window with --polish 0)",
        SETUPS,
    )
    mask: SwitchFlag = switch("the glass sits in a mask, so that no light passes beside it")
    floor: SwitchFlag = switch("the piece stands upright, and its picture lies on the floor")
    throw: LengthFlag = length(
        "from the unshaped face to the wall or the floor (300, or 200 for a mirror or the floor)"
    )
    picture_size: SizeFlag = Flag(
        "its width, or a box such as 80x60 that it fits into (as large as the piece's shadow)",
        "SIZE",
        lengths.width_or_size,
    )
    picture_offset: OffsetFlag = Flag(
        "from the middle of the light, such as 20,-10 (0,0)", "RIGHT,UP", lengths.offset
    )
    ior: NumberFlag = number("index of refraction (1.49)", "N")
    abbe: NumberFlag = number("the Abbe number, or 0 for no fringes (57, or the preset's)", "V")
    resolution: Flag[int | None, int | None] = whole(
        "pixels along the picture's longer side (256, or more where that shows more)", "N"
    )
    sun_angle: NumberFlag = number("across the sun's disc; 0 for parallel light (0.53)", "DEGREES")
    lamp_distance: LengthFlag = length("from the lamp to the piece, for a torch or a mirror (300)")
    lamp_size: LengthFlag = length("the width of that lamp (1)")
    incidence: NumberFlag = number(
        "of the light, from the piece's axis (0, or 45 for a mirror or the floor)", "DEGREES"
    )
    wall_tilt: NumberFlag = number("of a mirror's wall: 0 is upright, 90 a ceiling (0)", "DEGREES")


@dataclass(kw_only=True)
class WorkshopSettings:
    """Those that are named like a field of `Limits` take the place of the preset's."""

    TITLE = "what the workshop can make"

    preset: ChoiceFlag = choice("sets all of these, and the index", PRESETS)
    polish: LengthFlag = length(_POLISH)
    layer_height: LengthFlag = length("of a printer, for the sheet (none: the piece is milled)")
    waviness: NumberFlag = number(
        "that the process leaves, as an RMS, for the verdict (0.5, or 5 if printed)", "MICRONS"
    )
    cutter_radius: LengthFlag = length("no hollow is tighter")
    max_relief: LengthFlag = length("from the lowest to the highest point of the face")
    min_thickness: LengthFlag = length("the piece is nowhere thinner")
    max_thickness: LengthFlag = length("the piece is nowhere thicker")
    max_slope: NumberFlag = number("no part of the face is steeper", "DEGREES")


@dataclass(kw_only=True)
class DesignSettings(WorkshopSettings, SceneSettings, MeshSettings, PieceSettings, FitSettings):
    """All that "reslrb design" and "reslrb batch" are told, but for the pictures."""


@dataclass(kw_only=True)
class PreviewSettings(SceneSettings, MeshSettings):
    """All that "reslrb preview" is told, but for the mesh and the picture."""

    TITLE = "the piece and the picture"

    polish: LengthFlag = length(_POLISH)
    size: SizeFlag = Flag(
        "size the picture as for a slab of this size (the mesh's)", "SIZE", lengths.size
    )
    thickness: LengthFlag = length(
        "where the throw starts, and the back of a mere face (found, or 10)"
    )
    invert: SwitchFlag = switch(_INVERT)
