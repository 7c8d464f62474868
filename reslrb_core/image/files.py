"""Resizing light, and writing it to a file."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from ..storage import files
from .color import to_bytes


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
    """`light` has three channels, or four with alpha."""
    import OpenEXR

    halves = np.clip(light, 0, np.finfo(np.float16).max).astype(np.float16, order="C")
    channels, stream = {"RGBA"[: halves.shape[2]]: halves}, io.BytesIO()
    OpenEXR.File({"compression": OpenEXR.PIZ_COMPRESSION}, channels).write(stream)
    files.write(path, stream.getvalue())
