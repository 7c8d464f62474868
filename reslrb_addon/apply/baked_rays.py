"""Which rays a piece must stop, so that the renderer does not find the baked light a second time.

Those are the rays by which a receiver looks for light. Any other matte surface keeps the caustic
that the renderer gives it, and the camera sees the piece as it did.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .light_lookup import Frames, affine, set_by_frame
from .node_builder import NodeBuilder

_MOST_BOXES = 8
_MARGIN = 0.003  # of a receiver's size
_NOWHERE = np.array([[0, 0, 0, 2]] * 3)


def is_baked_ray(builder: NodeBuilder, frames: Frames, bounds: Mapping[str, np.ndarray]) -> Any:
    """Positive for those. `bounds` has the corners of each receiver, in its own coordinates."""
    path = builder.node("ShaderNodeLightPath").outputs
    geometry = builder.node("ShaderNodeNewGeometry").outputs
    origin = builder.vector_math(
        "MULTIPLY_ADD", geometry["Incoming"], path["Ray Length"], geometry["Position"]
    )
    is_near = _in_boxes(builder, origin, frames, bounds) if len(bounds) <= _MOST_BOXES else 1
    # A ray that comes by way of other glass has forgotten where it started.
    is_entering = builder.math("SUBTRACT", 1, geometry["Backfacing"])
    is_later = builder.math("SUBTRACT", 1, path["Is Diffuse Ray"])
    is_later = builder.math("MULTIPLY", is_later, path["Diffuse Depth"])
    is_baked = builder.math("MULTIPLY_ADD", path["Is Diffuse Ray"], is_near, path["Is Shadow Ray"])
    return builder.math("MULTIPLY_ADD", is_later, is_entering, is_baked)


def _in_boxes(
    builder: NodeBuilder, point: Any, frames: Frames, bounds: Mapping[str, np.ndarray]
) -> Any:
    xyz, count = builder.node("ShaderNodeSeparateXYZ", {0: point}).outputs, 0
    for name, corners in bounds.items():
        place, sockets = affine(builder, xyz)
        matrices = {
            number: _to_cube(corners, frame.poses[name]) @ frame.to_job
            if name in frame.poses
            else _NOWHERE
            for number, frame in frames.items()
        }
        set_by_frame(sockets, {number: each.T.tolist() for number, each in matrices.items()})
        beyond = builder.vector_math("MAXIMUM", builder.vector_math("ABSOLUTE", place), 1)
        is_inside = builder.math("LESS_THAN", builder.vector_math("DISTANCE", beyond, 1), 1e-6)
        count = builder.math("ADD", count, is_inside)
    return count


def _to_cube(corners: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """From the job's coordinates to ones in which the box reaches from -1 to 1."""
    low, high, scales = (
        corners.min(axis=0),
        corners.max(axis=0),
        np.linalg.norm(pose[:3, :3], axis=0),
    )
    half = (high - low) / 2 + _MARGIN * ((high - low) * scales).max() / scales
    return np.asarray(
        np.column_stack([np.diag(1 / half), -(low + high) / 2 / half]) @ np.linalg.inv(pose)
    )
