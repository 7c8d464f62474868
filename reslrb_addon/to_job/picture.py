"""An image as a file in the job: its own bytes where it has them, so that the worker decodes it."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.description import Picture
from ...reslrb_core.storage import files
from ...reslrb_core.storage.folder import picture_file_name
from ...reslrb_core.storage.sizes import MOST_PICTURE_BYTES
from .context import ExportContext

# Formats that only Blender decodes.
_BLENDER_ENDINGS = (".dpx", ".cin", ".jp2", ".j2c", ".rgb", ".sgi", ".avif", ".psd", ".dds")


def export_picture(image: bpy.types.Image, number: int, export_context: ExportContext) -> Picture:
    path = Path(bpy.path.abspath(image.filepath, library=image.library))
    if image.source != "FILE" or image.is_dirty or path.suffix.lower() in _BLENDER_ENDINGS:
        return Picture(export_context.store("picture", _pack_pixels(image)), image.name)
    packed: Any = image.packed_file
    if not packed and not path.is_file():
        raise ReslrbError(f'The file of "{image.name}" is missing: "{path}". Open it again.')
    file = picture_file_name(path, number)
    export_context.inputs[file] = (
        bytes(packed.data) if packed else files.read(path, MOST_PICTURE_BYTES)
    )
    return Picture(file, image.name)


def read_pixels(image: Any) -> np.ndarray | None:
    """RGBA, top row first. None if Blender cannot load the image."""
    width, height = image.size
    if not width or image.channels != 4:
        return None
    pixels = np.empty((height, width, 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return np.nan_to_num(pixels[::-1], copy=False)


def _pack_pixels(image: Any) -> bytes:
    pixels = read_pixels(image)
    if pixels is None:
        raise ReslrbError(f'"{image.name}" is missing or cannot be read. Open it again, as a PNG.')
    if image.is_float:
        # Blender has multiplied the colours by alpha.
        pixels[..., :3] /= np.where(pixels[..., 3:] > 0, pixels[..., 3:], 1)
    is_srgb = not image.is_float and image.colorspace_settings.name == "sRGB"
    return files.pack_arrays({"rgba": pixels, "is_srgb": np.array(is_srgb)})
