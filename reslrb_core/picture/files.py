"""Reading a picture as the light that it asks for, and writing a prediction."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ..errors import ReslrbError
from ..job import files
from .color import LUMINANCE, to_bytes, to_linear

_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF", "TGA")
_ZIP_SIGNATURE = b"PK"


def read_luminance(path: Path, name: str) -> np.ndarray:
    """Linear luminance by [row, column], top row first, from 0 to 1. Transparent is no light."""
    content = files.read(path)
    if content.startswith(_ZIP_SIGNATURE) and path.suffix == ".npz":
        light = _from_pixels(path)
    else:
        light = _decode(content, name)
    if not light.max() > 0:
        raise ReslrbError(
            f'The picture "{name}" is all black, so it asks for no light. '
            "Use one with bright parts, or invert it."
        )
    return np.asarray(light / max(light.max(), 1), np.float32)


def resized(light: np.ndarray, width: int, height: int) -> np.ndarray:
    """Box filtered, so that each new pixel holds the light of the area that it covers."""
    image = Image.fromarray(light.astype(np.float32))
    return np.array(image.resize((width, height), Image.Resampling.BOX))


def write_png(path: Path, light: np.ndarray) -> None:
    with files.writing(path) as stream:
        Image.fromarray(to_bytes(light)).save(stream, "PNG")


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
    return np.asarray(colors @ LUMINANCE * rgba[..., 3])


def _decode(content: bytes, name: str) -> np.ndarray:
    try:
        with warnings.catch_warnings(action="ignore"):
            with Image.open(io.BytesIO(content), formats=_FORMATS) as check:
                check.verify()
            with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
                return _luminance(ImageOps.exif_transpose(image))
    except UnidentifiedImageError:
        problem = "is not a picture that can be read. Save it as PNG or JPEG"
    except Image.DecompressionBombError:
        problem = "has too many pixels. Scale it down"
    except Exception:  # Pillow's decoders raise nearly every type for a damaged file.
        problem = "is damaged or cut short. Save or copy it again"
    raise ReslrbError(f'The picture "{name}" {problem}.')


def _luminance(image: Image.Image) -> np.ndarray:
    if image.mode == "F":
        return np.maximum(np.nan_to_num(np.asarray(image), posinf=0), 0)
    if image.mode.startswith("I"):
        return to_linear(np.clip(np.asarray(image, np.float32) / 65535, 0, 1))
    # One band at a time, so that a large photograph is never held as floats in colour.
    curve = to_linear(np.arange(256, dtype=np.float32) / 255)
    *colors, alpha = image.convert("RGBA").split()
    light = np.zeros((image.height, image.width), np.float32)
    for band, weight in zip(colors, LUMINANCE, strict=True):
        light += (weight * curve)[np.asarray(band)]
    light *= np.asarray(alpha)
    light /= 255
    return light
