"""Shader nodes that read the baked irradiance at the point being shaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...reslrb_core.geometry.mesh import normalized
from ...reslrb_core.job.results import LEAST_FACING, ChartPlace, TraceReport
from .anchor import Anchored
from .node_builder import NodeBuilder


@dataclass(frozen=True)
class BakedFrame:
    report: TraceReport
    to_job: np.ndarray
    """From the anchor's coordinates."""
    boxes: Mapping[str, np.ndarray]
    """For each receiver that the frame shows: from the cube of -1 to 1 to a box around it."""


Frames = Mapping[int, BakedFrame]

# It faces nothing.
_NO_CHART = ChartPlace(((0, 0, 0),) * 4, (0, 0), (0, 0), (0, 0, 0))
# The least cosine that a bump's shading is divided by.
_GRAZING = 0.1


def irradiance(
    builder: NodeBuilder, image: Any, frames: Frames, anchor: Any, bumped: Any, softness: Any
) -> Any:
    """`bumped` is a shader's normal, or zero. `softness` is the sigma of a blur."""
    lookup = _Lookup(builder, image, frames, Anchored(builder, anchor), bumped, softness)
    ambient = lookup.add([each.report.ambient for each in frames.values()], (0, 0, 0))
    # Glass hides no sky from a surface in Eevee, so that light is there already. Only Cycles
    # gives each island a number.
    is_cycles = builder.math("GREATER_THAN", lookup.geometry["Random Per Island"], 0)
    ambient = builder.vector_math("MULTIPLY", ambient, is_cycles)
    return lookup.add([each.report.direct for each in frames.values()], ambient)


def affine(builder: NodeBuilder, xyz: Any) -> tuple[Any, list[Any]]:
    """A matrix times the point, and the sockets that hold the matrix's four columns."""
    total: Any = (0, 0, 0)
    nodes = []
    for coordinate in xyz:
        total = builder.vector_math("MULTIPLY_ADD", coordinate, (0, 0, 0), total)
        nodes.append(total.node)
    return total, [*(node.inputs[1] for node in nodes), nodes[0].inputs[2]]


def set_by_frame(sockets: Sequence[Any], values: Mapping[int, Sequence[Sequence[float]]]) -> None:
    """Only those that change are keyed."""
    for socket, vectors in zip(sockets, zip(*values.values(), strict=True), strict=True):
        socket.default_value = vectors[0]
        if np.ptp(vectors, axis=0).any():
            for frame, vector in zip(values, vectors, strict=True):
                socket.default_value = vector
                socket.keyframe_insert("default_value", frame=frame)


class _Lookup:
    def __init__(
        self,
        builder: NodeBuilder,
        image: Any,
        frames: Frames,
        space: Anchored,
        bumped: Any,
        softness: Any,
    ) -> None:
        self._builder, self._image, self._frames = builder, image, frames
        self.geometry = builder.node("ShaderNodeNewGeometry").outputs
        self._true_normal = space.direction(self.geometry["True Normal"])
        self._normal = space.direction(self.geometry["Normal"])
        bumped = space.direction(bumped)
        smooth = builder.vector_math(
            "MULTIPLY", self._normal, builder.vector_math("DOT_PRODUCT", bumped, bumped)
        )
        self._bump = builder.vector_math("SUBTRACT", bumped, smooth)
        point = self._scattered(space.position, softness)
        self._xyz = builder.node("ShaderNodeSeparateXYZ", {0: point}).outputs

    def add(self, by_frame: Sequence[Sequence[ChartPlace]], total: Any) -> Any:
        for index in range(max(map(len, by_frame))):
            total, sockets = self._chart(total)
            values = {
                number: _vectors(charts[index] if index < len(charts) else _NO_CHART, frame.to_job)
                for (number, frame), charts in zip(self._frames.items(), by_frame, strict=True)
            }
            set_by_frame(sockets, values)
        return total

    def _chart(self, total: Any) -> tuple[Any, list[Any]]:
        """The total with one more chart's light, and the sockets that place that chart."""
        builder = self._builder
        place, sockets = affine(builder, self._xyz)
        uv = place
        for operation in ("MAXIMUM", "MINIMUM"):
            uv = builder.vector_math(operation, uv, (0, 0, 0))
            sockets.append(uv.node.inputs[1])
        facing, lit, tilted = (
            builder.vector_math("DOT_PRODUCT", each, (0, 0, 0))
            for each in (self._true_normal, self._normal, self._bump)
        )
        sockets += [each.node.inputs[1] for each in (facing, lit, tilted)]
        gain = builder.math("DIVIDE", tilted, builder.math("MAXIMUM", lit, _GRAZING))
        shading = builder.math("MAXIMUM", builder.math("ADD", gain, 1), 0)

        light, deepest = self._texture(uv)
        twice_depth = builder.vector_math("DOT_PRODUCT", place, (0, 0, 2))
        is_seen = builder.math("COMPARE", twice_depth, deepest, deepest)
        is_seen = builder.math(
            "GREATER_THAN", builder.math("MULTIPLY", is_seen, facing), LEAST_FACING
        )
        share = builder.math("MULTIPLY", is_seen, shading)
        return builder.vector_math("MULTIPLY_ADD", light, share, total), sockets

    def _scattered(self, point: Any, sigma: Any) -> Any:
        """At random along the surface, so that a render's samples add up to a blur."""
        builder, offset = self._builder, -1
        for shift in (0, 1):
            inputs = {"Vector": point, "W": shift}
            noise = builder.node("ShaderNodeTexWhiteNoise", inputs, noise_dimensions="4D")
            offset = builder.vector_math("ADD", noise.outputs["Color"], offset)
        across = builder.vector_math("PROJECT", offset, self._true_normal)
        offset = builder.vector_math("SUBTRACT", offset, across)
        # The sum of two uniform numbers has a variance of a sixth.
        reach = builder.math("MULTIPLY", sigma, 6**0.5)
        return builder.vector_math("MULTIPLY_ADD", offset, reach, point)

    def _texture(self, uv: Any) -> Any:
        settings = {"image": self._image, "extension": "EXTEND"}
        node = self._builder.node("ShaderNodeTexImage", {"Vector": uv}, **settings)
        user, frames = node.image_user, self._frames
        user.frame_start, user.frame_duration, user.frame_offset = min(frames), len(frames), 0
        user.use_auto_refresh = len(frames) > 1
        return node.outputs


def _vectors(chart: ChartPlace, to_job: np.ndarray) -> list[Sequence[float]]:
    columns = (np.transpose(chart.columns) @ to_job).T.tolist()
    normal, way = normalized(
        np.array([chart.normal, chart.towards_light]) @ to_job[:3, :3]
    ).tolist()
    return [*columns, (*chart.low, 0), (*chart.high, 0), normal, way, way]
