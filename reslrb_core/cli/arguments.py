"""The commands and their flags."""

import argparse
import re
import textwrap
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from ..fabrication.formats import FORMATS
from ..fabrication.mould import USUAL_WALLS
from ..io import lengths
from ..job.description import QUALITIES
from ..job.limits import DEFAULT_POLISH, PRESETS
from ..launch.process import DEVICES
from ..setups.mesh_import import FACES
from ..setups.setup import SETUPS
from ..version import VERSION
from .progress import printable

_NEW_FOLDER = "a new or empty folder"
_DEVICE = "what traces; auto is a GPU where one works, and else the CPU (%(default)s)"
_POLISH = f"how far finishing rounds the face, as a Gaussian's sigma; 0 for none ({DEFAULT_POLISH})"
_INVERT = "paint the dark parts, as for a dark logo on white or on transparency"
_LENGTHS = "A LENGTH is millimetres, or has a unit: 70, 9.5mm, 7cm, 1.5m, 4in, 1/8in."


class _Noted(argparse.Action):
    """Also lists the flag under `given`, since one may be given with its default value."""

    def __call__(self, parser: Any, found: Any, value: Any, flag: str | None = None) -> None:
        setattr(found, self.dest, self.const if self.nargs == 0 else value)
        if self.option_strings:
            found.given = found.given | {self.dest: self.option_strings[0]}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **settings)
        self.register("action", None, _Noted)
        self.register("action", "store_true", partial(_Noted, nargs=0, const=True, default=False))
        self.set_defaults(given={})
        # So that -2cm and -z are values, and not unknown flags.
        self._negative_number_matcher = re.compile(r"-([.,]?\d|[xyz]$)")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f'reslrb: {printable(message)}. See "{self.prog} --help".\n')


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="reslrb",
        description="Design glass or a mirror whose caustic paints a picture.",
        epilog="example:\n  reslrb design logo.svg --out logo\n  reslrb export logo --format step",
    )
    top.add_argument("--version", action="version", version=f"reslrb {VERSION}")
    commands = top.add_subparsers(required=True, metavar="COMMAND", dest="command")
    for name, (add_arguments, sentence, example) in _COMMANDS.items():
        command = commands.add_parser(
            name,
            help=sentence,
            description=textwrap.fill(sentence, 78),
            epilog=f"example:\n  reslrb {name} {example}",
        )
        add_arguments(command)
        command.add_argument("--device", choices=DEVICES, default="auto", help=_DEVICE)
    return top


def _design(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("picture", type=Path, nargs="?", metavar="PICTURE", help="what the light is to paint")
    add("--text", help="words to paint in place of a picture")
    add("--font", type=Path, metavar="FILE", help="a TTF or OTF file for them (Source Sans Bold)")
    add("--out", type=Path, required=True, metavar="DIR", help=_NEW_FOLDER)
    _design_options(command)


def _run(command: argparse.ArgumentParser) -> None:
    command.add_argument("folder", type=Path, metavar="DIR", help="a folder that holds a job.json")


def _batch(command: argparse.ArgumentParser) -> None:
    add, inputs = command.add_argument, "a picture, a job's folder, or a folder of either"
    add("inputs", type=Path, nargs="+", metavar="PICTURE|DIR", help=inputs)
    out = "for new jobs and the summary (%(default)s)"
    add("--out", type=Path, default="batch", metavar="DIR", help=out)
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster, such as tcp://host:8786")
    _design_options(command)


def _learn(command: argparse.ArgumentParser) -> None:
    add, source = command.add_argument, "a .blend file, or a measured material's job"
    add("source", type=Path, metavar="BLEND|DIR", help=source)
    add("--material", default="", metavar="NAME", help="default: that of the active object")
    add("--out", type=Path, metavar="DIR", help=f"{_NEW_FOLDER}, for a .blend file")
    add("--quality", choices=QUALITIES, default="standard", help="for a .blend file (%(default)s)")
    add("--blender", default="blender", metavar="PROGRAM", help="one that has the extension")


def _design_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--invert", action="store_true", help=_INVERT)
    add("--quality", choices=QUALITIES, default="standard", help="default: %(default)s")
    add("--seed", type=int, default=0, metavar="N", help="another seed gives another design")
    add("--instances", type=int, default=1, metavar="K", help="starts that share the paths (1)")

    piece = command.add_argument_group("the piece, with defaults in brackets", _LENGTHS)
    _size(piece, "size", "70 for a square, 50x70, or 50xauto for the picture's aspect (100)")
    outline = "round, or an SVG or DXF file; --size scales it (a rectangle)"
    piece.add_argument("--outline", metavar="round|FILE", help=outline)
    _length(piece, "thickness", "under the lowest point of the shaped face (10)")
    _length(piece, "stock", "for --thickness: the thickest piece that fits a sheet this thick")
    _scene(command)

    limits = command.add_argument_group("what the workshop can make")
    limits.add_argument("--preset", choices=PRESETS, help="sets all of these, and the index")
    _length(limits, "polish", _POLISH)
    _length(limits, "cutter-radius", "no hollow is tighter")
    _length(limits, "max-relief", "from the lowest to the highest point of the face")
    _length(limits, "min-thickness", "the piece is nowhere thinner")
    _length(limits, "max-thickness", "the piece is nowhere thicker")
    _number(limits, "max-slope", "no part of the face is steeper", "DEGREES")


def _export(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("folder", type=Path, metavar="DIR", help="that of a finished design")
    add("--format", choices=FORMATS, help="default: by the ending of --out")
    add("--out", type=Path, metavar="FILE", help="default: piece.* or mould.* in DIR")
    add("--overwrite", action="store_true", help="replace the file if it exists")
    limits = command.add_argument_group("a service's limits")
    _number(limits, "max-mb", "the file has no more megabytes (20 for STEP)", "MB")
    limits.add_argument("--max-triangles", type=int, metavar="N", help="the mesh has no more")
    mould = command.add_argument_group("casting", _LENGTHS)
    mould.add_argument("--negative", action="store_true", help="a mould to cast the piece in")
    walls = f"give the mould walls, so thick ({USUAL_WALLS:g})"
    _length(mould, "walls", walls, nargs="?", const=USUAL_WALLS)
    percent = _typed(lambda text: lengths.number(text.removesuffix("%").strip()))
    shrinkage = "the resin's linear shrinkage, for which the file is made larger"
    mould.add_argument("--shrinkage", type=percent, default=0, metavar="PERCENT", help=shrinkage)


def _preview(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("mesh", type=Path, metavar="MESH", help="an STL, OBJ, PLY, 3MF, GLB or OFF file")
    add("--out", type=Path, metavar="DIR", help=f"{_NEW_FOLDER} (default: named after MESH)")
    add("--picture", type=Path, help="a target to score the light against")
    add("--invert", action="store_true", help=_INVERT)
    mesh = command.add_argument_group("the mesh, with defaults in brackets", _LENGTHS)
    mesh.add_argument("--units", choices=lengths.UNITS, help="of the file (its own, or mm)")
    _length(mesh, "scale", "one unit of the file, in place of --units")
    mesh.add_argument("--face", choices=FACES, help="where its shaped face looks (found)")
    _number(mesh, "turn", "turn it anticlockwise, as seen on that face (0)", "DEGREES", default=0)
    _length(mesh, "polish", _POLISH)
    _size(mesh, "size", "size the picture as for a slab of this size (the mesh's)")
    _length(mesh, "thickness", "where the throw starts, and the back of a mere face (found, or 10)")
    _scene(command)


def _doctor(command: argparse.ArgumentParser) -> None:
    command.add_argument("--full", action="store_true", help="try each kind of work on it")


def _scene(command: argparse.ArgumentParser) -> None:
    scene = command.add_argument_group("the scene")
    kinds = "parallel light, the sun's disc or a lamp through glass, or a mirror (%(default)s)"
    scene.add_argument("--setup", choices=SETUPS, default="window", help=kinds)
    _length(scene, "throw", "from the unshaped face to the wall (300, or 200 for a mirror)")
    width = "its width, or a box such as 80x60 that it fits into (as wide as the light)"
    _size(scene, "picture-size", width, lengths.width_or_size)
    shift = "from the middle of the light, such as 20,-10 (0,0)"
    scene.add_argument(
        "--picture-offset", type=_typed(lengths.offset), metavar="RIGHT,UP", help=shift
    )
    _number(scene, "ior", "index of refraction (1.49)", "N")
    _number(scene, "abbe", "the Abbe number, for colour fringes: acrylic has 57 (0, for none)", "V")
    pixels = "pixels along the picture's longer side (256, or more where that shows more)"
    scene.add_argument("--resolution", type=int, metavar="N", help=pixels)
    _number(scene, "sun-angle", "the width of the sun's disc (0.53, or 0 on a mirror)", "DEGREES")
    _length(scene, "lamp-distance", "from the lamp to the piece, for a torch or a mirror (300)")
    _length(scene, "lamp-size", "the width of that lamp (1)")
    _number(scene, "incidence", "of the light on a mirror, from its axis (45)", "DEGREES")
    _number(scene, "wall-tilt", "of a mirror's wall: 0 is upright, 90 a ceiling (0)", "DEGREES")


def _typed(parse: Callable[[str], object]) -> Callable[[str], object]:
    """argparse would put a message of its own in the place of a ValueError's."""

    def typed(text: str) -> object:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(error) from None

    return typed


def _length(group: Any, name: str, meaning: str, **more: Any) -> None:
    group.add_argument(
        f"--{name}", type=_typed(lengths.length), metavar="LENGTH", help=meaning, **more
    )


def _size(
    group: Any, name: str, meaning: str, parse: Callable[[str], object] = lengths.size
) -> None:
    group.add_argument(f"--{name}", type=_typed(parse), metavar="SIZE", help=meaning)


def _number(group: Any, name: str, meaning: str, unit: str, **more: Any) -> None:
    group.add_argument(f"--{name}", type=_typed(lengths.number), metavar=unit, help=meaning, **more)


_COMMANDS: dict[str, tuple[Callable[[argparse.ArgumentParser], None], str, str]] = {
    "design": (
        _design,
        "Design a piece whose caustic paints a picture.",
        "logo.png --outline round --size 7cm --preset milled-acrylic --out logo",
    ),
    "run": (_run, "Run the job that is in a folder, or go on with it.", "logo"),
    "batch": (
        _batch,
        "Run many pictures or jobs, here or on a cluster.",
        "pictures --quality draft --out drafts",
    ),
    "learn": (
        _learn,
        "Train a network on a Blender material.",
        "room.blend --material Plaster --out plaster",
    ),
    "export": (_export, "Write a finished design for a workshop.", "logo --out logo.step"),
    "preview": (
        _preview,
        "Show the caustic of a mesh from any tool, with no fit.",
        "lens.stl --picture logo.png --throw 50cm",
    ),
    "doctor": (_doctor, "Say which device would trace, and check it.", "--full"),
}
