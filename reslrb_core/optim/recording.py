"""Recording a step once, so that Python does not trace the same kernels again at every step."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar, cast

import drjit as dr
import mitsuba as mi

Function = TypeVar("Function", bound=Callable[..., object])

_COPIED_NUMBERS = 2**26
_PACKAGE = __name__.rsplit(".", 2)[0]


def recorded(function: Function, *constants: object) -> Function:
    """`dr.freeze`, which has to be told of every array that the function reads.

    Those that are no arguments must be held by the `constants`, and must not change.
    """
    # Packets are added up without atomics only in a copy of the array for each thread.
    dr.set_expand_threshold(max(dr.expand_threshold(), _COPIED_NUMBERS // dr.thread_count()))
    # A call to one BSDF is a call to all that exist. A pointer has Dr.Jit look for them.
    inputs = [dr.zeros(mi.BSDFPtr, 2), *_device_data(constants, {})]
    dr.eval(inputs)
    frozen = dr.freeze(lambda *arguments: function(*arguments), state_fn=lambda *_: inputs)

    def call(*arguments: object) -> object:
        # Dr.Jit aborts if it has to free a scene, or an array from NumPy, while it records.
        gc.disable()
        try:
            return frozen(*arguments)
        finally:
            gc.enable()

    return cast(Function, call)


def _device_data(value: object, seen: dict[int, object]) -> Iterator[object]:
    if id(value) in seen:
        return
    seen[id(value)] = value
    is_known = isinstance(value, mi.Object | mi.Texture2f) or hasattr(value, "DRJIT_STRUCT")
    if is_known or dr.is_array_v(value):
        yield value
    for part in _parts(value):
        yield from _device_data(part, seen)


def _parts(value: object) -> list[object]:
    if isinstance(value, Mapping):
        return list(value.values())
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, mi.BoundingBox3f):
        return [value.min, value.max]
    is_ours = type(value).__module__.startswith(_PACKAGE)
    return list(vars(value).values()) if is_ours and not isinstance(value, type) else []
