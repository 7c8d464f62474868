"""Reading a picture as the light that it asks for, and writing a prediction."""

import io
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ..errors import ReslrbError
from ..job import files
from .color import to_bytes, to_linear

_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF", "TGA")
_ZIP_SIGNATURE = b"PK"


def read_picture(path: Path, name: str, longest: int) -> np.ndarray:
    """Linear RGB by [row, column], top row first, `longest` pixels along its longer side.

    Transparent is no light.
    """
    content = files.read(path)
    if content.startswith(_ZIP_SIGNATURE) and path.suffix == ".npz":
        light = _fitted(_from_pixels(path).transpose(2, 0, 1), longest)
    else:
        light = _decode(content, name, longest)
    if not light.max() > 0:
        raise ReslrbError(
            f'The picture "{name}" is all black, so it asks for no light. '
            "Use one with bright parts, or invert it."
        )
    return light


def resized(light: np.ndarray, width: int, height: int, is_smooth: bool = False) -> np.ndarray:
    """Each new pixel holds the light of the area that it covers, or if smooth, is interpolated."""
    if light.ndim == 3:
        return np.dstack(
            [resized(band, width, height, is_smooth) for band in light.transpose(2, 0, 1)]
        )
    image = Image.fromarray(light.astype(np.float32))
    method = Image.Resampling.BILINEAR if is_smooth else Image.Resampling.BOX
    return np.array(image.resize((width, height), method))


def to_png(light: np.ndarray) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(to_bytes(light[..., 0] if light.shape[2] == 1 else light)).save(stream, "PNG")
    return stream.getvalue()


def write_exr(path: Path, light: np.ndarray) -> None:
    import mitsuba as mi

    halves = np.clip(light, 0, np.finfo(np.float16).max).astype(np.float16, order="C")
    stream = mi.MemoryStream()
    mi.Bitmap(halves).write(stream, mi.Bitmap.FileFormat.OpenEXR)
    files.write(path, stream.raw_buffer())


def _from_pixels(path: Path) -> np.ndarray:
    """What the add-on writes for an image that has no file."""
    rgba, is_srgb = files.read_arrays(path, "rgba", "is_srgb").values()
    if rgba.shape[2:] != (4,) or not rgba.size or is_srgb.shape:
        raise files.damaged(path)
    rgba = np.maximum(rgba, 0)
    colors = to_linear(rgba[..., :3]) if is_srgb else rgba[..., :3]
    return np.asarray(colors * rgba[..., 3:])


def _fitted(bands: Iterable[np.ndarray], longest: int) -> np.ndarray:
    def fitted(band: np.ndarray) -> np.ndarray:
        rows, columns = (max(1, round(side * longest / max(band.shape))) for side in band.shape)
        return resized(band, columns, rows)

    return np.dstack(list(map(fitted, bands)))


def _decode(content: bytes, name: str, longest: int) -> np.ndarray:
    try:
        with warnings.catch_warnings(action="ignore"):
            with Image.open(io.BytesIO(content), formats=_FORMATS) as check:
                check.verify()
            with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
                return _fitted(_bands(ImageOps.exif_transpose(image)), longest)
    except UnidentifiedImageError:
        problem = "is not a picture that can be read. Save it as PNG or JPEG"
    except Image.DecompressionBombError:
        problem = "has too many pixels. Scale it down"
    except Exception:  # Pillow's decoders raise nearly every type for a damaged file.
        problem = "is damaged or cut short. Save or copy it again"
    raise ReslrbError(f'The picture "{name}" {problem}.')


def _bands(image: Image.Image) -> Iterator[np.ndarray]:
    """One at a time, so that a large photograph is never held as floats in colour."""
    if image.mode == "F":
        yield from [np.maximum(np.nan_to_num(np.asarray(image), posinf=0), 0)] * 3
    elif image.mode.startswith("I"):
        yield from [to_linear(np.clip(np.asarray(image, np.float32) / 65535, 0, 1))] * 3
    else:
        curve = to_linear(np.arange(256, dtype=np.float32) / 255) / 255
        *colors, alpha = image.convert("RGBA").split()
        yield from (curve[np.asarray(band)] * np.asarray(alpha) for band in colors)
