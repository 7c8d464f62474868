"""Steps that several of our geometry node groups take."""

from typing import Any

import numpy as np

from .node_builder import NodeBuilder


def geometry_of(builder: NodeBuilder, holder: Any) -> Any:
    return builder.node("GeometryNodeObjectInfo", {"Object": holder}).outputs["Geometry"]


def attribute(builder: NodeBuilder, name: str, data_type: str) -> Any:
    return builder.value("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=data_type)


def matrix_of(builder: NodeBuilder, matrix: np.ndarray) -> Any:
    return builder.value("FunctionNodeCombineMatrix", dict(enumerate(matrix.T.ravel().tolist())))


def transformed(builder: NodeBuilder, geometry: Any, matrix: Any) -> Any:
    """The outside stays outside, even in a mirror image."""
    inputs = {0: geometry, "Transform": matrix}
    geometry = builder.value("GeometryNodeTransform", inputs, mode="MATRIX")
    x, y, z = (
        builder.value("FunctionNodeTransformDirection", {0: axis, 1: matrix})
        for axis in np.eye(3).tolist()
    )
    volume = builder.vector_math("DOT_PRODUCT", builder.vector_math("CROSS_PRODUCT", x, y), z)
    flipped = builder.value("GeometryNodeFlipFaces", {0: geometry})
    return switched(builder, builder.math("LESS_THAN", volume, 0), flipped, geometry)


def switched(
    builder: NodeBuilder, condition: Any, then: Any, otherwise: Any, kind: str = "GEOMETRY"
) -> Any:
    """Only the one that is chosen is computed. None is the kind's zero."""
    inputs = {0: condition, "True": then} | ({} if otherwise is None else {"False": otherwise})
    return builder.value("GeometryNodeSwitch", inputs, input_type=kind)


def moved_point(builder: NodeBuilder, point: Any, matrix: Any) -> Any:
    return builder.value("FunctionNodeTransformPoint", {0: point, 1: matrix})


def product(builder: NodeBuilder, left: Any, right: Any) -> Any:
    return builder.value("FunctionNodeMatrixMultiply", {0: left, 1: right})


def inverse(builder: NodeBuilder, matrix: Any) -> Any:
    return builder.value("FunctionNodeInvertMatrix", {0: matrix})


def vertex_count(builder: NodeBuilder, mesh: Any) -> Any:
    return builder.value("GeometryNodeAttributeDomainSize", {0: mesh})


def vertex_at(builder: NodeBuilder, mesh: Any, index: Any) -> Any:
    inputs = {0: mesh, "Value": builder.value("GeometryNodeInputPosition"), "Index": index}
    return builder.value("GeometryNodeSampleIndex", inputs, data_type="FLOAT_VECTOR")


def joined(builder: NodeBuilder, *geometries: Any) -> Any:
    """In this order. The first mesh gives its material slots and its choice of attributes."""
    join = builder.node("GeometryNodeJoinGeometry")
    for each in reversed(geometries):
        builder.connect(join.inputs[0], each)
    return join.outputs[0]
