"""How well a picture shows, in words, and the one thing that limits it most."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..geometry.numbers import plain
from ..image.color import to_bytes
from ..job.limits import NAMES
from ..job.results import Verdict
from .diagnostics import polish_blur
from .targets import Evaluation, TargetImage

# The least correlation and the least contrast. A black or an even patch has neither.
_VERDICTS: dict[Verdict, tuple[float, float]] = {
    "clear": (0.9, 0.45),
    "soft": (0.7, 0.2),
    "barely visible": (0.4, 0.04),
}
# In widths of the picture: a blur that costs as much as the loss of all contrast.
_RUINOUS_BLUR = 0.06
_NOTICEABLE = 0.15


def verdict_on(seen: Evaluation) -> Verdict:
    correlation, contrast = seen.likeness()
    fitting = (word for word, (a, b) in _VERDICTS.items() if correlation >= a and contrast >= b)
    return next(fitting, "failed")


def blurs_of(target: TargetImage) -> tuple[float, float]:
    """By the light's size and by the polish, in pixels."""
    across = math.sqrt(math.prod(target.picture.shape[:2]) / target.used_share)
    return target.blur.width, polish_blur(target.rig.work, across)


def advice_on(target: TargetImage) -> str:
    """Empty if nothing in the scene is noticeably in the picture's way."""
    if target.on_reach:
        return target.on_reach
    rig, contrast = target.rig, target.contrast
    piece, receiver = f'"{rig.piece_name}"', f'"{rig.receiver_name}"'
    light, polish = (each / max(target.picture.shape) / _RUINOUS_BLUR for each in blurs_of(target))
    costs = {
        f'The size of "{rig.lights[0].name}" blurs the picture. Make it smaller, or move it '
        "further away.": light,
        f"The polish blurs the picture. Use a finer one, or make {piece} larger.": polish,
        f"Other light on {receiver} washes the picture out. Dim the other lights and the world, "
        f"or put the frame in the shadow of {piece}.": 1 - contrast.by_other_light,
    }
    for key, left in contrast.by_limits.items():
        default_relief = rig.work.pieces[rig.piece_name].most_relief or 0
        most = getattr(rig.work.job.limits, key) or default_relief
        remedy = "Use a smaller cutter." if key == "cutter_radius" else "Allow more."
        value = f"{plain(most)} {'degrees' if key == 'max_slope' else 'mm'}"
        costs[
            f"The {NAMES[key]}, {value}, leaves about {left:.0%} of the picture's contrast. "
            f"{remedy} A smaller frame also helps."
        ] = 1 - left
    advice = max(costs, key=costs.__getitem__)
    return advice if costs[advice] > _NOTICEABLE else ""


def cause_of_failure(targets: Sequence[TargetImage]) -> str:
    """Why a fit found nothing better than the unshaped piece, and the remedy."""
    if all(np.ptp(to_bytes(each.picture)) <= 1 for each in targets):
        return "The picture is even, as its light already is. Choose one with light and dark."
    return next(filter(None, map(advice_on, targets)), "") or (
        f'Move "{targets[0].rig.receiver_name}" further away (--throw), make the frame smaller '
        "(--picture-size), or choose a picture with more contrast."
    )


def advice_after(target: TargetImage, verdict: Verdict) -> str:
    if (advice := advice_on(target)) or verdict == "clear":
        return advice
    if target.rig.work.job.quality == "draft":
        return "A draft stops early. Choose a higher quality."
    return (
        f'The light of "{target.rig.piece_name}" is too tangled where the frame lies. '
        "Move the frame to where that light is even, or choose a bolder picture."
    )
