"""A picture as a caller of the library gives it: a file's name, an array, or a PIL image."""

from os import PathLike
from pathlib import Path
from typing import TypeAlias

from numpy.typing import ArrayLike

from ..backend import windows
from ..job.description import Picture
from .flags import PathName
from .pictures import GivenPicture, of_file, picture_or_text

PictureSource: TypeAlias = PathName | ArrayLike


def picture_from(given: PictureSource) -> GivenPicture:
    if isinstance(given, str | PathLike):
        return of_file(Path(given))
    windows.check_runtime()
    from ..image.in_memory import as_file

    name, content, aspect = as_file(given)
    return GivenPicture(Picture(name, name), content, lambda: aspect)


def picture_or_words(
    picture: PictureSource | None, text: str | None, font: PathName | None
) -> GivenPicture:
    if picture is not None and text is None and font is None:
        return picture_from(picture)
    # Any picture is a mistake by now, which this names.
    return picture_or_text(None if picture is None else Path(), text, Path(font) if font else None)
