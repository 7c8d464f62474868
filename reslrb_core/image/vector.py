"""Pictures that have no pixels of their own, drawn with about `longest` along their longer side."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO
from xml.etree.ElementTree import Element, tostring

import numpy as np
from PIL import Image

from .raster import Raster, Unreadable, raster_of
from .resvg import rendered
from .svg import MOST_BYTES, checked_svg, name_of, total, view_box

MOST_PDF_BYTES = 100 * 10**6

# resvg passes over these without a word.
_UNDRAWN_TEXT = {"flowRoot": "flowed text", "foreignObject": "text in HTML", "textArea": "text"}
_UNDRAWN_PAINT = ("meshgradient", "meshGradient", "mesh", "hatch", "solidcolor", "solidColor")
# A pass is one step of a filter over the whole page. One around a shape counts as a tenth.
_MOST_PASSES, _PASSES_AROUND_A_SHAPE = 200, 0.1
_FILTERED_PIXELS, _LEAST_FILTERED_SIDE = 10**7, 384


def draw_svg(stream: BinaryIO, longest: int, needed: int) -> Raster:
    """Filters are slow, so with many of them it is drawn less finely, if need be than `needed`."""
    root = checked_svg(stream.read(MOST_BYTES + 1))
    if lost := next(_undrawn(root), None):
        raise Unreadable(f"holds {lost}, which cannot be drawn. Convert that to paths or a bitmap")
    if view_box(root):
        del root.attrib["width"], root.attrib["height"]
    if passes := _filter_passes(root):
        longest = min(
            longest, max(math.isqrt(int(_FILTERED_PIXELS / passes)), _LEAST_FILTERED_SIDE)
        )
    image, warnings = rendered(root, longest)
    if "non-scaling-stroke" in tostring(root, "unicode"):
        warnings.append(
            "has strokes that do not scale, and may differ in width. Make paths of them"
        )
    if longest < needed:
        warnings.append(
            f"has so many filters, such as blurs, that it is drawn only {longest} pixels across. "
            "For more, export it as PNG"
        )
    return replace(_drawn(image), warnings=tuple(warnings))


def _undrawn(element: Element) -> Iterator[str]:
    name = name_of(element.tag)
    if element.get("display") == "none" or re.search(r"display:\s*none", element.get("style", "")):
        return
    if name in _UNDRAWN_TEXT and "".join(element.itertext()).strip():
        yield _UNDRAWN_TEXT[name]
    if name in _UNDRAWN_PAINT:
        yield f"a {name}"
    for each in element:
        # In a switch, what needs an extension is followed by what to draw in its place.
        if name != "switch" or each.get("requiredExtensions") is None:
            yield from _undrawn(each)


def _filter_passes(root: Element) -> float:
    page = math.prod(view_box(root) or (1, 1))

    def passes(element: Element) -> float:
        if name_of(element.tag) != "filter":
            return 0
        if element.get("filterUnits") != "userSpaceOnUse":
            return len(element) * _PASSES_AROUND_A_SHAPE
        sides = [re.fullmatch(r"\d*\.?\d+", element.get(key, "")) for key in ("width", "height")]
        area = math.prod(float(side[0]) if side else page for side in sides)
        return len(element) * min(area / page, 1)

    if (found := total(root, passes, _MOST_PASSES)) > _MOST_PASSES:
        raise Unreadable("has too many filters, such as blurs and shadows. Export it as PNG")
    return found


def draw_pdf(stream: BinaryIO, longest: int) -> Raster:
    """Its first page. Bare paper is transparent."""
    import pypdfium2

    if len(content := stream.read(MOST_PDF_BYTES + 1)) > MOST_PDF_BYTES:
        raise Unreadable(f"has more than {MOST_PDF_BYTES // 10**6} MB. Save its first page alone")
    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise Unreadable("is encrypted. Save it without a password") from None
        raise
    with document:
        page = document[0]
        bitmap = page.render(longest / max(page.get_size()), fill_color=(0, 0, 0, 0))
        return _drawn(bitmap.to_pil())


def _drawn(image: Image.Image) -> Raster:
    rgba = np.array(image.convert("RGBA"))
    if not rgba[..., 3].any():
        raise Unreadable("draws nothing. Check that its shapes lie on its page, and are visible")
    return raster_of(rgba)
