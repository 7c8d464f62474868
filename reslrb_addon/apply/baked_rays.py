"""Which rays a piece must stop, so that the renderer does not find the baked light a second time.

Those are the rays by which a receiver looks for light. Any other matte surface keeps the caustic
that the renderer gives it, and the camera sees the piece as it did.
"""

from typing import Any

import numpy as np

from .anchor import Anchored
from .light_lookup import Frames, affine, set_by_frame
from .node_builder import NodeBuilder

_MOST_BOXES = 8
_NOWHERE = np.array([[0, 0, 0, 2]] * 3)


def is_baked_ray(builder: NodeBuilder, frames: Frames, anchor: Any) -> Any:
    """Positive for those."""
    path = builder.node("ShaderNodeLightPath").outputs
    geometry, space = builder.node("ShaderNodeNewGeometry").outputs, Anchored(builder, anchor)
    origin = builder.vector_math(
        "MULTIPLY_ADD", space.vector(geometry["Incoming"]), path["Ray Length"], space.position
    )
    names = list(dict.fromkeys(name for frame in frames.values() for name in frame.boxes))
    is_near = _in_boxes(builder, origin, frames, names) if len(names) <= _MOST_BOXES else 1
    # A ray that comes by way of other glass has forgotten where it started.
    is_entering = builder.math("SUBTRACT", 1, geometry["Backfacing"])
    is_later = builder.math("SUBTRACT", 1, path["Is Diffuse Ray"])
    is_later = builder.math("MULTIPLY", is_later, path["Diffuse Depth"])
    is_baked = builder.math("MULTIPLY_ADD", path["Is Diffuse Ray"], is_near, path["Is Shadow Ray"])
    return builder.math("MULTIPLY_ADD", is_later, is_entering, is_baked)


def _in_boxes(builder: NodeBuilder, point: Any, frames: Frames, names: list[str]) -> Any:
    xyz, count = builder.node("ShaderNodeSeparateXYZ", {0: point}).outputs, 0
    for name in names:
        place, sockets = affine(builder, xyz)
        matrices = {
            number: np.linalg.pinv(frame.boxes[name])[:3] @ frame.to_job
            if name in frame.boxes
            else _NOWHERE
            for number, frame in frames.items()
        }
        set_by_frame(sockets, {number: each.T.tolist() for number, each in matrices.items()})
        beyond = builder.vector_math("MAXIMUM", builder.vector_math("ABSOLUTE", place), 1)
        is_inside = builder.math("LESS_THAN", builder.vector_math("DISTANCE", beyond, 1), 1e-6)
        count = builder.math("ADD", count, is_inside)
    return count
