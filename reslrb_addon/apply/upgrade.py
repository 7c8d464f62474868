"""What a file of an earlier release needs, once it is opened."""

from typing import Any

import bpy

from ..stored.bake import SHADOW, Bake, all_bakes
from ..to_job.settings import has_earlier_polish, polish_of
from .caustic_nodes import glow
from .node_builder import NodeBuilder


def upgrade_file() -> None:
    scenes: Any = bpy.data.scenes
    for scene in scenes:
        if has_earlier_polish(scene.reslrb) and not scene.library:
            scene.reslrb.polish = polish_of(scene)
    for bake in all_bakes():
        if "shadow" in bake.parts:
            _upgrade_bake(bake)


def _upgrade_bake(bake: Bake) -> None:
    """One of release 0.2.0 renders as it did, and no longer shows its image to an exporter."""
    if bake.shadow:
        bake.shadow[SHADOW] = bake.token
    for name in ("shadow", "image"):
        bake.parts.pop(name, None)
    builder = NodeBuilder(bake.group, (0, 400))
    for node in [each for each in bake.group.nodes if each.type == "EMISSION" and bake.lookup]:
        color, strength = (node.inputs[key].links[0].from_socket for key in ("Color", "Strength"))
        builder.connect(node.outputs[0].links[0].to_socket, glow(builder, bake, color, strength))
        bake.group.nodes.remove(node)
