"""What a bake keeps in a .blend file: node groups in the artist's materials, and marked objects.

A bake from release 0.1.0 is a modifier instead, as in `results`, and holds all the light.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy

from . import results

# Stored .blend files hold these names.
CAUSTIC, SHADOW = "reslrb_caustic", "reslrb_shadow"
"""Properties of our two node groups. The first holds the parts of the bake."""
STRENGTH = "caustic_strength"
"""A custom property of the scene, so that it can be keyed and needs no add-on to render."""
LIGHT_GROUP = "Caustic"


@dataclass(frozen=True)
class Bake:
    group: Any

    @property
    def parts(self) -> Any:
        return self.group[CAUSTIC]

    @property
    def receiver_mark(self) -> str:
        """The property of an object that shows this bake. Its material may have other users."""
        return f"reslrb_receives_{self.parts['token']}"

    @property
    def piece_mark(self) -> str:
        return f"reslrb_casts_{self.parts['token']}"

    def receivers(self) -> list[Any]:
        mark = self.receiver_mark
        return [each for each in bpy.data.objects if each.get(mark)]


def all_bakes() -> list[Bake]:
    return [Bake(each) for each in bpy.data.node_groups if each.get(CAUSTIC) and not each.library]


def bakes_of(scene: Any) -> list[Bake]:
    """With those whose receivers are all gone."""
    return [
        bake
        for bake in all_bakes()
        for scenes in [{scene for each in bake.receivers() for scene in each.users_scene}]
        if scene in scenes or not scenes
    ]


def first_release_bakes(scene: Any) -> list[Any]:
    """The objects that have one."""
    return [
        each
        for each in scene.objects
        if any("lookup" in m.node_group[results.BAKE] for m in results.find(each, results.BAKE))
    ]


def is_ours(node: Any) -> bool:
    """Whether a bake put it there. It passes on its first input, and is no part of the look."""
    tree = node.node_tree if node.type == "GROUP" else None
    return tree is not None and (CAUSTIC in tree or SHADOW in tree)


def trees_in(tree: Any) -> Iterator[Any]:
    """A node tree, and the artist's groups within it."""
    yield tree
    for node in list(tree.nodes):
        if node.type == "GROUP" and node.node_tree and not is_ours(node):
            yield from trees_in(node.node_tree)
