"""The formats that a shape is exported in: in millimetres, and lying on its back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from ..geometry.carving import Shape
from ..geometry.mesh import Mesh
from .heightmap import export_heightmap
from .obj import write_obj
from .step import export_step
from .stl import write_stl
from .three_mf import write_3mf

Format = str
"""A key of `FORMATS`."""

Writer = Callable[[Shape, str, BinaryIO], list[str]]
"""Takes a shape and its name. Returns what the user should know of the file."""


@dataclass(frozen=True)
class Exporter:
    label: str
    description: str
    suffix: str
    write: Writer


def _of_solid(write_mesh: Callable[[Mesh, BinaryIO], None]) -> Writer:
    def write(shape: Shape, name: str, stream: BinaryIO) -> list[str]:
        frame = shape.reliefs[0].to_world if shape.reliefs else np.eye(4)
        write_mesh(shape.solid().transformed(np.linalg.inv(frame)), stream)
        return []

    return write


# The command and the add-on list these. Add new ones last: the add-on numbers them in order.
FORMATS = {
    "stl": Exporter("STL", "Triangles, for printing", ".stl", _of_solid(write_stl)),
    "3mf": Exporter("3MF", "Triangles with their units, compressed", ".3mf", _of_solid(write_3mf)),
    "obj": Exporter("OBJ", "Triangles, as text", ".obj", _of_solid(write_obj)),
    "step": Exporter("STEP", "A smooth solid, for machining", ".step", export_step),
    "heightmap": Exporter("Height map", "A 16-bit PNG", ".png", export_heightmap),
}
