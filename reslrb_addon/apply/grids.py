"""A solid's height fields as heights alone: 4 bytes a vertex in a .blend file, where a mesh has 95.

Nodes make the faces again, and weld them to the rest of the solid.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...reslrb_core.geometry.mesh import Mesh, moved
from ...reslrb_core.geometry.relief import Relief
from .geometry_nodes import geometry_of, joined, matrix_of, transformed, vertex_at
from .meshes import Holders
from .node_builder import NodeBuilder

RISE = "reslrb_rise"
"""An attribute that holds the way from a vertex's place of rest."""

# In cells. An outline's points keep four times as far from the grid's.
_SAME_PLACE = 0.005
_OUTSIDE = -1e30


@dataclass(frozen=True)
class Grids:
    reliefs: Sequence[Relief]
    are_used: Sequence[np.ndarray]
    """For each relief, the corners of those cells that are wholly in the solid, within its rim."""
    is_left: np.ndarray
    """Which of the solid's faces are in none of those cells."""

    @classmethod
    def of(cls, solid: Mesh, reliefs: Sequence[Relief]) -> "Grids":
        is_left, are_used = np.ones(len(solid.faces), bool), []
        for relief in reliefs:
            numbers = _grid_numbers(solid.vertices, relief)
            is_used = np.zeros(relief.heights.shape, bool)
            is_used.flat[numbers[numbers >= 0]] = True
            # The rim stays a mesh, which can mark it as sharp.
            is_used[[0, -1]] = is_used[:, [0, -1]] = False
            is_whole = is_used[:-1, :-1] & is_used[:-1, 1:] & is_used[1:, :-1] & is_used[1:, 1:]
            # Both facets of a cell have its first point as their lowest.
            cells = numbers[solid.faces].min(axis=1)
            is_left &= (cells < 0) | ~np.pad(is_whole, (0, 1)).ravel()[cells]
            around = np.pad(is_whole, 1)
            are_used.append(around[:-1, :-1] | around[:-1, 1:] | around[1:, :-1] | around[1:, 1:])
        return cls(reliefs, are_used, is_left)

    def surfaces(
        self, builder: NodeBuilder, holders: Holders, rest_heights: Sequence[np.ndarray]
    ) -> list[Any]:
        """Sockets with the whole cells. Given `rest_heights`, they have the attribute RISE."""
        surfaces = []
        for index, (relief, is_used) in enumerate(zip(self.reliefs, self.are_used, strict=True)):
            rows, columns = relief.heights.shape
            inputs: dict[Any, Any] = dict(enumerate([*relief.size, columns, rows]))
            grid = builder.value("GeometryNodeMeshGrid", inputs)
            height = _field(builder, holders, np.where(is_used, relief.heights, _OUTSIDE))
            offset = builder.value("ShaderNodeCombineXYZ", {2: height})
            grid = builder.value("GeometryNodeSetPosition", {0: grid, "Offset": offset})
            if rest_heights:
                rise = _field(builder, holders, relief.heights - rest_heights[index])
                way = builder.vector_math("MULTIPLY", relief.to_world[:3, 2].tolist(), rise)
                inputs = {0: grid, "Name": RISE, "Value": way}
                grid = builder.value(
                    "GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT_VECTOR"
                )
            inputs = {0: grid, "Selection": builder.math("LESS_THAN", height, _OUTSIDE / 2)}
            grid = builder.value("GeometryNodeDeleteGeometry", inputs)
            grid = builder.value("GeometryNodeSetShadeSmooth", {0: grid})
            surfaces.append(transformed(builder, grid, matrix_of(builder, relief.to_world)))
        return surfaces

    def welded(self, builder: NodeBuilder, parts: Sequence[Any]) -> Any:
        is_open = builder.math("LESS_THAN", builder.value("GeometryNodeInputMeshEdgeNeighbors"), 2)
        on_seam = builder.value(
            "GeometryNodeFieldOnDomain", {0: is_open}, domain="EDGE", data_type="BOOLEAN"
        )
        distance = _SAME_PLACE * min(relief.cell().min() for relief in self.reliefs)
        inputs = {0: joined(builder, *parts), "Selection": on_seam, "Distance": distance}
        return builder.value("GeometryNodeMergeByDistance", inputs)


def _grid_numbers(vertices: np.ndarray, relief: Relief) -> np.ndarray:
    """Which of the relief's points each vertex is, or -1."""
    local, cell = moved(vertices, np.linalg.inv(relief.to_world)), relief.cell()
    columns, rows = np.round((local[:, :2] + np.divide(relief.size, 2)) / cell).astype(int).T
    numbers = np.ravel_multi_index((rows, columns), relief.heights.shape, mode="clip")
    misses = np.abs(relief.points().reshape(-1, 3)[numbers] - local).max(axis=1)
    return np.where(misses < _SAME_PLACE / 10 * cell.min(), numbers, -1)


def _field(builder: NodeBuilder, holders: Holders, values: np.ndarray) -> Any:
    """On the points of a Grid node. They are kept three to a vertex."""
    triples = np.pad(values.T.ravel(), (0, -values.size % 3)).reshape(-1, 3)
    kept = geometry_of(builder, holders.of_points(triples, "heights"))
    index = builder.value("GeometryNodeInputIndex")
    triple = vertex_at(builder, kept, builder.math("FLOOR", builder.math("DIVIDE", index, 3)))
    place = builder.math("MODULO", index, 3)
    picks = {axis: builder.math("COMPARE", place, axis, 0.5) for axis in range(3)}
    return builder.vector_math("DOT_PRODUCT", triple, builder.value("ShaderNodeCombineXYZ", picks))
