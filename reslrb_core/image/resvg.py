"""Drawing an SVG with resvg, which tells what it left out only in a log on its standard output."""

import io
import json
import re
import subprocess
import sys
from xml.etree.ElementTree import Element, tostring

from PIL import Image

from .raster import Unreadable
from .typesetting import named_letters, own_font

# In a process of its own, so that the log can be read without touching our own output.
_DRAW = """import json, sys
sys.path, options = json.load(sys.stdin)
import resvg_py
sys.stdout.buffer.write(resvg_py.svg_to_bytes(**options))"""
_PNG = b"\x89PNG\r\n\x1a\n"
_GENERIC_FAMILIES = ("font", "serif", "sans_serif", "cursive", "fantasy", "monospace")
_NO_LETTER = re.compile(r"No fonts with a .*?/U\+([0-9A-F]+) character")
_NO_VALUE = re.compile(
    r"Failed to parse (fill|stroke|(?:stop-|flood-)?color|clip-path|mask|transform|[rc]?[xy]|r"
    r"|width|height) value: '(?!none'|auto'|')(.*)'"
)
# No viewer draws a shape without a size, and any viewer takes a missing letter from another font.
_HARMLESS = re.compile(
    r"has an invalid '\w+' value|^Fallback from|has less than 2 points|@font-face"
    r"|value: '(none|auto|normal|)'"
)
# Browsers take these from CSS too. resvg does not, and logs nothing.
_CSS_GEOMETRY = re.compile(
    r"(?<![\w-])(d|r|[rc]?[xy]|width|height|rotate|scale|translate|transform-box)\s*:"
)
_MOST_QUOTED, _MOST_WARNINGS = 80, 3


def rendered(root: Element, longest: int) -> tuple[Image.Image, list[str]]:
    """The picture, and warnings that each end the sentence "The picture ..."."""
    options = {
        "svg_string": tostring(root, "unicode"),
        "width": longest,
        "height": longest,
        "dpi": 96,
        "log_information": True,
        "skip_system_fonts": root.find(".//{*}text") is None,
        "font_files": [own_font(""), own_font("Bold")],
    } | {f"{each}_family": "Source Sans Pro" for each in _GENERIC_FAMILIES}
    output = subprocess.run(
        [sys.executable, "-I", "-c", _DRAW],
        input=json.dumps([sys.path, options], default=str).encode(),
        capture_output=True,
        check=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ).stdout
    log, signature, rest = output.partition(_PNG)
    problems = [*_problems(log.decode(errors="replace")), *_ignored_css(root)]
    return Image.open(io.BytesIO(signature + rest)), [
        f"may not look as in your program ({each}). Check it, or export it as plain SVG 1.1"
        for each in problems[:_MOST_WARNINGS]
    ]


def _ignored_css(root: Element) -> list[str]:
    styles = [each.get("style", "") for each in root.iterfind(".//*")]
    styles += [each.text or "" for each in root.iterfind(".//{*}style")]
    names = dict.fromkeys(_CSS_GEOMETRY.findall(";".join(styles)))
    return [f"CSS cannot set the {name} of a shape" for name in names]


def _problems(log: str) -> list[str]:
    """A part that is lost or has the wrong colour or place is a refusal."""
    if codes := dict.fromkeys(_NO_LETTER.findall(log)):
        letters = named_letters([chr(int(code, 16)) for code in codes])
        raise Unreadable(f"has letters that no installed font has: {letters}. Convert it to paths")
    if value := _NO_VALUE.search(log):
        raise Unreadable(
            f'has a {value[1]} that cannot be read: "{value[2][:_MOST_QUOTED]}". '
            "Export it as plain SVG 1.1"
        )
    lines = dict.fromkeys(re.findall(r"(?m)^(?:Warning|Error) \(in [^)]*\): (.*?)\.?\r?$", log))
    problems = [line[:_MOST_QUOTED] for line in lines if not _HARMLESS.search(line)]
    if any(re.search(r"(?i)\bimage\b", line) for line in problems):
        raise Unreadable("embeds an image that is damaged or cut short. Embed it again")
    return problems
