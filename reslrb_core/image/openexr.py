"""OpenEXR. Its own library tells the windows and the depth, and Mitsuba converts the colours."""

import os
import shutil
from typing import BinaryIO

import numpy as np

from .raster import Header, Raster, Unreadable, raster_of


def open_exr(stream: BinaryIO) -> Header:
    """Of several parts or layers, the first. The picture is the display window."""
    import OpenEXR

    header = OpenEXR.File(stream, header_only=True).header()
    if header["type"] in (OpenEXR.deepscanline, OpenEXR.deeptile):
        raise Unreadable(
            "is a deep OpenEXR file, and no flat picture. Flatten it, and save it again"
        )
    data, display = (np.add(header[f"{key}Window"], [[0], [1]]) for key in ("data", "display"))
    width, height = np.maximum(data[1] - data[0], display[1] - display[0]).tolist()
    aspect = float(np.divide(*(display[1] - display[0])))
    return Header(width, height, lambda: _displayed(_decoded(stream), data, display), aspect)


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


def _decoded(stream: BinaryIO) -> np.ndarray:
    """Dr.Jit may abort as it starts, unless the process has chosen its cache by then."""
    import drjit as dr
    import mitsuba as mi

    # Mitsuba's decoder waits for another thread of the pool, and one core has none.
    dr.set_thread_count(max(dr.thread_count(), 2))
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
