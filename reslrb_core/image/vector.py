"""Pictures that have no pixels of their own, drawn with about `longest` along their longer side."""

import io
from typing import BinaryIO
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from .raster import Raster, Unreadable, raster_of
from .svg import MOST_BYTES, checked_svg
from .typesetting import own_font

MOST_PDF_BYTES = 100 * 10**6

_GENERIC_FAMILIES = ("font", "serif", "sans_serif", "cursive", "fantasy", "monospace")


def draw_svg(stream: BinaryIO, longest: int) -> Raster:
    """Text whose font is not installed is set in ours."""
    import resvg_py

    root = checked_svg(stream.read(MOST_BYTES + 1))
    if root.get("viewBox"):
        root.attrib = {key: v for key, v in root.items() if key not in ("width", "height")}
    has_text = root.find(".//{*}text") is not None
    png = resvg_py.svg_to_bytes(
        ElementTree.tostring(root, "unicode"),
        width=longest,
        height=longest,
        dpi=96,
        skip_system_fonts=not has_text,
        font_files=[own_font(""), own_font("Bold")],
        **{f"{each}_family": "Source Sans Pro" for each in _GENERIC_FAMILIES},  # type: ignore[arg-type]
    )
    return _drawn(Image.open(io.BytesIO(png)))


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
