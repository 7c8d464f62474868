"""The scene's unit of length."""

import re
from typing import Any

import numpy as np

# The symbol and the millimetres of each.
_UNITS = {
    "KILOMETERS": ("km", 1e6),
    "METERS": ("m", 1000.0),
    "CENTIMETERS": ("cm", 10.0),
    "MILLIMETERS": ("mm", 1.0),
    "MICROMETERS": ("µm", 0.001),
    "MILES": ("mi", 1609344.0),
    "FEET": ("ft", 304.8),
    "INCHES": ("in", 25.4),
    "THOU": ("thou", 0.0254),
}
_ADAPTIVE = {"METRIC": ("METERS", "MILLIMETERS"), "IMPERIAL": ("FEET", "INCHES")}
_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?(?:e[+-]\d+)?"
_LENGTHS = re.compile(
    rf'"[^"]*"|\b(?:{_NUMBER}(?P<between> (?:x|by|to) ))*(?P<last>{_NUMBER}) mm\b'
)


def millimetres_per_unit(scene: Any) -> float:
    units = scene.unit_settings
    # Without a system Blender ignores the scale. The digits beyond single precision are noise.
    return 1000.0 if units.system == "NONE" else float(f"{1000 * units.scale_length:.7g}")


def length_text(scene: Any, *millimetres: float, between: str = " x ") -> str:
    """In the unit that Blender's own fields show, or in a smaller one for less than one of it."""
    units = scene.unit_settings
    if units.system == "NONE":
        symbol, size = "units", 1000.0
    else:
        sizes = [_UNITS[name] for name in _ADAPTIVE[units.system]]
        if chosen := _UNITS.get(units.length_unit):
            sizes = [chosen, *(each for each in sizes if each[1] < chosen[1])]
        symbol, size = next((each for each in sizes if max(millimetres) >= each[1]), sizes[-1])
    return f"{between.join(_number(each / size) for each in millimetres)} {symbol}"


def in_scene_units(text: str, scene: Any) -> str:
    """A message of the core, which writes millimetres. Names stand in quotes, and stay."""

    def converted(match: re.Match[str]) -> str:
        if not match["last"]:
            return match[0]
        numbers = re.findall(_NUMBER, match[0])
        lengths = (float(each.replace(",", "")) for each in numbers)
        return length_text(scene, *lengths, between=match["between"] or "")

    return _LENGTHS.sub(converted, text)


def _number(value: float) -> str:
    digits = max(3, len(f"{abs(value):.0f}"))
    return np.format_float_positional(value, digits, fractional=False, trim="-")
