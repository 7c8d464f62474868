"""DXF (release 12): the outline as it is seen from above, for a saw or a laser."""

from typing import BinaryIO

import numpy as np

from ..geometry.numbers import sides
from ..geometry.plate import Plate
from ..geometry.polygons import area, circle_through, rectangle, silhouette
from ..geometry.pose import has_flat_back
from ..geometry.relief import Relief
from .mould import Body, Mould, unsuitable

_MILLIMETRES, _CLOSED = 4, 1


def export_dxf(body: Body, name: str, stream: BinaryIO) -> list[str]:
    loops = _outline(body, name)
    _write(loops, stream)
    size = sides(np.ptp(np.concatenate(loops), axis=0))
    return [f"It is {size}, as seen on the shaped face, with no allowance for the cut."]


def export_mask(
    body: Body, name: str, stream: BinaryIO, size: tuple[float, float] | None = None
) -> list[str]:
    """Without a `size`, it is twice as large as the piece."""
    loops = _outline(body, name)
    outer = np.array(size or 2 * np.ptp(np.concatenate(loops), axis=0))
    _write([rectangle(outer), *loops], stream)
    notes = [f"It is {sides(outer)}, with an opening for the piece and no allowance for the cut."]
    notes += ["Make it larger if its shadow does not cover the picture."] * (size is None)
    return notes + ["Cover the piece's holes too."] * any(area(each) < 0 for each in loops)


def _write(loops: list[np.ndarray], stream: BinaryIO) -> None:
    groups: list[object] = [0, "SECTION", 2, "HEADER", 9, "$ACADVER", 1, "AC1009"]
    groups += [9, "$INSUNITS", 70, _MILLIMETRES, 0, "ENDSEC", 0, "SECTION", 2, "ENTITIES"]
    for loop in loops:
        if circle := circle_through(np.vstack([loop, loop[0]])):
            groups += [0, "CIRCLE", 8, 0, *_point(circle[0]), 40, f"{circle[1]:.6f}"]
            continue
        groups += [0, "POLYLINE", 8, 0, 66, 1, *_point(np.zeros(2)), 70, _CLOSED]
        groups += [each for point in loop for each in (0, "VERTEX", 8, 0, *_point(point))]
        groups += [0, "SEQEND", 8, 0]
    stream.write("".join(f"{each}\r\n" for each in (*groups, 0, "ENDSEC", 0, "EOF")).encode())


def _outline(body: Body, name: str) -> list[np.ndarray]:
    if isinstance(body, Mould):
        return [rectangle(body.size), *_outline(body.casting, name)]
    if plate := Plate.of(body):
        return plate.loops
    if isinstance(body, Relief) or not has_flat_back(body):
        raise unsuitable(name, "An outline", "a flat back")
    return silhouette(body.blank)


def _point(point: np.ndarray) -> tuple[object, ...]:
    return 10, f"{point[0]:.6f}", 20, f"{point[1]:.6f}", 30, "0.0"
