"""Results are modifiers, so that the artist's own mesh and materials stay as they were made."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import bpy

# Properties that mark our node groups in stored .blend files, whatever they are renamed to.
# Each holds the data that the result is made of, by name.
SHAPE = "reslrb_shape"
COLOR = "reslrb_color"
BAKE = "reslrb_bake"
UV_MAP = "ResLRB"
"""That of a fitted colour."""
# In a stack of modifiers, since each works on what the one before has made.
_ORDER = (SHAPE, COLOR, BAKE)


def find(each: Any, kind: str) -> list[Any]:
    modifiers = each.modifiers if each else ()
    return [m for m in modifiers if m.type == "NODES" and kind in (m.node_group or ())]


def from_on(kind: str) -> tuple[str, ...]:
    """This kind, and those that follow it in a stack."""
    return _ORDER[_ORDER.index(kind) :]


def add(each: Any, kind: str, name: str, parts: dict[str, Any]) -> Any:
    """Replace any result of this kind with an empty node group. `parts` are removed with it."""
    remove(each, kind)
    group: Any = bpy.data.node_groups.new(name, "GeometryNodeTree")
    group[kind] = parts
    for direction in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")
    each.modifiers.new(name, "NODES").node_group = group
    for later in from_on(kind)[1:]:
        for modifier in find(each, later):
            each.modifiers.move(each.modifiers.find(modifier.name), len(each.modifiers) - 1)
    return group


def remove(each: Any, kind: str) -> None:
    groups = {modifier.node_group for modifier in find(each, kind)}
    for modifier in find(each, kind):
        each.modifiers.remove(modifier)
    # An object may hold the group under the same name, so that it outlasts an applied modifier.
    if each and kind in each:
        groups.add(each.pop(kind))
    # A copy of the object may still show the result.
    for group in [group for group in groups if group and not group.users]:
        parts = [part for part in group[kind].values() if isinstance(part, bpy.types.ID)]
        bpy.data.node_groups.remove(group)
        remove_unused(parts)


def remove_unused(parts: Iterable[Any]) -> None:
    """Those that nothing uses but others of them."""
    left = set(parts)
    while unused := {part for part in left if not part.users}:
        left -= unused
        bpy.data.batch_remove(unused)


def hidden(
    objects: Iterable[Any], *kinds: str, switch: str = "show_render"
) -> AbstractContextManager[None]:
    """From renders, and so from exports, unless `switch` names another."""
    ours = [modifier for each in objects for kind in kinds for modifier in find(each, kind)]
    return switched(ours, switch, False)


@contextmanager
def switched(modifiers: Iterable[Any], switch: str, is_on: bool) -> Iterator[None]:
    changed = [modifier for modifier in modifiers if getattr(modifier, switch) != is_on]
    for modifier in changed:
        setattr(modifier, switch, is_on)
    try:
        yield
    finally:
        for modifier in changed:
            setattr(modifier, switch, not is_on)
