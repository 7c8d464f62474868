"""An SVG file made ready for resvg, as a picture or as an outline.

It is of a bounded size, links to no other file, and is spelt as resvg understands it.
"""

import base64
import gzip
import io
import re
from collections.abc import Callable
from functools import cache
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from .raster import Unreadable

MOST_BYTES = 20 * 10**6
NAMESPACE = "{http://www.w3.org/2000/svg}"

_MOST_ELEMENTS, _MOST_DEPTH = 100_000, 100
_GZIP = b"\x1f\x8b"
_REFERENCE = re.compile(r"url\(\s*['\"]?#([^'\")\s]+)")
_LENGTH = re.compile(r"\s*([\d.]+(?:e[-+]?\d+)?)\s*(|px|mm|cm|in|pt|pc|em|ex)\s*")
_COLORED = ("style", "fill", "stroke", "color", "stop-color", "flood-color", "lighting-color")
_CSS_COLOR = re.compile(r"(?i)(?<![\w-])(?:color|(?:ok)?l(?:ab|ch)|hwb|hsla?|rgba?)\([^()]*\)")
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*,([^()]*)\)")
_BITMAPS = {b"\x89PNG": "png", b"\xff\xd8": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


def is_svg(head: bytes) -> bool:
    """Whether it is XML in UTF-8 or UTF-16, or is compressed as an SVGZ file is."""
    return head.startswith(_GZIP) or head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def checked_svg(content: bytes) -> Element:
    if content.startswith(_GZIP):
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise Unreadable(f"has more than {MOST_BYTES // 10**6} MB. Simplify it")
    root = fromstring(content.lstrip())
    if name_of(root.tag) != "svg":
        raise Unreadable("is XML, but no SVG. Save it as SVG")
    if total(root, lambda element: 1, _MOST_ELEMENTS) > _MOST_ELEMENTS:
        raise Unreadable(f"has more than {_MOST_ELEMENTS} elements. Simplify it")
    variables = {name.decode() for name in re.findall(rb"(--[\w-]{1,99})\s*:", content)}
    for each in root.iter():
        # Browsers forgive a missing namespace.
        each.tag = each.tag if each.tag.startswith("{") else NAMESPACE + each.tag
        for key, value in each.items():
            if key in _COLORED:
                each.set(key, _in_srgb(value, variables))
            elif _is_link(each, key) and not value.strip().startswith("#"):
                each.set(key, _embedded(value))
        if name_of(each.tag) == "style":
            each.text = _in_srgb(each.text or "", variables)
    _complete_size(root)
    return root


def total(root: Element, weight: Callable[[Element], float], most: float) -> float:
    """The sum over the elements and each copy that a reference makes. It stops once past `most`."""
    by_id = {each.get("id"): each for each in root.iter()}

    @cache
    def within(element: Element, depth: int) -> float:
        if depth > _MOST_DEPTH:
            raise Unreadable(f"is nested more than {_MOST_DEPTH} deep. Ungroup it")
        found = weight(element)
        for each in (*element, *(by_id[key] for key in _references(element) if key in by_id)):
            if found > most:
                break
            found += within(each, depth + 1)
        return found

    return within(root, 0)


def view_box(root: Element) -> tuple[float, float] | None:
    """Its width and its height."""
    sides = [float(each) for each in root.get("viewBox", "").replace(",", " ").split()[2:]]
    return (sides[0], sides[1]) if len(sides) == 2 and min(sides) > 0 else None


def name_of(qualified: str) -> str:
    return qualified.rpartition("}")[2]


def _is_link(element: Element, attribute: str) -> bool:
    return name_of(attribute) == "href" and name_of(element.tag) not in ("a", "script")


def _references(element: Element) -> list[str]:
    keys = []
    for attribute, value in element.items():
        if not _is_link(element, attribute):
            keys += _REFERENCE.findall(value)
        elif value.strip().startswith("#"):
            keys.append(value.strip()[1:])
    return keys


def _embedded(address: str) -> str:
    """A bitmap is told by its content, since programs write types such as "img/png"."""
    head, _, data = address.strip().partition(",")
    if not head.startswith("data:"):
        raise Unreadable("links to another file or an address. Embed that as a PNG or as paths")
    if "font" in head:
        return "data:font/woff,"  # resvg loads no font from a drawing
    data = "".join(unquote(data).split())
    start = base64.b64decode(data[:8]) if head.endswith("base64") else b""
    for signature, kind in _BITMAPS.items():
        if start.startswith(signature):
            return f"data:image/{kind};base64,{data}"
    raise Unreadable("embeds an image that is no PNG, JPEG, GIF or WebP. Embed it as one of those")


def _in_srgb(css: str, variables: set[str]) -> str:
    """resvg paints black for the colours of newer CSS, and for a variable with a default."""
    css = _VARIABLE.sub(lambda use: use[0] if use[1] in variables else use[2].strip(), css)
    return _CSS_COLOR.sub(lambda color: _hexadecimal(color[0]), css)


def _hexadecimal(color: str) -> str:
    from coloraide import Color

    found = Color.match(color, fullmatch=True)
    return found.color.convert("srgb").to_string(hex=True, fit="clip") if found else color


def _complete_size(root: Element) -> None:
    """A side that is not given follows from the other and the viewBox, as in a browser."""
    sides = {key: _LENGTH.fullmatch(root.get(key, "").lower()) for key in ("width", "height")}
    for key, side in sides.items():
        root.set(key, side[1] + side[2] if side else "100%")
    if box := view_box(root):
        (width, height), aspect = sides.values(), box[0] / box[1]
        if width and not height:
            root.set("height", f"{float(width[1]) / aspect}{width[2]}")
        elif height and not width:
            root.set("width", f"{float(height[1]) * aspect}{height[2]}")
