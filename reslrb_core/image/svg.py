"""SVG as mere data: of a bounded size, and with no link out of the file."""

import re
from functools import cache
from xml.etree import ElementTree

from .raster import Unreadable

MOST_BYTES = 20 * 10**6

_MOST_ELEMENTS, _MOST_DEPTH = 100_000, 100
_NAMESPACE = "{http://www.w3.org/2000/svg}"
_REFERENCE = re.compile(r"url\(\s*['\"]?#([^'\")\s]+)")


def is_svg(head: bytes) -> bool:
    """XML in UTF-8 or UTF-16, that is."""
    return head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def checked_svg(content: bytes) -> ElementTree.Element:
    if len(content) > MOST_BYTES:
        raise Unreadable(f"has more than {MOST_BYTES // 10**6} MB. Simplify it")
    root = ElementTree.fromstring(content.lstrip())
    if _name(root.tag) != "svg":
        raise Unreadable("is XML, but no SVG. Save it as SVG")
    by_id = {each.get("id"): each for each in root.iter()}

    @cache
    def drawn(element: ElementTree.Element, depth: int) -> int:
        """The number of elements, with each copy that a reference makes."""
        if depth > _MOST_DEPTH:
            raise Unreadable(f"is nested more than {_MOST_DEPTH} deep. Ungroup it")
        count = 1
        for each in (*element, *(by_id[key] for key in _references(element) if key in by_id)):
            if (count := count + drawn(each, depth + 1)) > _MOST_ELEMENTS:
                raise Unreadable(f"has more than {_MOST_ELEMENTS} elements. Simplify it")
        return count

    drawn(root, 0)
    for each in root.iter():  # Browsers forgive a missing namespace.
        each.tag = each.tag if each.tag.startswith("{") else _NAMESPACE + each.tag
    return root


def _references(element: ElementTree.Element) -> list[str]:
    keys = []
    for attribute, value in element.attrib.items():
        if _name(attribute) != "href" or _name(element.tag) in ("a", "script"):
            keys += _REFERENCE.findall(value)
        elif value.strip().startswith("#"):
            keys.append(value.strip()[1:])
        elif not re.match(r"\s*data:(image/(png|jpe?g|gif|webp)|font/)", value):
            raise Unreadable("links to another file or an address. Embed that as a PNG or as paths")
    return keys


def _name(qualified: str) -> str:
    return qualified.rpartition("}")[2]
