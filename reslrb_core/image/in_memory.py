"""Between the arrays and PIL images of the library's callers, and the picture files of a job."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ..errors import ReslrbError
from ..storage import files, sizes
from .color import to_linear

_PNG_MODES, _TIFF_MODES = ("1", "L", "LA", "P", "RGB", "RGBA"), ("CMYK", "LAB")
# For each count of channels, the ones that are red, green, blue and alpha. -1 is opaque.
_RGBA = {1: [0, 0, 0, -1], 2: [0, 0, 0, 1], 3: [0, 1, 2, -1], 4: [0, 1, 2, 3]}


def as_file(picture: object) -> tuple[str, bytes, float]:
    """The file's name, its content, and the picture's width over its height."""
    if isinstance(picture, Image.Image):
        return _of_image(picture)
    values = _checked(picture)
    if values.dtype == np.uint8:
        return _of_image(Image.fromarray(values[..., 0] if values.shape[2] == 1 else values))
    is_srgb = values.dtype.kind == "u"
    light = values.astype(np.float32) / np.float32(np.iinfo(values.dtype).max if is_srgb else 1)
    rgba = np.dstack([light, np.ones_like(light[..., :1])])[..., _RGBA[light.shape[2]]]
    content = files.pack_arrays({"rgba": rgba, "is_srgb": np.array(is_srgb)})
    return "picture.npz", content, values.shape[1] / values.shape[0]


def light_of_png(path: Path) -> np.ndarray:
    """Linear RGB, of a file that `to_png` wrote."""
    with files.reading(path) as stream:
        try:
            encoded = np.asarray(Image.open(stream, formats=["PNG"]).convert("RGB"), np.float32)
        except (OSError, SyntaxError):
            raise files.damaged(path) from None
    return to_linear(encoded / 255)


def _of_image(image: Image.Image) -> tuple[str, bytes, float]:
    _check_size(*image.size)
    try:
        upright = ImageOps.exif_transpose(image)
    except (OSError, ValueError) as error:
        raise ReslrbError(f"`picture` cannot be loaded: {error}. Open the image again.") from None
    if upright.mode[0] in "IF":
        return as_file(np.asarray(upright))
    if upright.mode not in (*_PNG_MODES, *_TIFF_MODES):
        upright = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
    kind, stream = "tiff" if upright.mode in _TIFF_MODES else "png", io.BytesIO()
    upright.save(stream, kind, icc_profile=image.info.get("icc_profile"))
    return f"picture.{kind}", stream.getvalue(), upright.width / upright.height


def _checked(picture: object) -> np.ndarray:
    """By row, column and channel: floats, booleans, or unsigned integers of 8 or 16 bits."""
    try:
        values = np.asarray(picture)
    except ValueError:
        raise ReslrbError("`picture` has rows of different lengths. Give a whole array.") from None
    if values.dtype.kind not in "biuf":
        raise ReslrbError(
            "`picture` is no picture. Give a file's name, an array of real numbers or a PIL image."
        )
    if not (values.ndim == 2 or (values.ndim == 3 and values.shape[2] in _RGBA)):
        raise ReslrbError(
            f"`picture` has the shape {values.shape}. Give rows x columns, or rows x columns x "
            "channels, with 1 to 4 channels."
        )
    _check_size(values.shape[1], values.shape[0])
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all() or high > float(np.finfo(np.float32).max):
        raise ReslrbError("`picture` holds NaN or infinity. Give finite numbers.")
    if low < 0:
        raise ReslrbError(f"`picture` holds {low:g}, and light is never negative. Clip it at 0.")
    if values.dtype.kind in "iu" and (values.dtype.kind, values.itemsize) != ("u", 2):
        # NumPy's own integers have 64 bits, whatever they stand for.
        if high > 255:
            raise ReslrbError(
                f"`picture` holds {values.dtype} up to {high:g}, so its white is unknown. Give "
                "sRGB as uint8 or uint16, or linear light as floats."
            )
        values = values.astype(np.uint8)
    return np.atleast_3d(values)


def _check_size(width: int, height: int) -> None:
    if not width * height:
        raise ReslrbError(f"`picture` has {width} x {height} pixels. Give it at least one.")
    sizes.check_pixels("picture", width, height)
