"""The picture's strength over time, and the copy of it that each shape keeps.

The setting exists only with the add-on, so a shape has keys of its own that follow it.
"""

import zlib
from typing import Any

import numpy as np

from . import results

STRENGTH_PATH = "reslrb.picture_strength"
SHARE = "Share"
"""The node, in a shape's group for its strength, whose value multiplies the relief."""

# Keys further than this outside the scene's range are not followed.
_FURTHEST_FRAMES = 1000


def curves_of(owner: Any) -> Any:
    """The F-curves in the action of a scene or another data-block."""
    animation = owner.animation_data
    if not (animation and animation.action):
        return []
    if not hasattr(animation, "action_slot"):  # Before Blender 4.4.
        return animation.action.fcurves
    strips = (strip for layer in animation.action.layers for strip in layer.strips)
    bags = (strip.channelbag(animation.action_slot) for strip in strips if animation.action_slot)
    return next((bag.fcurves for bag in bags if bag), [])


def strength_curve(scene: Any) -> Any:
    found = (each for each in curves_of(scene) if each.data_path == STRENGTH_PATH)
    return next((each for each in found if len(each.keyframe_points) and not each.mute), None)


def strength_at(scene: Any, frame: int) -> float:
    curve = strength_curve(scene)
    return float(min(max(curve.evaluate(frame) if curve else scene.reslrb.picture_strength, 0), 1))


def greatest_strength(scene: Any) -> float:
    """That which a fit is for. Any less is a share of its relief."""
    curve = strength_curve(scene)
    values = [key.co.y for key in curve.keyframe_points] if curve else [strength_at(scene, 0)]
    return float(np.clip(max(values), 0, 1))


def share_node(group: Any) -> Any:
    """Of a shape's group. None in the shapes of earlier releases."""
    inner = (each.node_tree for each in group.nodes if each.type == "GROUP" and each.node_tree)
    return next((tree.nodes[SHARE] for tree in inner if SHARE in tree.nodes), None)


def follow_strength(scene: Any, shaper: Any) -> None:
    """It changes nothing unless the strength, or one of its keys, has changed."""
    for group in (each.node_group for each in results.find(shaper, results.SHAPE)):
        parts = group[results.SHAPE]
        if group.library or not parts.get("strength") or not (node := share_node(group)):
            continue
        frames = _frames(scene)
        strengths = np.array([strength_at(scene, frame) for frame in frames])
        keys = np.c_[frames, np.minimum(strengths.round(6) / parts["strength"], 1)].astype("f4")
        if parts.get("followed") != (mark := f"{zlib.crc32(keys.tobytes()):08x}"):
            parts["followed"] = mark
            _set_keys(node.outputs[0], keys, parts)


def _frames(scene: Any) -> range:
    if not (curve := strength_curve(scene)):
        return range(1)
    start, end = scene.frame_start, scene.frame_end
    first, last = np.clip(curve.range(), start - _FURTHEST_FRAMES, end + _FURTHEST_FRAMES)
    return range(min(start, int(first)), max(end, int(last) + 1) + 1)


def _set_keys(socket: Any, keys: np.ndarray, parts: Any) -> None:
    tree = socket.id_data
    tree.animation_data_clear()
    results.remove_unused(filter(None, [parts.pop("action", None)]))
    socket.default_value = keys[0, 1]
    if np.ptp(keys[:, 1]):
        socket.keyframe_insert("default_value", frame=float(keys[0, 0]))
        (curve,), parts["action"] = curves_of(tree), tree.animation_data.action
        curve.keyframe_points.add(len(keys) - 1)
        curve.keyframe_points.foreach_set("co", keys.ravel())
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"
        curve.update()
