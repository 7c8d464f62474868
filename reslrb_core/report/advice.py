"""The one thing that limits a picture most, and its remedy."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..geometry.numbers import microns, plain
from ..image.color import to_bytes
from ..job.description import DesignJob
from ..job.lights import Sun
from ..job.limits import NAMES
from ..job.materials import Glass
from ..job.results import Verdict
from ..pieces.constraints import shares_used
from ..pieces.surface import Surface
from ..plan.bench import Bench
from ..plan.painting import Painting
from ..plan.resolution import blurs_of
from .accuracy import Accuracy
from .verdict import STRONG_STRAY
from .warnings import on_bending

# In widths of the picture: a blur that costs as much as the loss of all contrast.
_RUINOUS_BLUR = 0.06
# What a cause must cost to be named, before a fit and under a clear picture.
_NOTICEABLE, _GREAT = 0.15, 0.5
_USED = 0.8


def advice_on(
    bench: Bench, painting: Painting, least: float = _NOTICEABLE, is_limited: bool = True
) -> str:
    """Empty if nothing in the scene is noticeably in the picture's way."""
    if bending := on_bending(bench, painting):
        return bending
    rig, contrast = painting.rig, painting.contrast
    light, polish = (
        each / max(painting.frame.shape) / _RUINOUS_BLUR for each in blurs_of(painting)
    )
    costs = {
        _on_blur(bench, painting): light,
        f'The polish blurs the picture. Use a finer one, or make "{rig.piece_name}" '
        "larger.": polish,
    }
    if painting.other_light:
        costs[_on_other_light(bench, painting)] = 1 - contrast.by_other_light
    if contrast.limit and is_limited:
        costs[_on_limit(painting, contrast.limit)] = 1 - contrast.by_limit
    advice = max(costs, key=costs.__getitem__)
    return advice if costs[advice] > least else ""


def advice_after(
    bench: Bench, painting: Painting, surfaces: Sequence[Surface], verdict: Verdict, stray: float
) -> str:
    rig = painting.rig
    # More of a limit that the fit has not used up would change nothing.
    is_limited = any(shares_used(s).max() > _USED for s in surfaces if s.face.bounds.any())
    if stray > STRONG_STRAY:
        return (
            f"The fit has left streaks in the light around the picture. Lower the strength of the "
            f'picture, or move the frame to where the light of "{rig.piece_name}" is even.'
        )
    advice = advice_on(bench, painting, _GREAT if verdict == "clear" else _NOTICEABLE, is_limited)
    key, cost = painting.contrast.limit, 1 - painting.contrast.by_limit
    # Whoever has set a limit wants to know its price, even for a clear picture.
    if not advice and key and is_limited and getattr(rig.job.limits, key) and cost > _NOTICEABLE:
        advice = _on_limit(painting, key)
    if advice or verdict == "clear":
        return advice
    if rig.job.strength < 1:
        return "The picture lies lightly on the caustic. Raise its strength for more of it."
    if rig.job.quality == "draft":
        return "A draft stops early. Choose a higher quality."
    return (
        f'The light of "{rig.piece_name}" is folded over itself where the frame lies. '
        "Move the frame to where that light is even, or choose a bolder picture."
    )


def advice_on_making(job: DesignJob, accuracy: Accuracy) -> str:
    usual = "A printer" if job.layer_height else "A good mill"
    fault = f"{usual if job.waviness is None else 'The process'} leaves a waviness of about "
    fault += f"{microns(accuracy.held)}, which makes the picture blotchy"
    if accuracy.needed and accuracy.shortfall > 1:
        fault += f": the design needs {plain(accuracy.needed)}"
    return f"{fault}. Use a shorter throw, a larger piece or a wider light."


def cause_of_failure(bench: Bench, paintings: Sequence[Painting]) -> str:
    """Why a fit found nothing better than the unshaped piece, and the remedy."""
    if all(np.ptp(to_bytes(each.picture)) <= 1 for each in paintings):
        return "The picture is even, as its light already is. Choose one with light and dark."
    return next(filter(None, (advice_on(bench, each) for each in paintings)), "") or (
        f'Move "{paintings[0].rig.receiver_name}" further away (--throw), make the frame smaller '
        "(--picture-size), or choose a picture with more contrast."
    )


def _on_blur(bench: Bench, painting: Painting) -> str:
    rig = painting.rig
    light, remedy = rig.lights_at(bench.state)[0], "Use a smaller or further light."
    if rig.job.polish and isinstance(light, Sun):
        remedy = "Use a shorter throw, or a larger piece."
    return f'The size of the light "{light.name}" blurs the picture. {remedy}'


def _on_other_light(bench: Bench, painting: Painting) -> str:
    assert painting.other_light
    rig, shares = painting.rig, painting.other_light.by_light
    name = max(shares, key=shares.__getitem__)
    fault = f'The light of "{name}" on "{rig.receiver_name}" washes the picture out.'
    if name not in rig.lights:
        return f"{fault} Dim it."
    if isinstance(bench.material_of(rig.piece_name), Glass):
        return f'{fault} Put the frame in the shadow of "{rig.piece_name}".'
    return f"{fault} Narrow its beam, or shade the frame from it."


def _on_limit(painting: Painting, key: str) -> str:
    bounds = painting.survey.responses[int(np.argmax(painting.leverages))].face.bounds
    most = getattr(painting.rig.job.limits, key) or bounds.depth
    value = f"{plain(most, 3)} {'degrees' if key == 'max_slope' else 'mm'}"
    remedy = "Use a smaller cutter." if key == "cutter_radius" else "Allow more."
    left = math.floor(20 * painting.contrast.by_limit + 0.5) / 20 or painting.contrast.by_limit
    return f"The {NAMES[key]}, {value}, leaves about {left:.0%} of the picture's contrast. {remedy}"
