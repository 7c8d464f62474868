"""Text as a picture: white, centred line by line, on black."""

import io
import math
import unicodedata

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..storage.lettering import Lettering
from .raster import Unreadable

_MEASURING_SIZE = 100
_MARGIN = 0.06  # of the longer side
_NO_LETTER = "\uffff"
_MOST_NAMED = 12


def own_font(weight: str = "Bold") -> str:
    import font_source_sans_pro

    return str(font_source_sans_pro.font_files_otf[f"SourceSansPro{weight}"])


def typeset(lettering: Lettering, longest: int) -> np.ndarray:
    """Grey bytes, with about `longest` pixels across. It is never taller than it is wide."""
    lines = unicodedata.normalize("NFC", lettering.text).expandtabs(4).splitlines()
    text, font = "\n".join(lines), _font(lettering, _MEASURING_SIZE)
    _check_letters("".join(lines), font)
    left, top, right, bottom = _bounds(text, font)
    extent = max(right - left, bottom - top, 1)
    # A font has a least size, so a long text is drawn larger than it is needed.
    font = _font(lettering, max(_MEASURING_SIZE * longest / extent, 4))
    left, top, right, bottom = _bounds(text, font)
    sides = np.array([max(right - left, bottom - top), bottom - top])
    width, height = map(math.ceil, sides + 2 * _MARGIN * sides.max() + 1)
    image = Image.new("L", (width, height))
    corner = (width - left - right) / 2, (height - top - bottom) / 2
    ImageDraw.Draw(image).multiline_text(
        corner, text, 255, font, spacing=font.size / 4, align="center"
    )
    return np.asarray(image)


def named_letters(letters: list[str]) -> str:
    """The first few, with their code points, for a message."""
    names = [f"{each * each.isprintable()} (U+{ord(each):04X})".strip() for each in letters]
    return ", ".join(names[:_MOST_NAMED]) + " and more" * (len(names) > _MOST_NAMED)


def _font(lettering: Lettering, size: float) -> ImageFont.FreeTypeFont:
    try:
        return ImageFont.truetype(
            io.BytesIO(lettering.font) if lettering.font else own_font(), size
        )
    except OSError:
        raise Unreadable("has a font that cannot be read. Use a TTF or OTF file") from None


def _bounds(text: str, font: ImageFont.FreeTypeFont) -> tuple[float, float, float, float]:
    canvas = ImageDraw.Draw(Image.new("L", (1, 1)))
    return canvas.multiline_textbbox((0, 0), text, font, spacing=font.size / 4, align="center")


def _check_letters(text: str, font: ImageFont.FreeTypeFont) -> None:
    """A font draws the same sign for each letter that it lacks."""
    if font.layout_engine != ImageFont.Layout.RAQM and any(map(_needs_shaping, text)):
        raise Unreadable("is in a script that needs the library FriBiDi. Install it, or use a PNG")
    plain = font.font_variant(layout_engine=ImageFont.Layout.BASIC)
    sign = bytes(plain.getmask(_NO_LETTER))
    lacking = [
        each
        for each in dict.fromkeys(text)
        if (sign or not each.isspace())
        and not (font.layout_engine == ImageFont.Layout.RAQM and _is_invisible(each))
        and bytes(plain.getmask(each)) == sign
    ]
    if lacking:
        raise Unreadable(
            f"has letters that the font {font.getname()[0]} lacks: {named_letters(lacking)}. "
            "Choose a font that has them (--font, or Font)"
        )


def _needs_shaping(letter: str) -> bool:
    """Whether it runs from right to left, or is a vowel sign that joins another letter."""
    return unicodedata.bidirectional(letter) in ("R", "AL") or unicodedata.category(letter) == "Mc"


def _is_invisible(letter: str) -> bool:
    """Spaces, joiners and variation selectors, for which shaping needs no sign."""
    return unicodedata.category(letter) in ("Zs", "Cf") or "\ufe00" <= letter <= "\ufe0f"
