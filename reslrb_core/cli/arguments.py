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
from ..launch.process import DEVICES
from ..setups.flags import flags_of
from ..setups.settings import DesignSettings, PreviewSettings
from ..version import VERSION
from .progress import printable

_NEW_FOLDER = "a new or empty folder"
_DEVICE = "what traces; auto is a GPU where one works, and else the CPU (%(default)s)"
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
    add("--animation", action="store_true", help="a shape for each numbered picture of a folder")
    add("--out", type=Path, required=True, metavar="DIR", help=_NEW_FOLDER)
    _settings(command, DesignSettings)


def _run(command: argparse.ArgumentParser) -> None:
    command.add_argument("folder", type=Path, metavar="DIR", help="a folder that holds a job.json")
    again = "fit it from the start; a finished result is kept in a folder earlier-N"
    command.add_argument("--again", action="store_true", help=again)


def _batch(command: argparse.ArgumentParser) -> None:
    add, inputs = command.add_argument, "a picture, a job's folder, or a folder of either"
    add("inputs", type=Path, nargs="+", metavar="PICTURE|DIR", help=inputs)
    out = "for new jobs and the summary (%(default)s)"
    add("--out", type=Path, default="batch", metavar="DIR", help=out)
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster, such as tcp://host:8786")
    _settings(command, DesignSettings)


def _learn(command: argparse.ArgumentParser) -> None:
    add, source = command.add_argument, "a .blend file, or a measured material's job"
    add("source", type=Path, metavar="BLEND|DIR", help=source)
    add("--material", default="", metavar="NAME", help="default: that of the active object")
    add("--out", type=Path, metavar="DIR", help=f"{_NEW_FOLDER}, for a .blend file")
    add("--quality", choices=QUALITIES, default="standard", help="for a .blend file (%(default)s)")
    add("--blender", default="blender", metavar="PROGRAM", help="one that has the extension")


def _export(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("folder", type=Path, metavar="DIR", help="that of a finished design")
    add("--format", choices=FORMATS, help="default: by the ending of --out")
    add("--out", type=Path, metavar="FILE", help="default: piece.*, mould.* or mask.dxf in DIR")
    add("--overwrite", action="store_true", help="replace the file if it exists")
    limits = command.add_argument_group("a service's limits")
    megabytes = "the file has no more megabytes (20 for STEP)"
    limits.add_argument("--max-mb", type=_typed(lengths.number), metavar="MB", help=megabytes)
    limits.add_argument("--max-triangles", type=int, metavar="N", help="the mesh has no more")
    mould = command.add_argument_group("casting", _LENGTHS)
    mould.add_argument("--negative", action="store_true", help="a mould to cast the piece in")
    walls = f"give the mould walls, so thick ({USUAL_WALLS:g})"
    length = _typed(lengths.length)
    mould.add_argument(
        "--walls", type=length, nargs="?", const=USUAL_WALLS, metavar="LENGTH", help=walls
    )
    percent = _typed(lambda text: lengths.number(text.removesuffix("%").strip()))
    shrinkage = "the resin's linear shrinkage, for which the file is made larger"
    mould.add_argument("--shrinkage", type=percent, default=0, metavar="PERCENT", help=shrinkage)


def _preview(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("mesh", type=Path, metavar="MESH", help="an STL, OBJ, PLY, 3MF, GLB or OFF file")
    add("--out", type=Path, metavar="DIR", help=f"{_NEW_FOLDER} (default: named after MESH)")
    add("--picture", type=Path, help="a target to score the light against")
    _settings(command, PreviewSettings)


def _doctor(command: argparse.ArgumentParser) -> None:
    command.add_argument("--full", action="store_true", help="try each kind of work on it")


def _settings(command: argparse.ArgumentParser, settings: type) -> None:
    """A section of the help for each class of settings that it inherits."""
    command.description = f"{command.description}\n\n{_LENGTHS}"
    for group in filter(flags_of, reversed(settings.__mro__)):
        section = command.add_argument_group(vars(group)["TITLE"])
        for flag in flags_of(group):
            how = {"default": flag.default, "help": flag.meaning}
            if "action" not in flag.for_argparse:
                how |= {"metavar": flag.metavar, "type": flag.parse and _typed(flag.parse)}
            section.add_argument(f"--{flag.name.replace('_', '-')}", **how | flag.for_argparse)


def _typed(parse: Callable[[str], object]) -> Callable[[str], object]:
    """argparse would put a message of its own in the place of a ValueError's."""

    def typed(text: str) -> object:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(error) from None

    return typed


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
