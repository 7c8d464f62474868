"""Binary STL."""

from typing import BinaryIO

import numpy as np

from ..geometry.mesh import Mesh, normalized

FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
HEADER_BYTES = 80

_FACETS_AT_ONCE = 2**17


def write_stl(mesh: Mesh, stream: BinaryIO) -> None:
    stream.write(b"ResLRB caustic, in millimetres".ljust(HEADER_BYTES))
    stream.write(len(mesh.faces).to_bytes(4, "little"))
    for start in range(0, len(mesh.faces), _FACETS_AT_ONCE):
        part = Mesh(mesh.vertices, mesh.faces[start : start + _FACETS_AT_ONCE])
        facets = np.zeros(len(part.faces), FACET)
        facets["normal"] = normalized(part.area_vectors())
        facets["corners"] = part.vertices[part.faces]
        stream.write(facets.tobytes())
