"""A piece that lies flat and has upright sides, as its outline and its two faces."""

from dataclasses import dataclass, replace

import numpy as np

from .carving import Carving, Shape
from .displacement import Displacement
from .mesh import Mesh, moved
from .polygons import area, rectangle
from .pose import FLAT
from .relief import Relief
from .spline import Spline
from .topology import loops_of, open_edges

Face = Relief | float
"""A shaped one, or the height of a flat one."""


@dataclass(frozen=True)
class Plate:
    loops: list[np.ndarray]
    lower: Face
    upper: Face

    @classmethod
    def of(cls, lying: Shape) -> "Plate | None":
        """None if it is no plate."""
        if isinstance(lying, Relief):
            corners = np.pad(rectangle(lying.size), ((0, 0), (0, 1)))
            loops, level = [moved(corners, lying.to_world)[:, :2]], float(lying.to_world[2, 3])
        elif _has_upright_sides(lying):
            patch = lying.blank.faces[lying.patches == 0]
            loops = [lying.blank.vertices[each, :2] for each in loops_of(open_edges(patch))]
            level = float(lying.reliefs[0].to_world[2, 3])
        else:
            return None
        first = lying.reliefs[0]
        second: Face = lying.reliefs[1] if lying.reliefs[1:] else level
        if lying.reliefs[0].to_world[2, 2] > 0:
            return cls(loops, second, first)
        return cls([each[::-1] for each in loops], first, second)

    def size(self) -> np.ndarray:
        return np.asarray(np.ptp(np.concatenate(self.loops), axis=0))

    def area(self) -> float:
        return sum(map(area, self.loops))


def height_map(lying: Shape, size: np.ndarray, index: int = 0) -> Relief:
    """Of a level shaped face, seen from above over this size. Not a number outside the face."""
    relief, is_whole = lying.reliefs[index], isinstance(lying, Relief)
    if is_whole and np.allclose(relief.to_world, np.eye(4)) and np.allclose(size, relief.size):
        return relief
    columns, rows = np.maximum(np.round(size / relief.cell().min()).astype(int), 1) + 1
    plan = Relief((size[0], size[1]), np.zeros((rows, columns)), np.eye(4))
    places = on_relief(relief, plan.points().reshape(-1, 3)[:, :2])
    is_inside = (np.abs(places - 0.5) <= 0.5 + 1e-9).all(axis=1)
    if isinstance(lying, Carving):
        inside = lying.cut(index, relief.heights.shape).inside
        column, row = np.round(np.clip(places, 0, 1) * np.subtract(inside.shape[::-1], 1)).T
        is_inside &= inside[row.astype(int), column.astype(int)] > 0
    heights = np.full(len(places), np.nan)
    heights[is_inside] = Spline.fitted_to(relief.heights.astype(float)).at(places[is_inside])
    heights = relief.to_world[2, 3] + relief.to_world[2, 2] * heights
    return Relief(plan.size, heights.reshape(rows, columns), np.eye(4))


def on_relief(relief: Relief, plan: np.ndarray) -> np.ndarray:
    """Points of the plan, in the unit square that a level relief spans."""
    local = (plan - relief.to_world[:2, 3]) @ relief.to_world[:2, :2]
    return np.asarray(local / relief.size + 0.5)


def _has_upright_sides(carving: Carving) -> bool:
    """And a flat back, unless that is shaped too."""
    ways = np.array([each.to_world[2, 2] for each in carving.reliefs])
    if type(carving) is not Carving or not ways.size or np.abs(ways).min() < 1 - FLAT:
        return False
    blank: Mesh = carving.blank
    plan, heights = blank.area_vectors()[:, 2], blank.vertices[blank.faces, 2]
    back, face = carving.reliefs[0].to_world[2, 3], plan[carving.patches == 0].sum()
    is_back = np.abs(heights - back).max(axis=1) < FLAT * max(carving.reliefs[0].size)
    is_other = is_back if len(ways) == 1 else carving.patches == 1
    leaning = np.abs(plan[(carving.patches != 0) & ~is_other]).sum()
    return bool(leaning + abs(face + plan[is_other].sum()) < 10 * FLAT * abs(face))


def relief_map(lying: Shape, size: np.ndarray, index: int) -> tuple[Relief, bool]:
    """A face's `height_map`, and whether it counts from the modelled surface, not a flat back."""
    if not isinstance(lying, Displacement):
        return height_map(lying, size, index), False
    found = height_map(lying.with_heights(index, lying.distances(index)), size, index)
    return replace(found, heights=found.heights - lying.reliefs[index].to_world[2, 3]), True
