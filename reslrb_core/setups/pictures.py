"""What a design is to paint, as a file for its job."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from ..backend import windows
from ..errors import ReslrbError
from ..job.description import Picture
from ..storage import files
from ..storage.folder import picture_file_name
from ..storage.lettering import MOST_FONT_BYTES, Lettering
from ..storage.sizes import MOST_PICTURE_BYTES

Aspect = Callable[[], float]
"""Width over height. It is called only where it is needed, since it may decode a picture."""

_GREY_PIXELS, _MEASURING_PIXELS = 64, 1024


@dataclass(frozen=True)
class GivenPicture:
    picture: Picture
    content: bytes
    aspect: Aspect


def picture_or_text(picture: Path | None, text: str | None, font: Path | None) -> GivenPicture:
    if (picture is None) == (text is None):
        raise ReslrbError("Name either a picture, or the words to paint with --text.")
    if picture is None:
        return _of_text(text or "", font)
    if font is not None:
        raise ReslrbError("--font is only for --text. Leave it out.")
    return of_file(picture)


def of_file(path: Path) -> GivenPicture:
    """It is checked first, so that one which is too large is not even copied."""
    windows.check_runtime()
    from ..image import reading

    reading.check_picture(path, str(path))
    picture = Picture(picture_file_name(path), path.name)
    aspect = cache(partial(reading.aspect_of, path, str(path)))
    return GivenPicture(picture, files.read(path, MOST_PICTURE_BYTES), aspect)


def even_grey(size: tuple[float, float]) -> GivenPicture:
    columns, rows = (max(1, round(_GREY_PIXELS * side / max(size))) for side in size)
    rgba = np.tile(np.array([0.2, 0.2, 0.2, 1], np.float32), (rows, columns, 1))
    content = files.pack_arrays({"rgba": rgba, "is_srgb": np.array(False)})
    return GivenPicture(Picture("picture.npz", "an even grey"), content, lambda: columns / rows)


def _of_text(text: str, font: Path | None) -> GivenPicture:
    from ..image.raster import Unreadable
    from ..image.typesetting import typeset

    if not (content := files.read(font, MOST_FONT_BYTES) if font else b"") and font:
        raise ReslrbError(f'The font "{font}" is empty. Use a TTF or OTF file.')
    lettering = Lettering(text, content)
    try:
        rows, columns = typeset(lettering, _MEASURING_PIXELS).shape
    except Unreadable as error:
        in_font = f' in "{font}"' if font else ""
        raise ReslrbError(f"The text{in_font} {error}.") from None
    picture = Picture("picture.npz", text, is_text=True)
    return GivenPicture(picture, lettering.pack(), lambda: columns / rows)
