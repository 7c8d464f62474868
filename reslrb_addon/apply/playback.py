"""Nodes that read a relief for each frame. All of them lie in the .blend file, 4 bytes a point."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...reslrb_core.geometry.relief import Relief
from .geometry_nodes import attribute, geometry_of, matrix_of, moved_point, vertex_at
from .grids import RISE
from .meshes import Holders
from .node_builder import NodeBuilder

_BLENDED = "blended"
# For each neighbour, a polynomial in the place between the middle two.
_LINEAR = np.array([[-1, 1], [1, 0]])
_CATMULL_ROM = np.array([[-1, 2, -1, 0], [3, -5, 0, 2], [-3, 4, 1, 0], [1, -1, 0, 0]]) / 2
_B_SPLINE = np.array([[-1, 3, -3, 1], [3, -6, 0, 4], [-3, 3, 3, 1], [1, 0, 0, 0]]) / 6
# In cells: the sigma with which the edge of the shaped part is blurred.
_EDGE = 4
# In cells: how near to a face its vertices lie. All others of a solid are further from it.
_ON_FACE = 0.25


@dataclass(frozen=True)
class Film:
    """Reliefs, and when each of them shows."""

    layers: Sequence[Callable[[], Sequence[np.ndarray]]]
    """Each reads what a fit adds to the heights of the faces."""
    frames: Mapping[int, tuple[int, int, float]]
    """Two layers, and how far the first has turned into the second. Other frames have no relief."""
    span: range
    """Before it and after it, its ends are held."""


class FaceFilm:
    """A film on one face, as fields of a place in the geometry's coordinates."""

    def __init__(
        self, builder: NodeBuilder, grid: Any, relief: Relief, choice: Any, less: Any = 0
    ) -> None:
        """`grid` holds the layers. The `relief` leads to the geometry's coordinates."""
        self._builder, self.relief = builder, relief
        self.axis = relief.to_world[:3, 2]
        """The way that one millimetre of height goes."""
        first, second, morph = builder.node("ShaderNodeSeparateXYZ", {0: choice}).outputs
        names = (builder.value("FunctionNodeValueToString", {0: each}) for each in (first, second))
        start, end = (attribute(builder, name, "FLOAT") for name in names)
        rise = builder.math("MULTIPLY_ADD", builder.math("SUBTRACT", end, start), morph, start)
        inputs = {0: grid, "Name": _BLENDED, "Value": builder.math("SUBTRACT", rise, less)}
        self._grid = builder.value("GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT")
        to_cells = np.diag([*(1 / relief.cell()), 1, 1])
        to_cells[:2, 3] = np.divide(relief.size, 2) / relief.cell()
        self._to_cells = matrix_of(builder, to_cells @ np.linalg.inv(relief.to_world))

    def rise(self, place: Any, softness: Any = None) -> Any:
        """In millimetres. Between the grid's points, its slopes need a cubic.

        A `softness` from 0 to 1 leads from the cubic through those points to their B-spline.
        """
        return self._sampled(attribute(self._builder, _BLENDED, "FLOAT"), place, softness)

    def depth(self, place: Any) -> Any:
        """How many millimetres the place lies below the relief's own heights."""
        builder = self._builder
        own = _parts(builder, moved_point(builder, place, self._to_cells))[2]
        return builder.math("SUBTRACT", self._sampled(_held(builder)[2], place), own)

    def is_shaped(self, place: Any) -> Any:
        """From 0 to 1: whether any frame has a relief there."""
        return self._sampled(_held(self._builder)[1], place)

    def _sampled(self, value: Any, place: Any, softness: Any = None) -> Any:
        builder, (rows, columns) = self._builder, self.relief.heights.shape
        x, y, _ = _parts(builder, moved_point(builder, place, self._to_cells))
        across, total = self._taps(x, columns, softness), 0
        for row, row_weight in self._taps(y, rows, softness):
            along = 0
            for column, weight in across:
                index = builder.math("MULTIPLY_ADD", row, columns, column)
                inputs = {0: self._grid, "Value": value, "Index": index}
                tap = builder.value("GeometryNodeSampleIndex", inputs, data_type="FLOAT")
                along = builder.math("MULTIPLY_ADD", tap, weight, along)
            total = builder.math("MULTIPLY_ADD", along, row_weight, total)
        return total

    def _taps(self, place: Any, count: int, softness: Any) -> list[tuple[Any, Any]]:
        """Along one axis: the neighbours' numbers, and their weights."""
        builder, kernel, taps = self._builder, _LINEAR.tolist(), []
        if softness is not None:
            kernel = [
                [builder.math("MULTIPLY_ADD", softness, b - a, a) for a, b in pairs]
                for pairs in np.dstack([_CATMULL_ROM, _B_SPLINE]).tolist()
            ]
        below, past = builder.math("FLOOR", place), builder.math("FRACT", place)
        for offset, (weight, *lower) in enumerate(kernel, 1 - len(kernel) // 2):
            for coefficient in lower:
                weight = builder.math("MULTIPLY_ADD", weight, past, coefficient)
            inputs = {0: builder.math("ADD", below, offset), "Max": count - 1}
            taps.append((builder.value("ShaderNodeClamp", inputs), weight))
        return taps


def face_films(
    builder: NodeBuilder,
    holders: Holders,
    film: Film,
    reliefs: Sequence[Relief],
    shown: Iterable[np.ndarray],
) -> list[FaceFilm]:
    """`shown` has the rises that the geometry holds already."""
    grids = [holders.of_points(np.zeros((each.heights.size, 3)), "reliefs") for each in reliefs]
    are_shaped = [np.zeros(each.heights.shape, bool) for each in reliefs]
    for number, read in enumerate(film.layers):
        for grid, is_shaped, rise in zip(grids, are_shaped, read(), strict=True):
            layer = grid.data.attributes.new(str(number), "FLOAT", "POINT")
            layer.data.foreach_set("value", rise.astype("f4").ravel())
            is_shaped |= rise != 0
    for grid, is_shaped, relief, rise in zip(grids, are_shaped, reliefs, shown, strict=True):
        held = np.dstack([rise, _blurred(is_shaped), relief.heights]).astype("f4")
        grid.data.attributes["position"].data.foreach_set("vector", held.ravel())
    less = _held(builder)[0]
    on_grid = partial(FaceFilm, builder, choice=_choice(builder, holders, film), less=less)
    return [on_grid(geometry_of(builder, g), r) for g, r in zip(grids, reliefs, strict=True)]


def played(builder: NodeBuilder, solid: Any, faces: Sequence[FaceFilm], has_rise: bool) -> Any:
    """A designed solid, with the relief of the present frame in the place of its own."""
    place = builder.value("GeometryNodeInputPosition")
    for face in faces:
        nearest = _ON_FACE * face.relief.cell().min()
        is_on = builder.math("COMPARE", face.depth(place), 0, nearest)
        rise = builder.math("MULTIPLY", face.rise(place), is_on)
        way = builder.vector_math("MULTIPLY", face.axis.tolist(), rise)
        if has_rise:
            whole = builder.vector_math("ADD", attribute(builder, RISE, "FLOAT_VECTOR"), way)
            inputs = {0: solid, "Name": RISE, "Value": whole}
            solid = builder.value(
                "GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT_VECTOR"
            )
        solid = builder.value("GeometryNodeSetPosition", {0: solid, "Offset": way})
    return solid


def _choice(builder: NodeBuilder, holders: Holders, film: Film) -> Any:
    """The present frame's entry. A layer that does not exist reads as zero."""
    entries = np.array([film.frames.get(number, (-1, -1, 0)) for number in film.span], float)
    frame = builder.math("ROUND", builder.node("GeometryNodeInputSceneTime").outputs["Frame"])
    inputs = {0: builder.math("SUBTRACT", frame, film.span.start), "Max": len(entries) - 1}
    table = geometry_of(builder, holders.of_points(entries, "frames"))
    return vertex_at(builder, table, builder.value("ShaderNodeClamp", inputs))


def _blurred(values: np.ndarray) -> np.ndarray:
    offsets = (np.subtract.outer(*[np.arange(count)] * 2) / _EDGE for count in values.shape)
    weights = (np.exp(-np.minimum(each**2 / 2, 30)) for each in offsets)
    along_y, along_x = (each / each.sum(axis=1, keepdims=True) for each in weights)
    return np.asarray(along_y @ values @ along_x.T)


def _held(builder: NodeBuilder) -> Any:
    """A grid's positions hold the rise that is shown already, where it is shaped, and heights."""
    return _parts(builder, builder.value("GeometryNodeInputPosition"))


def _parts(builder: NodeBuilder, vector: Any) -> Any:
    return builder.node("ShaderNodeSeparateXYZ", {0: vector}).outputs
