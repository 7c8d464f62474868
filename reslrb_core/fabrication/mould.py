"""A mould to cast a piece in, with its hollow facing up."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import ReslrbError
from ..geometry.carving import Shape
from ..geometry.measures import Measures
from ..geometry.mesh import Mesh
from ..geometry.numbers import plain
from ..geometry.plate import Plate
from ..geometry.polygons import rectangle, triangulated
from ..geometry.pose import FLAT, placed
from ..geometry.relief import Relief
from ..geometry.topology import loops_of, open_edges, quads

USUAL_WALLS = 5.0


@dataclass(frozen=True)
class Mould:
    """A block on z = 0, less the casting, whose back is level with the top of its walls."""

    casting: Shape
    size: np.ndarray
    height: float

    def solid(self) -> Mesh:
        casting = self.casting.solid()
        rise = casting.vertices[casting.faces, 2].min(axis=1) - self.height
        hollow = casting.faces[rise < -FLAT * self.size.max()][:, ::-1]
        count, rims = len(casting.vertices), loops_of(open_edges(hollow)[:, ::-1])
        corners = [
            np.pad(rectangle(self.size), ((0, 0), (0, 1)), constant_values=z)
            for z in (0, self.height)
        ]
        vertices = np.concatenate([casting.vertices, *corners])
        low, high = count + np.arange(4), count + np.arange(4, 8)
        top = np.concatenate([high, *rims])[triangulated([vertices[n, :2] for n in (high, *rims)])]
        sides = quads(low, np.roll(low, -1), np.roll(high, -1), high)
        faces = np.concatenate([hollow, top, sides, quads(*low[::-1])], dtype=np.int32)
        return Mesh(vertices, faces).compacted()


Body = Shape | Mould
"""What a file holds."""


def mould_of(lying: Shape, name: str, walls: float | None) -> tuple[Relief | Mould, str]:
    """Turned over about y, with a floor as thick as the piece. Also returns a note on it."""
    if not (plate := Plate.of(lying)) or len(lying.reliefs) > 1:
        raise unsuitable(name, "A mould", "one shaped face, a flat back and upright sides")
    measures = Measures.of(lying)
    height = measures.thinnest + measures.thickest
    negative = tuple(replace(each, heights=height - each.heights) for each in lying.reliefs)
    turned = negative[0] if isinstance(lying, Relief) else replace(lying, reliefs=negative)
    hollow = Measures.of(turned).tightest_hollow
    note = f"The mould's tightest hollow is {plain(hollow)} mm." if hollow < np.inf else ""
    if isinstance(turned, Relief) and walls is None:
        return replace(turned, heights=turned.heights[:, ::-1]), note
    over = np.diag([-1.0, 1, -1, 1])
    over[2, 3] = height
    return Mould(placed(lying, over), plate.size() + 2 * (walls or USUAL_WALLS), height), note


def unsuitable(name: str, what: str, needs: str) -> ReslrbError:
    return ReslrbError(
        f'{what} needs {needs}, which "{name}" does not have. Export it as stl, 3mf or obj.'
    )
