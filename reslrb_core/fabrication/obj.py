"""Wavefront OBJ."""

from typing import BinaryIO

import numpy as np

from ..geometry.mesh import Mesh
from .text import write_rows


def write_obj(mesh: Mesh, stream: BinaryIO) -> None:
    stream.write(b"# ResLRB caustic, in millimetres\n")
    write_rows(stream, "v %.9g %.9g %.9g\n", mesh.vertices.astype(np.float32))
    write_rows(stream, "f %d %d %d\n", mesh.faces + 1)
