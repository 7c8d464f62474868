"""A field of a dataclass that is both a keyword of the library and a flag of the command."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import wraps
from numbers import Real
from os import PathLike
from typing import Any, Generic, ParamSpec, TypeVar, cast, get_args, get_origin

from ..io import lengths

Given = TypeVar("Given")
Value = TypeVar("Value")
Fields = ParamSpec("Fields")

PathName = str | PathLike[str]


@dataclass
class Flag(Generic[Given, Value]):
    """It is set to what the user gave, such as "7cm", and reads back as the value, such as 70.0."""

    meaning: str
    """Its line in the command's help."""
    metavar: str | None = None
    parse: Callable[[Any], Value] | None = None
    """Raises a ValueError that gives the remedy. None takes the value as it is."""
    default: Any = None
    for_argparse: dict[str, Any] = field(default_factory=dict)
    name: str = field(init=False)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, settings: object, owner: type) -> Value:
        return cast(Value, self.default if settings is None else vars(settings)[self.name])

    def __set__(self, settings: object, given: Given) -> None:
        value = lengths.read(self.parse, self.name, given) if self.parse else given
        vars(settings)[self.name] = self.default if value is None else value


def flags_of(group: type) -> list[Flag[Any, Any]]:
    """Those that the class itself declares, without the ones that it inherits."""
    return [each for each in vars(group).values() if isinstance(each, Flag)]


def taking(
    record: Callable[Fields, Given],
) -> Callable[[Callable[[Given], Value]], Callable[Fields, Value]]:
    """Makes a function of one dataclass take its fields, for callers, `help` and type checkers."""

    def decorated(function: Callable[[Given], Value]) -> Callable[Fields, Value]:
        parameters = [_as_given(each) for each in inspect.signature(record).parameters.values()]
        signature = inspect.signature(function).replace(parameters=parameters)

        @wraps(function)
        def call(*values: Fields.args, **named: Fields.kwargs) -> Value:
            signature.bind(*values, **named)  # Its TypeError does not name the private dataclass.
            return function(record(*values, **named))

        vars(call)["__signature__"] = signature
        return call

    return decorated


def _as_given(parameter: inspect.Parameter) -> inspect.Parameter:
    if get_origin(parameter.annotation) is not Flag:
        return parameter
    return parameter.replace(annotation=get_args(parameter.annotation)[0])


LengthFlag = Flag[lengths.Length | None, float | None]
NumberFlag = Flag[float | None, float | None]
SizeFlag = Flag[lengths.Pair | None, lengths.Size | None]
OffsetFlag = Flag[lengths.Pair | None, tuple[float, float] | None]
ChoiceFlag = Flag[str | None, str | None]
SwitchFlag = Flag[bool, bool]


def length(meaning: str) -> LengthFlag:
    return Flag(meaning, "LENGTH", lengths.length)


def number(meaning: str, metavar: str, default: float | None = None) -> Flag[Any, Any]:
    return Flag(meaning, metavar, _number, default)


def whole(meaning: str, metavar: str, default: int | None = None) -> Flag[Any, Any]:
    return Flag(meaning, metavar, default=default, for_argparse={"type": int})


def choice(meaning: str, choices: Collection[str], default: str | None = None) -> Flag[Any, Any]:
    def chosen(given: object) -> str:
        if isinstance(given, str) and given in choices:
            return given
        raise ValueError(f"Use {', '.join(choices)}")

    return Flag(meaning, None, chosen, default, {"type": None, "choices": choices})


def switch(meaning: str) -> SwitchFlag:
    return Flag(meaning, None, bool, False, {"action": "store_true"})


def _number(given: object) -> float:
    is_number = isinstance(given, Real) and not isinstance(given, bool)
    return float(cast(Real, given)) if is_number else lengths.number(str(given))
