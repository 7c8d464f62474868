"""A shape as one face over a flat back, which moulds and some formats need."""

from dataclasses import replace

import numpy as np

from ..errors import ReslrbError
from ..geometry.carving import Carving, Shape
from ..geometry.measures import faces_of
from ..geometry.relief import Relief

_FLAT = 1e-4  # of the piece's size


def mould_of(shape: Shape, name: str) -> Relief:
    """Turned over about y, so that its face is up. Its floor is as thick as the piece's."""
    relief = as_height_field(shape, name, "A mould")
    heights = relief.heights[:, ::-1].astype(float)
    floor = heights[heights > 0].min()
    return replace(relief, heights=floor + heights.max() - heights, to_world=np.eye(4))


def as_height_field(shape: Shape, name: str, what: str) -> Relief:
    """Zero outside its outline."""
    if isinstance(shape, Carving) and not _has_flat_back_and_upright_sides(shape):
        raise unsuitable(name, what, "one shaped face over a flat back")
    ((relief, heights),) = faces_of(shape)
    return replace(relief, heights=np.nan_to_num(heights))


def _has_flat_back_and_upright_sides(carving: Carving) -> bool:
    if len(carving.reliefs) != 1:
        return False
    (relief,), is_kept = carving.reliefs, carving.patches < 0
    blank = carving.blank.transformed(np.linalg.inv(relief.to_world))
    is_raised = blank.vertices[blank.faces, 2].max(axis=1) > _FLAT * max(relief.size)
    leaning = np.abs(blank.area_vectors()[is_kept & is_raised, 2]).sum()
    return bool(leaning < _FLAT * np.prod(relief.size))


def unsuitable(name: str, what: str, needs: str) -> ReslrbError:
    return ReslrbError(
        f'{what} needs {needs}, which "{name}" is not. Export it as stl, 3mf or obj.'
    )
