"""A picture or a text as a file of the job: its own bytes if it has any, for the worker to read."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.description import Picture
from ...reslrb_core.storage import files
from ...reslrb_core.storage.folder import picture_file_name
from ...reslrb_core.storage.lettering import MOST_FONT_BYTES, Lettering
from ...reslrb_core.storage.sequences import sequence_of
from ...reslrb_core.storage.sizes import MOST_PICTURE_BYTES
from .settings import required
from .working_space import to_rec709

# Formats that only Blender decodes.
_BLENDER_ENDINGS = (".dpx", ".cin", ".jp2", ".j2c", ".rgb", ".sgi", ".psd", ".dds")


def has_picture(entry: Any) -> bool:
    return bool(entry.text or entry.target)


def picture_of(entry: Any, number: int = 0) -> tuple[Picture, bytes]:
    """That of a target's settings, and the content of its file."""
    in_arrays = picture_file_name(Path("picture.npz"), number)
    if entry.text:
        is_chosen = entry.font and entry.font.filepath != "<builtin>"
        lettering = Lettering(
            entry.text, _content(entry.font, MOST_FONT_BYTES) if is_chosen else b""
        )
        return Picture(in_arrays, entry.text, entry.invert, is_text=True), lettering.pack()
    image = required(entry, "target")
    if image.source == "SEQUENCE":
        scene = entry.id_data
        path = shown_on(sequence_of_image(image), scene, scene.frame_current)
        return picture_of_file(path, entry.invert, number)
    path = file_of(image)
    if image.source != "FILE" or image.is_dirty or path.suffix.lower() in _BLENDER_ENDINGS:
        return Picture(in_arrays, image.name, entry.invert), _pack_pixels(image)
    picture = Picture(picture_file_name(path, number), image.name, entry.invert)
    return picture, _content(image, MOST_PICTURE_BYTES)


def picture_of_file(path: Path, invert: bool, number: int = 0) -> tuple[Picture, bytes]:
    picture = Picture(picture_file_name(path, number), path.name, invert)
    if path.suffix.lower() not in _BLENDER_ENDINGS:
        return picture, files.read(path, MOST_PICTURE_BYTES)
    image = bpy.data.images.load(str(path))
    try:
        in_arrays = picture_file_name(Path("picture.npz"), number)
        return replace(picture, file=in_arrays), _pack_pixels(image)
    finally:
        bpy.data.images.remove(image)


def sequence_of_image(image: Any) -> dict[int, Path]:
    if sequence := sequence_of(path := file_of(image)):
        return sequence
    raise ReslrbError(f'The files of "{image.name}" are missing: "{path}". Open it again.')


def shown_on(sequence: dict[int, Path], scene: Any, frame: int) -> Path:
    """Each file shows on the frame of its number, unless none could. It then starts on frame 1."""
    first, last = min(sequence), max(sequence)
    is_in_step = min(scene.frame_start, 1) <= first <= scene.frame_end
    return sequence[min(max(frame if is_in_step else frame - 1 + first, first), last)]


def even_picture() -> tuple[Picture, bytes]:
    content = files.pack_arrays({"rgba": np.ones((4, 4, 4)), "is_srgb": np.array(False)})
    return Picture("picture.npz", "the picture"), content


def file_of(image_or_font: Any) -> Path:
    return Path(bpy.path.abspath(image_or_font.filepath, library=image_or_font.library))


def _content(each: Any, most_bytes: int) -> bytes:
    if each.packed_file:
        return bytes(each.packed_file.data)
    if not (path := file_of(each)).is_file():
        raise ReslrbError(f'The file of "{each.name}" is missing: "{path}". Open it again.')
    return files.read(path, most_bytes)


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
        pixels[..., :3] = to_rec709(pixels[..., :3])
    is_srgb = not image.is_float and image.colorspace_settings.name == "sRGB"
    return files.pack_arrays({"rgba": pixels, "is_srgb": np.array(is_srgb)})
