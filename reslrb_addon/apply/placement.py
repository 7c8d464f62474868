"""Nodes that find where an object's mesh has gone since a fit.

Apply Scale, Apply Rotation and Set Origin move a mesh within its object, and tell no modifier.
So a result keeps the vertices that it was made for, and compares them with those that it is given.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...reslrb_core.geometry.mesh import Mesh, normalized
from .geometry_nodes import (
    geometry_of,
    matrix_of,
    moved_point,
    product,
    switched,
    vertex_at,
    vertex_count,
)
from .meshes import Holders
from .node_builder import NodeBuilder

# Of the mesh's size.
_SAME = 1e-4
_MOST_COMPARED = 100_000


@dataclass(frozen=True)
class Placement:
    matrix: Any
    """From the object's coordinates at the fit to its present ones."""
    is_found: Any


def placement(
    builder: NodeBuilder,
    mesh: Any,
    versions: Sequence[Mesh],
    pose: np.ndarray,
    holders: Holders,
    otherwise: Any,
) -> Placement:
    """`mesh` is a socket, which was one of `versions` at the fit: a viewport's or a render's.

    If it is no moved copy of any of them, the matrix is `otherwise`.
    """
    matrix, is_found = otherwise, 0
    for then in {each.vertices.tobytes(): each for each in versions if each.faces.size}.values():
        candidate = _by_anchors(builder, mesh, then, pose[:3, :3])
        agrees = _agrees(builder, mesh, then.vertices, candidate, holders)
        matrix = switched(builder, agrees, candidate, matrix, "MATRIX")
        is_found = builder.math("MAXIMUM", is_found, agrees)
    return Placement(matrix, is_found)


def by_bounds(builder: NodeBuilder, mesh: Any, points: np.ndarray) -> Any:
    """The matrix from the box around `points` to that around the mesh."""
    bounds = builder.node("GeometryNodeBoundBox", {0: mesh}).outputs
    sides = np.ptp(points, axis=0)
    is_flat = sides < _SAME * sides.max()
    scale = builder.vector_math(
        "MULTIPLY_ADD",
        builder.vector_math("SUBTRACT", bounds["Max"], bounds["Min"]),
        (~is_flat / np.where(is_flat, 1, sides)).tolist(),
        is_flat.astype(float).tolist(),
    )
    shift = builder.vector_math("MULTIPLY_ADD", scale, (-points.min(0)).tolist(), bounds["Min"])
    return builder.value("FunctionNodeCombineTransform", {"Translation": shift, "Scale": scale})


def _by_anchors(builder: NodeBuilder, mesh: Any, then: Mesh, to_world: np.ndarray) -> Any:
    first, *others = _anchors(then.vertices @ to_world.T)
    origin = vertex_at(builder, mesh, first)
    axes = [builder.vector_math("SUBTRACT", vertex_at(builder, mesh, i), origin) for i in others]
    old_axes = list(then.vertices[others].astype(float) - then.vertices[first])
    if len(axes) == 2:
        axes.append(_out_of_plane(builder, mesh, *axes))
        normal = normalized(then.area_vectors()[0])
        area = np.linalg.norm(np.cross(*(np.array(old_axes) @ to_world.T)))
        old_axes.append(normal * area**0.5 / np.linalg.norm(to_world @ normal))
    entries = {
        4 * column + row: value
        for column, vector in enumerate([*axes, origin])
        for row, value in enumerate(builder.node("ShaderNodeSeparateXYZ", {0: vector}).outputs)
    }
    old = np.eye(4)
    old[:3] = np.transpose([*old_axes, then.vertices[first]])
    now = builder.value("FunctionNodeCombineMatrix", entries)
    return product(builder, now, matrix_of(builder, np.linalg.pinv(old)))


def _anchors(points: np.ndarray) -> list[int]:
    """Four vertices that span the mesh, or three if it is flat."""
    chosen = [int(np.argmax(np.linalg.norm(points - points.mean(axis=0), axis=1)))]
    left, size = points - points[chosen[0]], np.ptp(points, axis=0).max()
    while len(chosen) < 4:
        distances = np.linalg.norm(left, axis=1)
        if len(chosen) == 3 and distances.max() < _SAME * size:
            break
        chosen.append(int(np.argmax(distances)))
        way = normalized(left[chosen[-1]])
        left = left - np.outer(left @ way, way)
    return chosen


def _out_of_plane(builder: NodeBuilder, mesh: Any, first: Any, second: Any) -> Any:
    """A sheet does not show how it was scaled across itself, so that is measured in the world."""
    owner = builder.node("GeometryNodeObjectInfo", {0: builder.value("GeometryNodeSelfObject")})
    inputs = {0: mesh, "Value": builder.value("GeometryNodeInputNormal")}
    normal = builder.value(
        "GeometryNodeSampleIndex", inputs, data_type="FLOAT_VECTOR", domain="FACE"
    )
    a, b, across = (
        builder.value("FunctionNodeTransformDirection", {0: each, 1: owner.outputs["Transform"]})
        for each in (first, second, normal)
    )
    area = builder.vector_math("DISTANCE", builder.vector_math("CROSS_PRODUCT", a, b), 0)
    length = builder.vector_math("DISTANCE", across, 0)
    return builder.vector_math(
        "MULTIPLY", normal, builder.math("DIVIDE", builder.math("SQRT", area), length)
    )


def _agrees(
    builder: NodeBuilder, mesh: Any, points: np.ndarray, matrix: Any, holders: Holders
) -> Any:
    step = len(points) // _MOST_COMPARED + 1
    kept = geometry_of(builder, holders.of_points(points[::step], "blank"))
    index = builder.math("MULTIPLY", builder.value("GeometryNodeInputIndex"), step)
    expected = moved_point(builder, builder.value("GeometryNodeInputPosition"), matrix)
    miss = builder.vector_math("DISTANCE", expected, vertex_at(builder, mesh, index))
    worst = builder.node("GeometryNodeAttributeStatistic", {0: kept, "Attribute": miss})
    bounds = builder.node("GeometryNodeBoundBox", {0: mesh}).outputs
    size = builder.vector_math("DISTANCE", bounds["Min"], bounds["Max"])
    return builder.math(
        "MULTIPLY",
        builder.math("LESS_THAN", worst.outputs["Max"], builder.math("MULTIPLY", size, _SAME)),
        builder.math("COMPARE", vertex_count(builder, mesh), len(points), 0.5),
    )
