"""A picture file's numbers, with what it says of their meaning."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

Model = Literal["gray", "rgb", "cmyk"]
CHANNELS: dict[Model, int] = {"gray": 1, "rgb": 3, "cmyk": 4}
Linearizer = Callable[[np.ndarray], np.ndarray]
"""From a picture's colours, where 1 is white, to linear light with sRGB's primaries."""


class Unreadable(Exception):
    """Its text ends the sentence "The picture ...", and gives the remedy."""


@dataclass(frozen=True)
class Raster:
    rows: Callable[[slice], np.ndarray]
    """By row, column and channel, with any alpha last. Integers span their type's range."""
    width: int
    height: int
    model: Model
    is_linear: bool = False
    is_premultiplied: bool = False
    profile: bytes | None = None
    space: Linearizer | None = None
    """From the file's colour tags. It goes before a profile."""
    orientation: int = 1
    """As in EXIF."""
    white: int | None = None
    """For integers that use fewer bits than their type has."""
    warnings: tuple[str, ...] = ()
    """Each ends the sentence "The picture ..."."""


@dataclass(frozen=True)
class Header:
    """The size that a file claims, which is checked before any memory is spent on decoding it."""

    width: int
    height: int
    decode: Callable[[], Raster]
    aspect: float | None = None
    """Of the upright picture, where the head of the file tells it."""


def raster_of(values: np.ndarray, model: Model | None = None, **meaning: object) -> Raster:
    """Unless it is told otherwise, floats are linear."""
    values = np.atleast_3d(values)
    height, width, channels = values.shape
    model = model or ("rgb" if channels > 2 else "gray")
    has_channels = channels - CHANNELS[model] in (0, 1)
    if not (values.size and has_channels and values.dtype.kind in "iuf"):
        raise Unreadable("holds no pixels of a kind that can be read. Save it as RGB or grey")
    meaning = {"is_linear": values.dtype.kind == "f"} | meaning
    return Raster(values.__getitem__, width, height, model, **meaning)  # type: ignore[arg-type]
