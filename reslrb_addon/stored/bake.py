"""What a bake keeps in a .blend file: node groups in the artist's materials, and marked objects.

A bake from release 0.1.0 is a modifier instead, as in `results`, and holds all the light.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from . import results

# Stored .blend files hold these names.
CAUSTIC, SHADOW = "reslrb_caustic", "reslrb_shadow"
"""Properties of our two node groups. The first holds the bake's parts, and the second its token.

They point at no data: Blender 4.3 miscounts the users of what a shader group's properties hold.
"""
TEXTURE = "reslrb_texture"
"""The property of each node that shows a bake's texture. It holds the token."""
TEXTURE_UVS = "ResLRB caustic"
STRENGTH, TINT, SOFTNESS = "caustic_strength", "caustic_tint", "caustic_softness"
"""Custom properties of the scene, so that they can be keyed and need no add-on to render."""
LIGHT_GROUP = "Caustic"


@dataclass(frozen=True)
class Bake:
    group: Any

    @property
    def parts(self) -> Any:
        return self.group[CAUSTIC]

    @property
    def token(self) -> str:
        return str(self.parts["token"])

    @property
    def shadow(self) -> Any:
        """The group in the pieces' materials. Release 0.2.0 pointed at it."""
        groups = (each for each in bpy.data.node_groups if each.get(SHADOW) == self.token)
        return self.parts.get("shadow") or next(groups, None)

    @property
    def lookup(self) -> Any:
        """One of the nodes that read its image."""
        return next((each for each in self.group.nodes if each.type == "TEX_IMAGE"), None)

    @property
    def anchor(self) -> Any:
        """The Empty that carries it: a child of the first receiver, in no scene."""
        return next((each.object for each in self.group.nodes if each.type == "TEX_COORD"), None)

    def frames(self) -> range:
        """Those that have an image each. Empty for a still."""
        image = self.lookup and self.lookup.image
        if not (image and image.source == "SEQUENCE"):
            return range(0)
        user = self.lookup.image_user
        return range(user.frame_start, user.frame_start + user.frame_duration)

    def missing_folder(self, frame: int) -> Path | None:
        """That of an animation's images, if it lacks this frame's."""
        if not (frames := self.frames()):
            return None
        folder = Path(bpy.path.abspath(self.lookup.image.filepath)).parent
        index = min(max(frame - frames.start, 0), len(frames) - 1)
        return None if (folder / light_file(index)).is_file() else folder

    @property
    def receiver_mark(self) -> str:
        """The property of an object that shows this bake. Its material may have other users.

        It is negative while a texture shows the bake instead.
        """
        return f"reslrb_receives_{self.token}"

    @property
    def piece_mark(self) -> str:
        return f"reslrb_casts_{self.token}"

    def receivers(self) -> list[Any]:
        mark = self.receiver_mark
        return [each for each in bpy.data.objects if each.get(mark)]


def light_file(index: int) -> str:
    return f"light-{index + 1:04}.exr"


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
    return TEXTURE in node or (tree is not None and (CAUSTIC in tree or SHADOW in tree))


def trees_in(tree: Any) -> Iterator[Any]:
    """A node tree, and the artist's groups within it."""
    yield tree
    for node in list(tree.nodes):
        if node.type == "GROUP" and node.node_tree and not is_ours(node):
            yield from trees_in(node.node_tree)
