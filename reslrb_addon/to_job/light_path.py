"""A Mix Shader's factor, where a Light Path node and some arithmetic decide it."""

import operator
from collections.abc import Callable

from .nodes import Node

# The outputs that are not zero for a ray by which a matte surface finds light.
_LIGHT_RAY = dict.fromkeys(("Is Diffuse Ray", "Is Reflection Ray", "Ray Depth", "Diffuse Depth"), 1)
_OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "ADD": operator.add,
    "SUBTRACT": operator.sub,
    "MULTIPLY": operator.mul,
    "MAXIMUM": max,
    "MINIMUM": min,
    "GREATER_THAN": operator.gt,
    "LESS_THAN": operator.lt,
}


def share_for_light(mix: Node) -> float | None:
    """That of its second shader. None if other nodes have a part in it."""
    value = _value(mix, 0)
    return None if value is None else min(max(value, 0), 1)


def depends_on_ray(node: Node, key: int = 0) -> bool:
    source = node.source(key)
    if source and source.type == "MATH":
        return depends_on_ray(source, 0) or depends_on_ray(source, 1)
    return source is not None and source.type == "LIGHT_PATH"


def _value(node: Node, key: int) -> float | None:
    source = node.source(key)
    if source is None:
        return node.number(key)
    if source.type == "LIGHT_PATH" and source.output != "Ray Length":
        return _LIGHT_RAY.get(source.output, 0)
    if source.type != "MATH" or source.node.operation not in _OPERATIONS:
        return None
    first, second = _value(source, 0), _value(source, 1)
    if first is None or second is None:
        return None
    value = float(_OPERATIONS[source.node.operation](first, second))
    return min(max(value, 0), 1) if source.node.use_clamp else value
