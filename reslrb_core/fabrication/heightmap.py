"""A 16-bit grey PNG of a face, as seen from above. Blender's Python has no Pillow of its own."""

import struct
import zlib
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from ..geometry.plate import Plate, height_map
from ..geometry.relief import Relief
from .mould import Body, Mould, unsuitable

_WHITE = 65535


def export_heightmap(body: Body, name: str, stream: BinaryIO) -> list[str]:
    if isinstance(body, Mould):
        relief, outside = height_map(body.casting, body.size), body.height
    elif (plate := Plate.of(body)) and len(body.reliefs) == 1:
        relief, outside = height_map(body, plate.size()), 0
    else:
        raise unsuitable(name, "A height map", "one shaped face, a flat back and upright sides")
    relief = replace(relief, heights=np.nan_to_num(relief.heights, nan=outside))
    _write_png(relief, stream)
    return [_scale_of(relief)]


def _scale_of(relief: Relief) -> str:
    (width, length), heights = relief.size, relief.heights
    return (
        f"Black is {heights.min():.6f} mm and white {heights.max():.6f} mm above the flat back, "
        f"linearly. The outermost pixels' centres span {width:g} x {length:g} mm."
    )


def _write_png(relief: Relief, stream: BinaryIO) -> None:
    heights = relief.heights[::-1].astype(float)
    levels = np.round((heights - heights.min()) * _WHITE / (np.ptp(heights) or 1)).astype(">u2")
    # Each row starts with the number of its filter, which is none.
    rows = np.pad(levels.view(np.uint8), ((0, 0), (1, 0)))
    per_metre = np.round(1000 / relief.cell()).astype(int)
    stream.write(b"\x89PNG\r\n\x1a\n")
    for kind, content in (
        (b"IHDR", struct.pack(">IIBBBBB", *heights.shape[::-1], 16, 0, 0, 0, 0)),
        (b"pHYs", struct.pack(">IIB", *per_metre, 1)),
        (b"tEXt", b"Description\0" + _scale_of(relief).encode()),
        (b"IDAT", zlib.compress(rows.tobytes())),
        (b"IEND", b""),
    ):
        stream.write(struct.pack(">I", len(content)) + kind + content)
        stream.write(struct.pack(">I", zlib.crc32(kind + content)))
