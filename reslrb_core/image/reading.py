"""A picture file as the light that it asks for."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..errors import ReslrbError
from ..storage import files, sizes
from .color import to_linear, to_srgb
from .files import resized
from .formats import open_picture
from .profiles import linearizer
from .raster import CHANNELS, Header, Raster, Unreadable

_STRIP_PIXELS = 2**20
_BLACK = 1e-7
# By EXIF orientation: quarter turns to the left, and whether a mirroring comes first.
_TURNS = {
    2: (0, True),
    3: (2, False),
    4: (2, True),
    5: (1, True),
    6: (3, False),
    7: (3, True),
    8: (1, False),
}


def check_picture(path: Path, name: str) -> None:
    """Refuses one that is too large, from the head of its file."""
    with _decoding(path, name) as stream:
        _checked_header(stream, name)


def read_picture(path: Path, name: str, longest: int, invert: bool = False) -> np.ndarray:
    """Linear RGB by [row, column], upright, `longest` pixels along its longer side.

    Transparent is no light, inverted or not.
    """
    with _decoding(path, name) as stream:
        raster = _checked_header(stream, name).decode()
        linear = linearizer(raster)
    light = _light_of(raster, linear, longest, invert)
    if not light.max() > _BLACK:
        remedy = (
            "do not invert it" if invert else "for a dark logo, invert it (--invert, or Invert)"
        )
        raise ReslrbError(
            f'The picture "{name}" is all black or transparent{" once inverted" * invert}, '
            f"so it asks for no light. Use one with bright parts, or {remedy}."
        )
    return light


def _checked_header(stream: BinaryIO, name: str) -> Header:
    header = open_picture(stream)
    sizes.check_pixels(name, header.width, header.height)
    return header


@contextmanager
def _decoding(path: Path, name: str) -> Iterator[BinaryIO]:
    """Blames the file for what fails in the block, so only decoders may run in it."""
    for chatty in ("tifffile", "imagecodecs"):
        logging.getLogger(chatty).disabled = True
    with files.reading(path) as stream, warnings.catch_warnings(action="ignore"):
        try:
            yield stream
            return
        except (ReslrbError, ImportError):
            raise
        except Unreadable as error:
            problem = str(error)
        except MemoryError:
            problem = "does not fit in memory. Scale it down"
        except Exception:  # Decoders raise nearly every type for a damaged file.
            problem = "is damaged or cut short. Save or copy it again"
    raise ReslrbError(f'The picture "{name}" {problem}.')


def _light_of(
    raster: Raster, linear: Callable[[np.ndarray], np.ndarray], longest: int, invert: bool
) -> np.ndarray:
    """A strip at a time, so that a large photograph is never held as floats."""
    sides = raster.width, raster.height
    columns, rows = (max(1, round(side * longest / max(sides))) for side in sides)
    step, strips = max(1, _STRIP_PIXELS // raster.width), []
    for top in range(0, raster.height, step):
        colors, alpha = _split(raster, raster.rows(slice(top, min(top + step, raster.height))))
        light = np.maximum(linear(colors), 0)
        if invert:
            light = to_linear(1 - to_srgb(light))
        strips.append(resized(light * alpha, columns, len(light)))
    light = resized(np.concatenate(strips), columns, rows)
    turns, is_mirrored = _TURNS.get(raster.orientation, (0, False))
    upright = np.rot90(light[:, ::-1] if is_mirrored else light, turns)
    return np.array(np.broadcast_to(upright, (*upright.shape[:2], 3)), order="C")


def _split(raster: Raster, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | int]:
    """Colours and alpha, where 1 is white and opaque."""
    if values.dtype.kind == "f":
        values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    else:
        values = values.astype(np.float32) / np.float32(raster.white or np.iinfo(values.dtype).max)
    colors, alpha = np.split(values, [CHANNELS[raster.model]], axis=2)
    if not alpha.size:
        return colors, 1
    alpha = np.clip(alpha, 0, 1)
    return colors / np.where(alpha > 0, alpha, 1) if raster.is_premultiplied else colors, alpha
