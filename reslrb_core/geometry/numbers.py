"""Measures as a person reads them."""

import math
from collections.abc import Iterable


def plain(value: float, digits: int = 3) -> str:
    """With at least so many significant digits, less trailing zeros, and never an exponent."""
    if not value or not math.isfinite(value):
        return f"{abs(value):g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    text = f"{value:.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def microns(value: float) -> str:
    return f"{plain(value, 2)} micron{'s' * (plain(value, 2) != '1')}"


def sides(lengths: Iterable[float]) -> str:
    return " x ".join(plain(each, 4) for each in lengths) + " mm"
