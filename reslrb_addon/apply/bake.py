"""A baked caustic: added to the receivers' own shading, and taken from the renderer."""

import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.job.materials import casts_caustics
from ..stored import results
from ..stored.bake import LIGHT_GROUP, SOFTNESS, STRENGTH, TINT, Bake, all_bakes, bakes_of, trees_in
from ..to_job.material import glance_at
from ..to_job.scene_state import State
from .anchor import new_anchor
from .caustic_nodes import new_bake
from .light_lookup import Frames
from .splicing import cast_shadow, show_caustic, unsplice
from .stand_ins import editable_materials, has_nodes
from .texture import remove_textures

# For each control of the finished bake: its value at first, and how the panel shows it.
_CONTROLS: dict[str, tuple[Any, dict[str, Any]]] = {
    STRENGTH: (1.0, {"description": "Multiplies the baked caustic", "soft_max": 4.0}),
    TINT: (
        [1.0, 1.0, 1.0],
        {"description": "Colors the baked caustic", "subtype": "COLOR", "soft_max": 1.0},
    ),
    SOFTNESS: (
        0.0,
        {
            "description": "Blurs the baked caustic",
            "subtype": "DISTANCE",
            "step": 0.01,
            "precision": 4,
        },
    ),
}


def apply_bake(
    context: Any,
    receivers: Sequence[Any],
    pieces: Sequence[Any],
    pose: np.ndarray,
    first_file: Path,
    frames: Frames,
    states: dict[str, State],
) -> list[str]:
    """Returns warnings. `pose` is the first receiver's in the world, in the first frame.

    One frame's file is packed. Those of several stay on disk.
    """
    scene, image = context.scene, _load(first_file, is_sequence=len(frames) > 1)
    remove_bakes(scene)
    image.name = f"{receivers[0].name} caustic light"
    warnings = [
        f'"{each.name}" belongs to another file, so it shows no caustic. Make it local.'
        for each in receivers
        if each.library
    ]
    receivers = [each for each in receivers if not each.library]
    _add_controls(scene, receivers)
    depsgraph = context.evaluated_depsgraph_get()
    parts = {"token": secrets.token_hex(4), "states": states}
    bake = new_bake(image, frames, new_anchor(receivers[0], pose), parts)
    for each in receivers:
        each[bake.receiver_mark] = 1.0
        for material in _show(bake, each, depsgraph):
            warnings += [
                f'The node group "{tree.name}" belongs to another file, so its shaders show no '
                "caustic. Make it local."
                for tree in trees_in(material.node_tree)
                if tree.library and any(node.type.startswith("BSDF") for node in tree.nodes)
            ]
    for each in pieces:
        warnings += _shade(bake, each, depsgraph)
    for each in (*receivers, *pieces):
        each.update_tag(refresh={"OBJECT"})
    return warnings


def follow_edits(depsgraph: Any) -> None:
    """Keep each bake in its receivers' materials, as those are changed or replaced."""
    for bake in all_bakes():
        for each in bake.receivers():
            if depsgraph.scene in each.users_scene:
                _show(bake, each, depsgraph)


def remove_bakes(scene: Any) -> None:
    """Of any release, from whichever objects have them."""
    bakes = bakes_of(scene)
    for each in {*scene.objects, *(each for bake in bakes for each in bake.receivers())}:
        results.remove(each, results.BAKE)
    for bake in bakes:
        remove_textures(bake)
        for each in bpy.data.objects:
            each.pop(bake.piece_mark, None)
            if each.pop(bake.receiver_mark, None) and each.lightgroup == LIGHT_GROUP:
                each.lightgroup = ""
        parts = [bake.lookup and bake.lookup.image, bake.anchor]
        for group in filter(None, [bake.group, bake.shadow]):
            parts.append(group.animation_data and group.animation_data.action)
            unsplice(group)
            bpy.data.node_groups.remove(group)
        results.remove_unused(filter(None, parts))


def remove_controls(scene: Any) -> None:
    """Those that the artist has made no use of."""
    for name, (at_first, _) in _CONTROLS.items():
        if name in scene and np.array_equal(scene[name], at_first) and not scene.animation_data:
            del scene[name]
    if not any(each.lightgroup == LIGHT_GROUP for each in scene.objects):
        for layer in (each for each in scene.view_layers if LIGHT_GROUP in each.lightgroups):
            layer.lightgroups.remove(layer.lightgroups[LIGHT_GROUP])


def _add_controls(scene: Any, receivers: Sequence[Any]) -> None:
    for name, (at_first, shown) in _CONTROLS.items():
        if name not in scene:
            scene[name] = at_first
            scene.id_properties_ui(name).update(default=at_first, min=0.0, **shown)
    for layer in (each for each in scene.view_layers if LIGHT_GROUP not in each.lightgroups):
        layer.lightgroups.add(name=LIGHT_GROUP)
    for each in receivers:
        each.lightgroup = each.lightgroup or LIGHT_GROUP


def _show(bake: Bake, receiver: Any, depsgraph: Any) -> list[Any]:
    materials = editable_materials(receiver, depsgraph)
    for material in materials:
        show_caustic(material, bake.group)
    return materials


def _shade(bake: Bake, piece: Any, depsgraph: Any) -> list[str]:
    slots = [*piece.material_slots, *piece.evaluated_get(depsgraph).material_slots]
    warnings = []
    for material in dict.fromkeys(slot.material.original for slot in slots if slot.material):
        if not casts_caustics(glance_at(material).material):
            continue
        if has_nodes(material) and not piece.library:
            piece[bake.piece_mark] = 1.0
            cast_shadow(material, bake.shadow)
        else:
            warnings.append(
                f'"{piece.name}" or its material belongs to another file, so Cycles adds a caustic '
                "of its own to the baked one. Make both local, and bake again."
            )
    return warnings


def _load(path: Path, is_sequence: bool) -> Any:
    image: Any = bpy.data.images.load(str(path))
    # Its colours are those of the scene's working space already, and its alpha is a depth.
    image.colorspace_settings.is_data = True
    image.alpha_mode = "CHANNEL_PACKED"
    if is_sequence:
        image.source = "SEQUENCE"
        if bpy.data.is_saved:
            image.filepath = bpy.path.relpath(str(path))
    else:
        image.pack()
        image.filepath_raw = image.packed_files[0].filepath = f"//{path.name}"
    return image
