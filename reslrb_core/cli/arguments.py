"""The commands and their flags."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from ..fabrication.formats import FORMATS
from ..job.description import QUALITIES
from ..job.limits import DEFAULT_POLISH, PRESETS
from ..launch.process import DEVICES
from ..setups import SETUPS

_NEW_FOLDER = "a new or empty folder"
_DEVICE = "what traces; auto is a GPU where one works, and else the CPU (%(default)s)"
_POLISH = f"how far finishing rounds the face, as a Gaussian's sigma; 0 for none ({DEFAULT_POLISH})"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f'reslrb: {message}. See "{self.prog} --help".\n')


def parser() -> argparse.ArgumentParser:
    top = _Parser(prog="reslrb", description="Design glass whose caustic paints a picture.")
    add = top.add_subparsers(required=True, metavar="COMMAND", dest="command").add_parser
    design = add("design", help="write a job for a picture, and run it")
    design.add_argument("picture", type=Path, metavar="PICTURE")
    design.add_argument("--out", type=Path, required=True, metavar="DIR", help=_NEW_FOLDER)
    _design_options(design)
    run = add("run", help="run a job that is already in a folder, or go on with it")
    run.add_argument("folder", type=Path, metavar="DIR")
    _batch(batch := add("batch", help="run many pictures or jobs, here or on a cluster"))
    _learn(learn := add("learn", help="train a network on a Blender material"))
    _export(add("export", help="write a finished design for a workshop"))
    _preview(preview := add("preview", help="trace an STL or OBJ file, with no fit"))
    doctor = add("doctor", help="say which back end would be used")
    doctor.add_argument("--full", action="store_true", help="try each kind of work on it")
    for command in (design, run, batch, learn, preview, doctor):
        command.add_argument("--device", choices=DEVICES, default="auto", help=_DEVICE)
    return top


def _batch(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("inputs", type=Path, nargs="+", metavar="PICTURE|DIR", help="or a folder of either")
    add(
        "--out",
        type=Path,
        default="batch",
        metavar="DIR",
        help="for new jobs and the summary (%(default)s)",
    )
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster, such as tcp://host:8786")
    _design_options(command)


def _learn(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "source", type=Path, metavar="BLEND|DIR", help="a .blend file, or a measured material's job"
    )
    add("--material", default="", metavar="NAME", help="default: that of the active object")
    add("--out", type=Path, metavar="DIR", help=f"{_NEW_FOLDER}, for a .blend file")
    add("--quality", choices=QUALITIES, default="standard", help="for a .blend file (%(default)s)")
    add("--blender", default="blender", metavar="PROGRAM", help="one that has the extension")


def _design_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--invert", action="store_true", help="for a dark logo on white or on transparency")
    add("--quality", choices=QUALITIES, default="standard", help="default: %(default)s")
    add("--seed", type=int, default=0, metavar="N", help="another seed gives another design")
    add("--instances", type=int, default=1, metavar="K", help="starts that share the paths (1)")
    _scene(command, size="width of the slab (100)", thickness="of the unshaped slab (10)")

    limits = command.add_argument_group("what the workshop can make")
    limits.add_argument("--preset", choices=PRESETS, help="sets all of these, and the index")
    _number(limits, "polish", _POLISH)
    _number(limits, "cutter-radius", "no hollow is tighter")
    _number(limits, "max-relief", "from the lowest to the highest point of the face")
    _number(limits, "min-thickness", "the piece is nowhere thinner")
    _number(limits, "max-thickness", "that of the stock")
    _number(limits, "max-slope", "no facet is steeper", "DEGREES")


def _export(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("folder", type=Path, metavar="DIR")
    add("--format", choices=FORMATS, required=True)
    add("--out", type=Path, metavar="FILE", help="default: piece.* or mould.* in DIR")
    add("--negative", action="store_true", help="a mould to cast the piece in")
    add("--overwrite", action="store_true", help="replace the file if it exists")


def _preview(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("mesh", type=Path, metavar="MESH")
    add("--out", type=Path, metavar="DIR", help=f"{_NEW_FOLDER} (default: named after MESH)")
    add("--picture", type=Path, help="a target to score the light against")
    _number(command, "scale", "millimetres in one unit of the mesh")
    _number(command, "polish", _POLISH)
    _scene(command, size="as if the slab were this wide", thickness="where the throw starts")


def _scene(command: argparse.ArgumentParser, size: str, thickness: str) -> None:
    scene = command.add_argument_group("the scene, with defaults in brackets")
    kinds = "parallel light, the sun's disc or a lamp through glass, or a mirror (%(default)s)"
    scene.add_argument("--setup", choices=SETUPS, default="window", help=kinds)
    _number(scene, "size", size)
    _number(scene, "thickness", thickness)
    _number(scene, "throw", "from the unshaped face to the wall (300, or 200 for a mirror)")
    _number(scene, "ior", "index of refraction (1.49)", "N")
    _number(scene, "sun-angle", "the width of the sun's disc (0.53)", "DEGREES")
    _number(scene, "lamp-distance", "from the torch to the slab (300)")
    _number(scene, "lamp-size", "the width of the torch's lamp (1)")


def _number(group: Any, name: str, meaning: str, unit: str = "MM") -> None:
    group.add_argument(f"--{name}", type=float, metavar=unit, help=meaning)
