"""Results are modifiers, so that the artist's own mesh and materials stay as they were made."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

# Properties that mark our node groups in stored .blend files, whatever they are renamed to.
# Each holds the data that the result is made of, by name.
SHAPE = "reslrb_shape"
COLOR = "reslrb_color"
BAKE = "reslrb_bake"


def find(each: Any, kind: str) -> list[Any]:
    modifiers = each.modifiers if each else ()
    return [m for m in modifiers if m.type == "NODES" and kind in (m.node_group or ())]


def add(each: Any, kind: str, name: str, parts: dict[str, Any]) -> Any:
    """Replace any result of this kind with an empty node group. `parts` are removed with it."""
    remove(each, kind)
    group: Any = bpy.data.node_groups.new(name, "GeometryNodeTree")
    group[kind] = parts
    for direction in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")
    each.modifiers.new(name, "NODES").node_group = group
    return group


def remove(each: Any, kind: str) -> None:
    for modifier in find(each, kind):
        group = modifier.node_group
        each.modifiers.remove(modifier)
        # A copy of the object may still show the result.
        if not group.users:
            parts = [part for part in group[kind].values() if isinstance(part, bpy.types.ID)]
            bpy.data.node_groups.remove(group)
            while unused := [part for part in parts if not part.users]:
                parts = [part for part in parts if part.users]
                bpy.data.batch_remove(unused)


@contextmanager
def hidden(objects: Iterable[Any], kind: str) -> Iterator[None]:
    """From renders, and so from exports."""
    shown = [m for each in objects for m in find(each, kind) if m.show_render]
    for modifier in shown:
        modifier.show_render = False
    try:
        yield
    finally:
        for modifier in shown:
            modifier.show_render = True
