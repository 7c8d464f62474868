"""A shader node group that reads the baked irradiance at the point being shaded."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.job.results import TraceReport, Window
from .node_builder import NodeBuilder

# Faces that are turned further from the map's direction keep their own shading.
_LEAST_FACING = 0.1
_INSET = 1e-3


@dataclass(frozen=True)
class MapTransforms:
    """Where the two maps lie, in the receiver's own coordinates."""

    whole: np.ndarray
    close: np.ndarray
    """3 x 4 matrices, to each map's u and v from 0 to 1."""
    normal: np.ndarray

    @classmethod
    def of(cls, report: TraceReport, to_job: np.ndarray) -> "MapTransforms":
        normal = np.cross(report.whole.right, report.whole.up) @ to_job[:3, :3]
        whole, close = (_to_map(window) @ to_job for window in (report.whole, report.close))
        return cls(whole, close, normal / np.linalg.norm(normal))

    def vectors(self) -> list[np.ndarray]:
        return [*self.whole.T, *self.close.T, self.normal]


def light_lookup(image: Any, places: Mapping[int, MapTransforms]) -> Any:
    """Its outputs are "Irradiance", and "Is mapped". `places` is by frame."""
    group: Any = bpy.data.node_groups.new("ResLRB light", "ShaderNodeTree")
    for name, kind in (("Irradiance", "NodeSocketColor"), ("Is mapped", "NodeSocketFloat")):
        group.interface.new_socket(name, in_out="OUTPUT", socket_type=kind)
    builder = NodeBuilder(group)
    position = builder.node("ShaderNodeTexCoord").outputs["Object"]
    xyz = builder.node("ShaderNodeSeparateXYZ", {0: position}).outputs

    placing, lights, uvs = [], [], []
    for half in range(2):
        uv, sockets = _affine(builder, xyz)
        inset = builder.vector_math("MAXIMUM", uv, (_INSET, _INSET, 0))
        inset = builder.vector_math("MINIMUM", inset, (1 - _INSET, 1 - _INSET, 0))
        in_image = builder.vector_math("MULTIPLY_ADD", inset, (0.5, 1, 0), (half / 2, 0, 0))
        lights.append(_texture(builder, image, in_image, places))
        placing += sockets
        uvs = [uv, inset]
    is_close = builder.math("LESS_THAN", builder.vector_math("DISTANCE", *uvs), 1e-6)
    light = builder.node("ShaderNodeMixRGB", {0: is_close, 1: lights[0], 2: lights[1]}).outputs[0]

    turn: dict[str, Any] = {
        "vector_type": "NORMAL",
        "convert_from": "OBJECT",
        "convert_to": "WORLD",
    }
    axis = builder.node("ShaderNodeVectorTransform", **turn)
    normal = builder.node("ShaderNodeNewGeometry").outputs["True Normal"]
    facing = builder.vector_math(
        "DOT_PRODUCT", normal, builder.vector_math("NORMALIZE", axis.outputs[0])
    )
    builder.node(
        "NodeGroupOutput", {0: light, 1: builder.math("GREATER_THAN", facing, _LEAST_FACING)}
    )

    for frame, place in places.items():
        for socket, vector in zip([*placing, axis.inputs[0]], place.vectors(), strict=True):
            socket.default_value = vector.tolist()
            if len(places) > 1:
                socket.keyframe_insert("default_value", frame=frame)
    return group


def _affine(builder: NodeBuilder, xyz: Any) -> tuple[Any, list[Any]]:
    """A matrix times the point, and the sockets that hold the matrix's four columns."""
    total: Any = (0, 0, 0)
    nodes = []
    for coordinate in xyz:
        total = builder.vector_math("MULTIPLY_ADD", coordinate, (0, 0, 0), total)
        nodes.append(total.node)
    return total, [*(node.inputs[1] for node in nodes), nodes[0].inputs[2]]


def _texture(builder: NodeBuilder, image: Any, uv: Any, places: Mapping[int, MapTransforms]) -> Any:
    node = builder.node("ShaderNodeTexImage", {"Vector": uv}, image=image, extension="EXTEND")
    user = node.image_user
    user.frame_start, user.frame_duration, user.frame_offset = min(places), len(places), 0
    user.use_auto_refresh = len(places) > 1
    return node.outputs["Color"]


def _to_map(window: Window) -> np.ndarray:
    matrix = np.zeros((3, 4))
    for row, side in enumerate(np.array([window.right, window.up])):
        dual = side / (side @ side)
        matrix[row] = *dual, 0.5 - dual @ window.centre
    return matrix
