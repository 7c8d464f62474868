"""A picture file as the light that it asks for."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

import numpy as np

from ..errors import ReslrbError
from ..storage import files, sizes
from .color import to_linear, to_srgb
from .files import resized
from .formats import open_picture
from .profiles import linearizer
from .raster import CHANNELS, Header, Linearizer, Raster, Unreadable

_STRIP_PIXELS = 2**20
_BLACK = 1e-7
_MEASURING_PIXELS = 256
# In linear light, and as shares of the pixels.
_PAPER, _INK, _NEARLY_ALL, _SOME = 0.8, 0.2, 0.95, 0.002
# Of the shorter side, and of the pixels in that rim.
_RIM, _INK_IN_RIM = 0.05, 0.25
_INVERT = "invert it (--invert, or Invert)"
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


def aspect_of(path: Path, name: str) -> float:
    """Its width over its height, when it is upright."""
    with _decoding(path, name) as stream:
        header = _checked_header(stream, name)
        if header.aspect:
            return header.aspect
        raster = header.decode()
    turns, _ = _TURNS.get(raster.orientation, (0, False))
    return raster.height / raster.width if turns % 2 else raster.width / raster.height


def read_picture(
    path: Path,
    name: str,
    longest: int,
    invert: bool = False,
    warn: Callable[[str], object] = lambda hint: None,
) -> np.ndarray:
    """Linear RGB by [row, column], upright, `longest` pixels along its longer side.

    Transparent is no light, inverted or not.
    """
    with _decoding(path, name) as stream:
        raster = _checked_header(stream, name, longest).decode()
        linear = linearizer(raster)
    light, alpha = _light_of(raster, linear, longest, invert)
    if not light.max() > _BLACK:
        remedy = "do not invert it" if invert else f"for a dark logo, {_INVERT}"
        raise ReslrbError(
            f'The picture "{name}" is all black or transparent{" once inverted" * invert}, '
            f"so it asks for no light. Use one with bright parts, or {remedy}."
        )
    # Warnings go on the workshop's sheet, and older jobs name a picture by its whole path.
    name = PureWindowsPath(name).name
    for warning in raster.warnings:
        warn(f'The picture "{name}" {warning}.')
    if not invert and _is_dark_logo(light.max(axis=2), alpha):
        warn(f'"{name}" looks like a dark logo. To paint the logo in light, {_INVERT}.')
    return light


def _is_dark_logo(light: np.ndarray, alpha: np.ndarray) -> bool:
    """Whether it has ink on a white ground, or is mostly ink on a transparent one."""
    is_border, is_drawn = np.ones(light.shape, bool), alpha > 0.5
    is_border[1:-1, 1:-1] = False
    is_ink = is_drawn & (light < _INK * alpha)
    if np.mean(light[is_border] > _PAPER) > _NEARLY_ALL:
        # Thin white lines along the edges of a dark picture are no ground.
        rim = max(1, round(_RIM * min(light.shape)))
        is_border[:rim] = is_border[-rim:] = is_border[:, :rim] = is_border[:, -rim:] = True
        is_ground = is_ink.mean() < 0.5 or is_ink[is_border].mean() < _INK_IN_RIM
        return bool(is_ground and is_ink.mean() > _SOME)
    return bool(not is_drawn[is_border].all() and is_ink.sum() > is_drawn.sum() / 2)


def _checked_header(stream: BinaryIO, name: str, longest: int = _MEASURING_PIXELS) -> Header:
    header = open_picture(stream, longest)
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
    raster: Raster, linear: Linearizer, longest: int, invert: bool
) -> tuple[np.ndarray, np.ndarray]:
    """And its alpha. A strip at a time, so that a large photograph is never held as floats."""
    sides = raster.width, raster.height
    columns, rows = (max(1, round(side * longest / max(sides))) for side in sides)
    step, strips = max(1, _STRIP_PIXELS // raster.width), []
    for top in range(0, raster.height, step):
        colors, alpha = _split(raster, raster.rows(slice(top, min(top + step, raster.height))))
        light = np.maximum(linear(colors), 0)
        if invert:
            light = to_linear(1 - to_srgb(light))
        strip = resized(light * alpha, columns, len(light))
        cover = resized(alpha, columns, len(light)) if alpha.ndim else np.ones_like(strip[..., :1])
        strips.append(np.dstack([strip, cover]))
    light = resized(np.concatenate(strips), columns, rows)
    turns, is_mirrored = _TURNS.get(raster.orientation, (0, False))
    upright = np.rot90(light[:, ::-1] if is_mirrored else light, turns)
    rgb = np.broadcast_to(upright[..., :-1], (*upright.shape[:2], 3))
    return np.array(rgb, order="C"), upright[..., -1]


def _split(raster: Raster, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Colours and alpha, where 1 is white and opaque."""
    if values.dtype.kind == "f":
        values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    else:
        values = values.astype(np.float32) / np.float32(raster.white or np.iinfo(values.dtype).max)
    colors, alpha = np.split(values, [CHANNELS[raster.model]], axis=2)
    if not alpha.size:
        return colors, np.array(1, np.float32)
    alpha = np.clip(alpha, 0, 1)
    return colors / np.where(alpha > 0, alpha, 1) if raster.is_premultiplied else colors, alpha
