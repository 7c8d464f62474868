"""The tables of a sheet, as plain text by heading."""

import math

import numpy as np

from ..geometry.measures import Measures
from ..geometry.numbers import microns, plain, sides
from ..job.limits import NAMES, Limits
from .facts import Facts, Part, Setting
from .machining import FinishingPass

Rows = dict[str, str]

# Less than this is rounding, in millimetres and in degrees.
_NOTHING = 0.05
# In degrees. On such a slope, the step of a layer is twice as wide as it is high.
_LEAST_TERRACE_SLOPE = 30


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


def place_rows(part: Part, first: Part) -> Rows:
    """Where a further piece lies. Its height counts from the first one's back, along its axis."""
    (low, high), (first_low, first_high) = (
        (each.corners.min(axis=0), each.corners.max(axis=0)) for each in (part, first)
    )
    aside = float(np.linalg.norm((low + high - first_low - first_high)[:2])) / 2
    axis = f"{plain(aside, 4)} mm off" if aside > _NOTHING else "on"
    side = "in front of" if low[2] + high[2] >= 0 else "behind"
    nearest = max(low[2], -high[2], 0)
    rows = {
        "Place": f'Its middle is {axis} the axis of "{first.name}", and it starts '
        f"{plain(round(nearest, 2), 4)} mm {side} that piece's back"
    }
    if (gap := np.maximum(low - first_high, first_low - high).max()) > _NOTHING:
        rows["Gap"] = f'{plain(gap, 4)} mm from the outermost point of "{first.name}"'
    return rows


def making_rows(part: Part, facts: Facts) -> Rows:
    if not part.measures:
        return {}
    if facts.layer_height:
        rows = _printing_rows(part, part.measures, facts.layer_height)
        finish = "Wash and cure it. Sand off the layers and no more, then polish or coat it"
    else:
        rows = _milling_rows(part, part.measures, facts)
        finish = "Sand off the scallops and no more, up to 1500 grit, then polish"
    both = " Both sides must be clear." if part.is_glass else ""
    if facts.waviness is not None:
        rows["Accuracy"] = _accuracy(facts.accuracy, facts.waviness)
    if facts.has_dark_edges:
        rows["Edges"] = "Sawn or covered, and not polished. The picture takes no light from them"
    rows["Finish"] = (
        f"{finish} to a gloss.{both} The design allows for a rounding of {plain(facts.polish)} mm, "
        "as a Gaussian's sigma, by estimate"
        if facts.polish
        else "None is allowed for: the piece is designed to be rendered, and not to be made"
    )
    return rows


def _accuracy(needed: float | None, held: float) -> str:
    limit = (
        f"A waviness of {microns(needed)} RMS costs the picture 3 dB"
        if needed
        else "The score is too low for any waviness to cost it 3 dB"
    )
    return (
        f"{limit}. Waviness is in waves of about 2 to 20 mm, which a polish does not remove. "
        f"The process is taken to leave {microns(held)}"
    )


def _milling_rows(part: Part, measures: Measures, facts: Facts) -> Rows:
    stock = sides(np.ceil(part.size * 10 - _NOTHING) / 10)
    rows = {"Stock": f"At least {stock}, and what clamping needs"}
    width, length = sorted(part.size[:2])
    cut = FinishingPass.of(
        measures.tightest_hollow, facts.limits.cutter_radius, facts.polish, width
    )
    if not cut:
        return rows | {
            "Cutter": "No usual one fits its hollows. Design it again with a cutter radius"
        }
    rows["Cutter"] = (
        f"A ball nose of {plain(2 * cut.radius, 4)} mm in diameter "
        f"({plain(cut.radius, 4)} mm in radius), or a smaller one"
    )
    rows["Step-over"] = (
        f"{plain(cut.step_over)} mm, which leaves a scallop of {plain(cut.scallop, 2)} mm on level "
        f"ground, and takes up to {plain(width * length / cut.step_over / 1000, 2)} m of tool path"
    )
    if cut.step_over > facts.polish > 0:
        rows["Step-over"] += ". The polish alone leaves such ridges, so sand them off with a block"
    return rows


def _printing_rows(part: Part, measures: Measures, layer: float) -> Rows:
    """A layer leaves a terrace that is the wider, the more level the face lies in the printer."""
    tilt = min(math.ceil((measures.steepest_slope + _LEAST_TERRACE_SLOPE) / 5) * 5, 90)
    if any(plan.is_displaced for plan in part.plans):
        stance = "With the shaped part as near to upright as it can be"
    else:
        terrace = layer / math.sin(math.radians(max(tilt - measures.steepest_slope, 1)))
        stance = (
            f"Tilted by {tilt} degrees or more from lying flat, so that no layer's step on the "
            f"shaped face is wider than {plain(terrace, 2)} mm"
        )
    return {
        "Printing": "In clear resin, and solid" if part.is_glass else "Solid",
        "Layer height": f"{plain(layer)} mm, or less",
        "Orientation": stance,
        "Supports": "On its edges only, and never where the light passes",
    }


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
    upright = ("behind", "in front of") if scene.receiver == "Floor" else ("above", "below")
    shifts = [
        f"{plain(abs(shift), 4)} mm {words[int(shift < 0)]}"
        for shift, words in ((right, ("right of", "left of")), (up, upright))
        if abs(shift) > _NOTHING
    ]
    nearest = f"the point of the {scene.receiver.lower()} that is nearest to that middle"
    place = f"{' and '.join(shifts) or 'at'} {nearest}"
    return {
        "Light": light,
        scene.receiver: f"{plain(abs(away), 4)} mm from the middle of the piece's back, "
        f"and {stance} it",
        "Picture": f"{sides(scene.size)}, with its centre {place}",
    }


def shade_rows(facts: Facts) -> Rows:
    if facts.mask:
        return {
            "Mask": f"Opaque, at least {sides(facts.mask)}, and flush with the back of the piece, "
            'which sits in its middle. The export\'s format "mask" gives its DXF'
        }
    if facts.needs_shade:
        return {"Shade": "A screen, a roof or a room's wall keeps all direct light off the picture"}
    return {}


def _degrees(cosine: float) -> float:
    return math.degrees(math.acos(min(abs(cosine), 1)))
