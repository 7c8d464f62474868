"""A baked caustic: added to the receivers' own shading, and taken from the renderer."""

import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.job.materials import casts_caustics
from ..stored import results
from ..stored.bake import LIGHT_GROUP, STRENGTH, Bake, all_bakes, bakes_of, trees_in
from ..to_job.material import glance_at
from .caustic_nodes import new_bake
from .light_lookup import Frames
from .splicing import cast_shadow, show_caustic, unsplice
from .stand_ins import editable_materials, has_nodes


def apply_bake(
    context: Any,
    receivers: Sequence[Any],
    pieces: Sequence[Any],
    first_file: Path,
    frames: Frames,
    states: dict[str, str],
) -> list[str]:
    """Returns warnings. One frame's file is packed. Those of several, from 1, stay on disk."""
    scene, warnings = context.scene, []
    image = _load(first_file, is_sequence=len(frames) > 1)
    remove_bakes(scene)
    image.name = f"{receivers[0].name} caustic light"
    _add_controls(scene, receivers)
    depsgraph = context.evaluated_depsgraph_get()
    bounds = {
        each.name_full: np.array(each.evaluated_get(depsgraph).bound_box) for each in receivers
    }
    bake = new_bake(image, frames, bounds, {"token": secrets.token_hex(4), "states": states})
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
        for each in bpy.data.objects:
            each.pop(bake.piece_mark, None)
            if each.pop(bake.receiver_mark, None) and each.lightgroup == LIGHT_GROUP:
                each.lightgroup = ""
        groups, parts = [bake.group, bake.parts.get("shadow")], [bake.parts.get("image")]
        for group in filter(None, groups):
            parts.append(group.animation_data and group.animation_data.action)
            unsplice(group)
            bpy.data.node_groups.remove(group)
        results.remove_unused(filter(None, parts))


def remove_controls(scene: Any) -> None:
    """Those that the artist has made no use of."""
    if scene.get(STRENGTH) == 1 and not scene.animation_data:
        del scene[STRENGTH]
    if not any(each.lightgroup == LIGHT_GROUP for each in scene.objects):
        for layer in (each for each in scene.view_layers if LIGHT_GROUP in each.lightgroups):
            layer.lightgroups.remove(layer.lightgroups[LIGHT_GROUP])


def _add_controls(scene: Any, receivers: Sequence[Any]) -> None:
    if STRENGTH not in scene:
        scene[STRENGTH] = 1.0
        scene.id_properties_ui(STRENGTH).update(
            description="Multiplies the baked caustic", default=1.0, min=0.0, soft_max=4.0
        )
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
            cast_shadow(material, bake.parts["shadow"])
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
