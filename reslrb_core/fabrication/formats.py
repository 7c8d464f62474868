"""A shape as a file for a workshop: in millimetres, and lying on its back."""

from dataclasses import replace
from typing import BinaryIO, Literal, get_args

import numpy as np

from ..errors import ReslrbError
from ..geometry.carving import Carving, Shape
from ..geometry.measures import Measures, faces_of
from ..geometry.relief import Relief
from .heightmap import scale_of, write_heightmap
from .step import write_step
from .stl import write_stl
from .text_formats import write_3mf, write_obj

Format = Literal["stl", "3mf", "obj", "step", "heightmap"]
FORMATS: tuple[Format, ...] = get_args(Format)

_MESH_WRITERS = {"stl": write_stl, "3mf": write_3mf, "obj": write_obj}
_NOTICEABLE_SLOPE = 1e-3
_FLAT = 1e-4  # of the piece's size


def suffix_of(kind: Format) -> str:
    return ".png" if kind == "heightmap" else f".{kind}"


def write_shape(
    shape: Shape, name: str, kind: Format, negative: bool, stream: BinaryIO
) -> list[str]:
    """Returns what the user should know of the file."""
    notes = []
    if negative:
        shape = _mould(shape, name)
        notes.append(f"The mould's tightest hollow is {Measures.of(shape).tightest_hollow:.3g} mm.")
    if kind in _MESH_WRITERS:
        frame = shape.reliefs[0].to_world if shape.reliefs else np.eye(4)
        _MESH_WRITERS[kind](shape.solid().transformed(np.linalg.inv(frame)), stream)
    elif kind == "heightmap":
        relief = _as_height_field(shape, name, "A height map")
        write_heightmap(relief, stream)
        notes.append(scale_of(relief))
    elif isinstance(shape, Relief):
        notes.append(
            "A smooth face rounds off the creases that make true blacks, so a logo or lettering "
            "is hazier than from a mesh format."
        )
        if write_step(shape, name, stream) > _NOTICEABLE_SLOPE:
            notes.append(
                "The design relies on single facets, so the smooth solid's picture is grainier. "
                "For STEP, design with a cutter radius."
            )
    else:
        raise _no_height_field(name, "STEP", "a rectangular slab with one shaped face")
    return notes


def _mould(shape: Shape, name: str) -> Relief:
    """Turned over about y, so that its face is up. Its floor is as thick as the piece's."""
    relief = _as_height_field(shape, name, "A mould")
    heights = relief.heights[:, ::-1].astype(float)
    floor = heights[heights > 0].min()
    return replace(relief, heights=floor + heights.max() - heights, to_world=np.eye(4))


def _as_height_field(shape: Shape, name: str, what: str) -> Relief:
    """Zero outside its outline."""
    if isinstance(shape, Carving) and not _has_flat_back_and_upright_sides(shape):
        raise _no_height_field(name, what, "one shaped face over a flat back")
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


def _no_height_field(name: str, what: str, needs: str) -> ReslrbError:
    return ReslrbError(
        f'{what} needs {needs}, which "{name}" is not. Export it as stl, 3mf or obj.'
    )
