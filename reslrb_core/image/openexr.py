"""OpenEXR. Mitsuba decodes it, but tells nothing of a file's windows or depth."""

import os
import shutil
import struct
from typing import BinaryIO

import numpy as np

from .raster import Header, Raster, Unreadable, raster_of

_DEEP_FLAG = 0x800
_LONGEST_HEAD = 2**22


def open_exr(stream: BinaryIO) -> Header:
    """Of several parts or layers, the first. The picture is the display window."""
    head = stream.read(_LONGEST_HEAD)
    attributes = _attributes(head)
    if attributes.get(b"type", b"").startswith(b"deep") or head[5] << 8 == _DEEP_FLAG:
        raise Unreadable(
            "is a deep OpenEXR file, and no flat picture. Flatten it, and save it again"
        )
    data, display = (
        np.array(struct.unpack("<4i", attributes[key]), np.int64).reshape(2, 2)
        + np.array([[0], [1]])
        for key in (b"dataWindow", b"displayWindow")
    )
    width, height = np.maximum(data[1] - data[0], display[1] - display[0]).tolist()
    return Header(width, height, lambda: _displayed(_decoded(stream), data, display))


def _displayed(values: np.ndarray, data: np.ndarray, display: np.ndarray) -> Raster:
    if (data != display).any():
        width, height = display[1] - display[0]
        shown = np.zeros((height, width, values.shape[2]), values.dtype)
        shared = np.clip(data, display[0], display[1])
        (x, y), (x_end, y_end) = shared - display[0]
        left, top = shared[0] - data[0]
        shown[y:y_end, x:x_end] = values[top : top + y_end - y, left : left + x_end - x]
        values = shown
    return raster_of(values, is_premultiplied=True)


def _attributes(head: bytes) -> dict[bytes, bytes]:
    attributes, at = {}, 8
    while head[at]:
        name_end = head.index(0, at)
        start = head.index(0, name_end + 1) + 5
        name, at = head[at:name_end], start + struct.unpack("<I", head[start - 4 : start])[0]
        attributes[name] = head[start:at]
    return attributes


def _decoded(stream: BinaryIO) -> np.ndarray:
    import mitsuba as mi

    # On Windows, Mitsuba opens no path with letters beyond ASCII.
    stream.seek(0)
    copy = mi.MemoryStream(os.fstat(stream.fileno()).st_size)
    shutil.copyfileobj(stream, copy)
    copy.seek(0)
    layers = dict(mi.Bitmap(copy, mi.Bitmap.FileFormat.OpenEXR).split())
    formats = mi.Bitmap.PixelFormat
    colored = [
        name for name, each in layers.items() if each.pixel_format() in (formats.RGB, formats.RGBA)
    ]
    # Blender's multilayer files call the render itself "Combined".
    ranked = sorted(
        layers, key=lambda name: (name not in colored, name != "<root>", "Combined" not in name)
    )
    layer = layers[ranked[0]]
    if layer.pixel_format() in (formats.XYZ, formats.XYZA):
        layer = layer.convert(formats.RGBA, srgb_gamma=False)
    return np.atleast_3d(
        np.array(layer, np.float32 if layer.component_format() == mi.Struct.Type.UInt32 else None)
    )
