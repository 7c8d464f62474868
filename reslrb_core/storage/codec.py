"""Dataclasses to JSON and back, checked against their type annotations.

Blender's Python has no validation library, and this package may need nothing that it lacks.
"""

import dataclasses
import json
import math
from collections import Counter
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from ..errors import ReslrbError

_PLAIN_NAMES = {str: "text", int: "a whole number", float: "a finite number", bool: "true or false"}
_types_of = cache(get_type_hints)


def to_json(record: Any, **header: object) -> bytes:
    return _dumped(header | dataclasses.asdict(record))


def laid_out(text: bytes) -> bytes:
    """As `to_json` would have written it."""
    return _dumped(parse_json(text))


def parse_json(text: bytes) -> dict[str, Any]:
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise ReslrbError(f"It is not valid JSON: {error}.") from None
    return _table(data, "")


def from_data(record_type: Any, data: dict[str, Any]) -> Any:
    """`record_type` is a dataclass, or a union of ones that differ in their "kind"."""
    return _decode(record_type, data, "")


def _dumped(data: dict[str, Any]) -> bytes:
    return json.dumps(data, indent=2).encode() + b"\n"


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ReslrbError(f'The key "{name}" stands twice.')
    return dict(pairs)


def _decode(expected: Any, value: object, key: str) -> object:
    origin, arguments = get_origin(expected), get_args(expected)
    if origin in (UnionType, Union):
        return _decode_union(arguments, value, key)
    if origin is Literal:
        return _one_of(arguments, value, key)
    if origin is tuple:
        return _decode_tuple(arguments, value, key)
    if dataclasses.is_dataclass(expected):
        return _decode_record(expected, _table(value, key), key)
    if expected is float and type(value) is int and abs(value) < 1e300:
        value = float(value)
    if type(value) is not expected or (isinstance(value, float) and not math.isfinite(value)):
        raise _mismatch(key, _PLAIN_NAMES[expected])
    return value


def _decode_union(options: tuple[Any, ...], value: object, key: str) -> object:
    if NoneType in options:
        return None if value is None else _decode(options[0], value, key)
    by_kind = {option.kind: option for option in options}
    kind = _one_of(tuple(by_kind), _table(value, key).get("kind"), _child(key, "kind"))
    return _decode(by_kind[kind], value, key)


def _decode_tuple(items: tuple[Any, ...], value: object, key: str) -> tuple[object, ...]:
    if not isinstance(value, list):
        raise _mismatch(key, "a list")
    if items[-1] is not Ellipsis and len(value) != len(items):
        raise _mismatch(key, f"a list of {len(items)}")
    return tuple(_decode(items[0], item, f"{key}[{i}]") for i, item in enumerate(value))


def _decode_record(record_type: Any, table: dict[str, Any], key: str) -> object:
    types = _types_of(record_type)
    for name in table:
        if name not in types:
            raise ReslrbError(f'The key "{_child(key, name)}" is not one of: {", ".join(types)}.')
    for field in dataclasses.fields(record_type):
        if field.name not in table and field.default is dataclasses.MISSING:
            raise ReslrbError(f'The key "{_child(key, field.name)}" is missing.')
    return record_type(**{n: _decode(types[n], v, _child(key, n)) for n, v in table.items()})


def _one_of(options: tuple[str, ...], value: object, key: str) -> object:
    if value not in options:
        raise _mismatch(key, "one of: " + ", ".join(options))
    return value


def _table(value: object, key: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _mismatch(key, "a JSON object")
    return value


def _child(key: str, name: str) -> str:
    return f"{key}.{name}" if key else name


def _mismatch(key: str, wanted: str) -> ReslrbError:
    return ReslrbError(f'"{key}" must be {wanted}.' if key else f"It must be {wanted}.")
