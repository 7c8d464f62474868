"""The tables of a sheet, as plain text by heading."""

import math

import numpy as np

from ..geometry.numbers import plain, sides
from ..job.limits import NAMES, Limits
from .facts import Part, Setting
from .machining import FinishingPass

Rows = dict[str, str]

# Less than this is rounding, in millimetres and in degrees.
_NOTHING = 0.05


def part_rows(part: Part, limits: Limits) -> Rows:
    rows = {"Size": sides(part.size), "Material": part.material}
    if len(part.plans) == 1:
        is_lit = part.plans[0].is_lit
        rows["Towards the light"] = "The shaped face" if is_lit else "The back, which is not shaped"
    if measures := part.measures:
        # Rounded as for the report, so that both read alike.
        relief, hollow = (round(each, 4) for each in (measures.relief, measures.tightest_hollow))
        rows["Relief"] = f"{plain(relief)} mm"
        rows["Tightest hollow"] = f"{plain(hollow)} mm in radius" if hollow < math.inf else "None"
        rows["Steepest slope"] = f"{measures.steepest_slope:.1f} degrees"
        given = [
            f"{NAMES[key]} {plain(value, 4)} {'degrees' if key == 'max_slope' else 'mm'}"
            for key, value in vars(limits).items()
            if value is not None
        ]
        rows["Designed for"] = ", ".join(given).capitalize() or "No workshop's limits"
    return rows


def making_rows(part: Part, limits: Limits, polish: float) -> Rows:
    if not part.measures:
        return {}
    stock = sides(np.ceil(part.size * 10 - _NOTHING) / 10)
    rows = {"Stock": f"At least {stock}, and what clamping needs"}
    if cut := FinishingPass.of(part.measures.tightest_hollow, limits.cutter_radius, polish):
        rows["Cutter"] = (
            f"A ball nose of {plain(2 * cut.radius, 4)} mm in diameter "
            f"({plain(cut.radius, 4)} mm in radius), or a smaller one"
        )
        rows["Step-over"] = (
            f"{plain(cut.step_over)} mm, which leaves a scallop of {plain(cut.scallop, 2)} mm "
            "on level ground"
        )
    else:
        rows["Cutter"] = "No usual one fits its hollows. Design it again with a cutter radius"
    both = " Both sides must be clear." if part.is_glass else ""
    rows["Finish"] = (
        f"Sand off the scallops and no more, up to 1500 grit, then polish to a gloss.{both} The "
        f"design allows for a rounding of {plain(polish)} mm, as a Gaussian's sigma, by estimate"
        if polish
        else "None is allowed for: the piece is designed to be rendered, and not to be made"
    )
    return rows


def setting_rows(scene: Setting) -> Rows:
    """Distances are from the middle of the piece's back."""
    off_axis = _degrees(scene.onward[2])
    light = f"{scene.light}, "
    light += f"{off_axis:.1f} degrees off" if off_axis > _NOTHING else "along"
    light += " the piece's axis"
    if math.isfinite(scene.light_distance):
        light += f", {plain(scene.light_distance, 4)} mm from the middle of its back"
    right, up, away = scene.axes @ scene.centre
    tilt = _degrees(scene.normal[2])
    stances = {0.0: "parallel to", 90.0: "square to"}
    stance = stances.get(round(tilt, 1), f"at {tilt:.1f} degrees to")
    shifts = [
        f"{plain(abs(shift), 4)} mm {words[int(shift < 0)]}"
        for shift, words in ((right, ("right of", "left of")), (up, ("above", "below")))
        if abs(shift) > _NOTHING
    ]
    place = f"{' and '.join(shifts) or 'at'} the point of the wall that is nearest to that middle"
    return {
        "Light": light,
        "Wall": f"{plain(abs(away), 4)} mm from the middle of the piece's back, and {stance} it",
        "Picture": f"{sides(scene.size)}, with its centre {place}",
    }


def _degrees(cosine: float) -> float:
    return math.degrees(math.acos(min(abs(cosine), 1)))
