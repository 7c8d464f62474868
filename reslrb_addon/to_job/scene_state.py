"""Digests of what a caustic depends on, to tell when a bake is out of date."""

import zlib
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.errors import ReslrbError
from ..arrays import read_points
from ..stored import results
from ..stored.bake import bakes_of, first_release_bakes
from ..stored.shape import RELIEF
from .baked_objects import baked_objects
from .learnable import fingerprint
from .nodes import output_of

_WHAT = ("the piece has", "a receiver has", "a light or the world has", "another object has")
_IN_THE_WAY = ("MESH", "CURVE", "FONT", "SURFACE", "META")
_DIGITS = 6


def state_of(layer: Any, receivers: Sequence[Any], pieces: Sequence[Any], depsgraph: Any) -> str:
    """At the frame of the `depsgraph`. Without one, as the objects stand."""

    def at_frame(each: Any) -> Any:
        return each.evaluated_get(depsgraph) if depsgraph else each

    # Blender does not move an object that is disabled in the viewport.
    shown = [at_frame(each) for each in layer.objects if each and not each.hide_viewport]
    shown = sorted(
        (each for each in shown if not each.hide_render), key=lambda each: each.name_full
    )
    scene, named = at_frame(layer.id_data), {*receivers, *pieces}
    facts = (
        [[_form(o), _looks(o)] for o in map(at_frame, pieces)] + [scene.reslrb.abbe],
        [_form(each) for each in map(at_frame, receivers)],
        [[_pose(o), _light(o.data)] for o in shown if o.type == "LIGHT"] + [_light(scene.world)],
        [_pose(o) for o in shown if o.type in _IN_THE_WAY and o.original not in named],
    )
    return " ".join(f"{zlib.crc32(repr(each).encode()):08x}" for each in facts)


def why_outdated(layer: Any) -> str | None:
    """For the panel, at the present frame. None if there is no bake, or if it is up to date."""
    scene = layer.id_data
    if first_release_bakes(scene):
        return "An earlier release baked all the light. Bake again, to add the caustic alone."
    for bake in bakes_of(scene):
        states = {int(frame): state for frame, state in bake.parts["states"].items()}
        then = states[min(max(scene.frame_current, min(states)), max(states))]
        try:
            now = state_of(layer, *baked_objects(scene), None)
        except ReslrbError:
            return "The bake is out of date: the piece or a receiver is missing."
        for what, old, new in zip(_WHAT, then.split(), now.split(), strict=True):
            if old != new:
                return f"The bake is out of date: {what} changed."
    return None


def _pose(each: Any) -> list[float]:
    return list((np.round(np.array(each.matrix_world), _DIGITS) + 0).ravel().tolist())


def _form(each: Any) -> list[object]:
    data = each.original.data
    facts = [each.original.hide_viewport or _pose(each)]
    if each.type == "MESH":
        facts += [zlib.crc32(read_points(data).data), len(data.polygons), data.normals_domain]
    else:
        facts += [each.original.type, getattr(data, "body", None), data.extrude, data.bevel_depth]
        facts += [p.co[:] for line in data.splines for p in (*line.points, *line.bezier_points)]
    for modifier in (m for m in each.modifiers if m not in results.find(each, results.BAKE)):
        # A relief that is hidden from the camera is traced all the same.
        is_traced = modifier.show_render or (
            bpy.context.scene.reslrb.hide_relief and modifier in results.find(each, results.SHAPE)
        )
        facts += [is_traced, _settings(modifier, bpy.types.Modifier)]
        if modifier.type == "NODES":
            facts += _node_inputs(modifier)
    for group in (modifier.node_group for modifier in results.find(each, results.SHAPE)):
        facts.append(zlib.crc32(group.original[results.SHAPE]["fitted"]))
        facts += [group.nodes[RELIEF].outputs[0].default_value] if RELIEF in group.nodes else []
    return facts


def _node_inputs(modifier: Any) -> list[object]:
    if not hasattr(modifier, "properties"):  # Before Blender 5.3, they are custom properties.
        return [value for value in modifier.values() if isinstance(value, float)]
    inputs = modifier.properties and modifier.properties.inputs
    names = [each.identifier for each in inputs.bl_rna.properties][2:] if inputs else []
    return [_settings(getattr(inputs, name), bpy.types.ID) for name in names]


def _looks(each: Any) -> list[str]:
    return [fingerprint(slot.material) for slot in each.material_slots if slot.material]


def _light(data: Any) -> object:
    if data is None:
        return None
    return _settings(data, bpy.types.ID), output_of(data) and fingerprint(data)


def _settings(struct: Any, base: Any) -> list[object]:
    return [
        np.array(value).tolist() if getattr(each, "is_array", False) else value
        for each in struct.bl_rna.properties
        if each.type in ("FLOAT", "INT", "BOOLEAN", "ENUM") and not each.is_readonly
        if each.identifier not in base.bl_rna.properties and not each.identifier.startswith("open_")
        for value in [getattr(struct, each.identifier)]
        if not isinstance(value, set)
    ]
