"""Lengths as people type them. Each function returns millimetres, or raises a ValueError."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from numbers import Real
from typing import TypeVar

from ..errors import ReslrbError

Length = float | str
Pair = Length | Sequence[Length | None]
Size = tuple[float | None, float | None]
"""A width and a height. One of them may be None, to follow from an aspect."""

Value = TypeVar("Value")

UNITS = {"um": 0.001, "mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, "ft": 304.8}

_SPELLINGS = {
    "um": r"[uμ]m|microns?",
    "mm": r"mm|millimet(?:re|er)s?",
    "cm": r"cm|centimet(?:re|er)s?",
    "m": r"m|met(?:re|er)s?",
    "in": r"in\.?|inch(?:es)?|[\"”]|''|\u2032\u2032",
    "ft": r"ft|f(?:oo|ee)t|['\u2019\u2032]",
}
_UNIT = re.compile(f"(?:{'|'.join(f'(?P<{u}>{s})' for u, s in _SPELLINGS.items())})$")
_FRACTION = re.compile(r"([-+]?)(?:(\d+)[ -]+)?(\d+)/0*([1-9]\d*)")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_BY = re.compile(r"[x*\u00d7]")


def length(given: object) -> float:
    if isinstance(given, Real) and not isinstance(given, bool):
        return float(given)
    digits, unit = _split(given)
    if "/" in digits and unit is None:
        raise ValueError(f'"{given}" is a fraction without a unit. Add one, as in 1/8in')
    if _FRACTION.fullmatch(digits) or _is_float(digits.replace(",", ".")):
        return number(digits) * UNITS[unit or "mm"]
    raise ValueError(f'"{given}" is no length. Write it like 70, 9.5mm, 7cm, 1.5m, 4in or 1/8in')


def number(text: str) -> float:
    """With a point, a comma or a fraction."""
    if fraction := _FRACTION.fullmatch(text):
        whole, above, below = (float(each or 0) for each in fraction.groups()[1:])
        return (whole + above / below) * (-1 if fraction[1] == "-" else 1)
    if _THOUSANDS.fullmatch(text):
        either = " or ".join(text.replace(",", mark) for mark in ("", "."))
        raise ValueError(f'The comma in "{text}" may part thousands or decimals. Write {either}')
    if not _is_float(text.replace(",", ".")):
        raise ValueError(f'"{text}" is no number. Write it like 1.5')
    return float(text.replace(",", "."))


def size(given: object) -> Size:
    """One length is a square. In 5x7cm, the unit is that of both."""
    parts = _BY.split(_normal(given)) if isinstance(given, str) else given
    if not isinstance(parts, Sequence) or len(parts) == 1:
        return length(given), length(given)
    found = [None if each in (None, "auto") else length(each) for each in _sharing_a_unit(parts)]
    if len(found) != 2 or found == [None, None]:
        raise ValueError(f'"{given}" is no size. Write it like 70, 50x70, 5x7cm or 50xauto')
    return found[0], found[1]


def width_or_size(given: object) -> Size:
    is_one = not _BY.search(_normal(given)) if isinstance(given, str) else isinstance(given, Real)
    return (length(given), None) if is_one else size(given)


def offset(given: object) -> tuple[float, float]:
    """It needs two lengths, so a lone comma can only part them."""
    parts = given
    if isinstance(given, str):
        splits = (re.split(mark, _normal(given)) for mark in (_BY, ";", ", ", ",", " +"))
        parts = next((each for each in splits if len(each) == 2), ())
    if not isinstance(parts, Sequence) or len(parts) != 2:
        raise ValueError(f'"{given}" is not two lengths. Write right and up like 20,-10 or 2x0cm')
    right, up = map(length, _sharing_a_unit(parts))
    return right, up


def read(parse: Callable[[object], Value], name: str, given: object) -> Value | None:
    """A keyword of the library. None stays None."""
    try:
        return None if given is None else parse(given)
    except ValueError as error:
        raise ReslrbError(f"The {name.replace('_', ' ')} is {given!r}. {error}.") from None


def _normal(text: object) -> str:
    # A space keeps the whole number of 1½ apart from the fraction's digits.
    spaced = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", str(text))
    plain = unicodedata.normalize("NFKC", spaced).lower().strip()
    return plain.replace("\u2044", "/").replace("\u2212", "-")


def _split(given: object) -> tuple[str, str | None]:
    text = _normal(given)
    unit = _UNIT.search(text)
    return (text[: unit.start()].strip(), unit.lastgroup) if unit else (text, None)


def _sharing_a_unit(parts: Sequence[object]) -> list[object]:
    """The last one's unit is that of all. With a unit on the first alone, either may be meant."""
    stripped = [_normal(each) if isinstance(each, str) else each for each in parts]
    unit = _split(stripped[-1])[1] if stripped else None
    if len(stripped) == 2 and not unit and (first := _split(stripped[0])[1]) not in (None, "mm"):
        last = stripped[1]
        if isinstance(last, str) and last != "auto" and length(last):
            raise ValueError(
                f'"{last}" after "{stripped[0]}" has no unit. Write {last}{first} or {last}mm'
            )
    return [
        f"{each}{unit}"
        if unit and isinstance(each, str) and each != "auto" and not _split(each)[1]
        else each
        for each in stripped
    ]


def _is_float(text: str) -> bool:
    with suppress(ValueError):
        float(text)
        return True
    return False
