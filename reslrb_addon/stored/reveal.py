"""A reveal turns or moves a pivot, which is the parent of the piece or of its light."""

from typing import Any

PIVOT = "reslrb_reveal"
"""The property that marks it."""


def pivots(scene: Any) -> list[Any]:
    return [each for each in scene.objects if each.type == "EMPTY" and PIVOT in each]


def design_frame(scene: Any) -> int:
    """The frame that a fit is for: where a reveal has ended, or else the present one."""
    actions = [each.animation_data and each.animation_data.action for each in pivots(scene)]
    ends = [round(action.frame_range[1]) for action in actions if action]
    return int(max([scene.frame_current, *ends]))
