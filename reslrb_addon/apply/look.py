"""Nodes that give a designed solid the UVs, materials and attributes of the artist's own mesh."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..to_job.blank import Attribute
from .geometry_nodes import attribute, switched
from .node_builder import NodeBuilder

# In millimetres.
_TOUCHING = 1e-3
# A corner is looked up this far towards the middle of its face, and so on its own side of a seam.
_NUDGE = 1e-3
_NOT_COPIED = ("position", "custom_normal", "sharp_face", "sharp_edge", "material_index")
# The type that nodes hold each type of attribute in.
_FIELD_TYPES = {name: name for name in ("FLOAT", "INT", "BOOLEAN", "FLOAT_VECTOR", "FLOAT_COLOR")}
_FIELD_TYPES |= {"FLOAT2": "FLOAT_VECTOR", "BYTE_COLOR": "FLOAT_COLOR", "INT8": "INT"}
_FIELD_TYPES |= {name: name for name in ("QUATERNION", "FLOAT4X4")}
_SOCKET_TYPES = {"FLOAT_VECTOR": "VECTOR", "FLOAT_COLOR": "RGBA"}
_SOCKET_TYPES |= {"QUATERNION": "ROTATION", "FLOAT4X4": "MATRIX"}


class Look:
    """Each element of the solid takes the values at the nearest point of the `surface` socket.

    All corners of a face look to one side of it: that along, across or against `axis`. That keeps
    the rim of a relief apart from the sides below it.
    """

    def __init__(self, builder: NodeBuilder, surface: Any, axis: np.ndarray) -> None:
        self._builder, self._surface = builder, surface
        self._position = builder.value("GeometryNodeInputPosition")
        normal = builder.value("GeometryNodeInputNormal")
        facing = builder.math("ROUND", builder.vector_math("DOT_PRODUCT", normal, axis.tolist()))
        self._side = self._on_faces(facing, "INT")

    def given_to(self, solid: Any, attributes: Sequence[Attribute]) -> Any:
        for name, domain, data_type in attributes:
            if data_type in _FIELD_TYPES and name not in _NOT_COPIED:
                value = self._sampled(name, domain, _FIELD_TYPES[data_type])
                inputs = {0: solid, "Name": name, "Value": value}
                solid = self._builder.value(
                    "GeometryNodeStoreNamedAttribute", inputs, data_type=data_type, domain=domain
                )
        return self._builder.value("GeometryNodeSetMaterialIndex", {0: solid, 2: self._slots()})

    def _sampled(self, name: str, domain: str, data_type: str) -> Any:
        builder = self._builder
        inputs = {0: self._surface, "Value": attribute(builder, name, data_type)}
        if domain == "EDGE":
            return self._of_old_edges(inputs, data_type)
        if domain == "CORNER":
            middle = self._on_faces(self._position, "FLOAT_VECTOR")
            inputs["Sample Position"] = builder.between(self._position, middle, _NUDGE)
            inputs["Group ID"] = self._side
            inputs["Sample Group ID"] = self._on_faces(self._of_nearest_face(self._side), "INT")
        return builder.value("GeometryNodeSampleNearestSurface", inputs, data_type=data_type)

    def _slots(self) -> Any:
        builder = self._builder
        slot = builder.value("GeometryNodeInputMaterialIndex")
        inputs = {0: self._surface, "Attribute": slot}
        found = builder.node("GeometryNodeAttributeStatistic", inputs, domain="FACE").outputs
        differ = builder.math("GREATER_THAN", found["Range"], 0)
        return switched(builder, differ, self._of_nearest_face(slot), found["Min"], "INT")

    def _of_nearest_face(self, number: Any) -> Any:
        inputs = {0: self._surface, "Value": number}
        return self._builder.value("GeometryNodeSampleNearestSurface", inputs, data_type="INT")

    def _of_old_edges(self, inputs: dict[Any, Any], data_type: str) -> Any:
        """A seam or a crease must not spread to the new edges beside it."""
        builder = self._builder
        index = builder.value("GeometryNodeSampleNearest", {0: self._surface}, domain="EDGE")
        value = builder.value(
            "GeometryNodeSampleIndex", inputs | {"Index": index}, data_type=data_type, domain="EDGE"
        )
        nearest = builder.node("GeometryNodeProximity", {0: self._surface}, target_element="EDGES")
        is_old = builder.math("LESS_THAN", nearest.outputs["Distance"], _TOUCHING)
        return switched(builder, is_old, value, None, _SOCKET_TYPES.get(data_type, data_type))

    def _on_faces(self, field: Any, data_type: str) -> Any:
        return self._builder.value(
            "GeometryNodeFieldOnDomain", {0: field}, domain="FACE", data_type=data_type
        )
