"""The formats that a piece is exported in. All are in millimetres."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Literal

from ..errors import ReslrbError
from ..geometry.mesh import Mesh
from .detail import coarsened
from .dxf import export_dxf, export_mask
from .heightmap import export_heightmap
from .mould import Body, Mould
from .obj import write_obj
from .step.file import export_step
from .stl import write_stl
from .three_mf import write_3mf

Format = str
"""A key of `FORMATS`."""

Writer = Callable[[Body, str, float, BinaryIO], list[str]]
"""Takes a body, its name and a share of its detail. Returns what the user should know."""

# Those of meshes, drawings and pictures that we do not write.
_FOREIGN_ENDINGS = ".ply .glb .gltf .fbx .off .igs .iges .dwg .svg .pdf .jpg .jpeg .tif .tiff .exr"


@dataclass(frozen=True)
class Exporter:
    label: str
    description: str
    suffixes: tuple[str, ...]
    holds: Literal["triangles", "splines", "pixels", "lines"]
    write: Writer
    usual_mb: float | None = None
    """The limit on its size where none is given."""


def coarse_body(body: Body, share: float) -> Body:
    if isinstance(body, Mould):
        return replace(body, casting=coarsened(body.casting, share))
    return coarsened(body, share)


def _of_solid(write_mesh: Callable[[Mesh, BinaryIO], None]) -> Writer:
    def write(body: Body, name: str, share: float, stream: BinaryIO) -> list[str]:
        write_mesh(solid := coarse_body(body, share).solid(), stream)
        return [f"It has {len(solid.faces):,} triangles."]

    return write


# The command and the add-on list these. Add new ones last: the add-on numbers them in order.
FORMATS = {
    "stl": Exporter("STL", "Triangles, for printing", (".stl",), "triangles", _of_solid(write_stl)),
    "3mf": Exporter(
        "3MF",
        "Triangles with their units, compressed",
        (".3mf",),
        "triangles",
        _of_solid(write_3mf),
    ),
    "obj": Exporter("OBJ", "Triangles, as text", (".obj",), "triangles", _of_solid(write_obj)),
    "step": Exporter(
        "STEP", "A smooth solid, for machining", (".step", ".stp"), "splines", export_step, 20
    ),
    "heightmap": Exporter(
        "Height map",
        "A 16-bit PNG",
        (".png",),
        "pixels",
        lambda body, name, share, stream: export_heightmap(coarse_body(body, share), name, stream),
    ),
    "dxf": Exporter(
        "DXF",
        "The outline, for a saw or a laser",
        (".dxf",),
        "lines",
        lambda body, name, share, stream: export_dxf(body, name, stream),
    ),
    "mask": Exporter(
        "Mask",
        "A DXF of the sheet that the piece sits in",
        (".dxf",),
        "lines",
        lambda body, name, share, stream: export_mask(body, name, stream),
    ),
}


def format_by_name(path: Path) -> Format | None:
    return next(
        (key for key, each in FORMATS.items() if path.suffix.lower() in each.suffixes), None
    )


def chosen_format(given: Format | None, out: Path | None) -> Format:
    """The one that is given, or else the one that the file is named for."""
    known, named = ", ".join(FORMATS), out and format_by_name(out)
    if given is not None and given not in FORMATS:
        raise ReslrbError(f"The format is {given!r}. Use {known}.")
    if not (kind := given or named):
        problem = f'The ending of "{out}" names no format' if out else "No format is named"
        endings = ", ".join(dict.fromkeys(each.suffixes[0] for each in FORMATS.values()))
        raise ReslrbError(f"{problem}. Give --format, or an --out that ends in one of {endings}.")
    ending = out.suffix.lower() if out else ""
    if ending not in FORMATS[kind].suffixes and (named or ending in _FOREIGN_ENDINGS.split()):
        raise ReslrbError(
            f'The name "{out}" contradicts the format {kind}. '
            f"End it in {FORMATS[kind].suffixes[0]}, or change --format."
        )
    return kind
