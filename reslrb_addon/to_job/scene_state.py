"""What a caustic depends on, to tell when a bake is out of date."""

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
from ..stored.strength import share_node
from .baked_objects import baked_objects
from .learnable import fingerprint
from .nodes import output_of

State = dict[str, Any]
"""A digest and a count for each kind of object, and the poses of all of them in one flat list."""

_WHAT = ("the piece has", "a receiver has", "a light or the world has", "another object has")
_IN_THE_WAY = ("MESH", "CURVE", "FONT", "SURFACE", "META")
# Of the largest number in a pose. Blender keeps single precision.
_SAME = 1e-5


def state_of(layer: Any, receivers: Sequence[Any], pieces: Sequence[Any], depsgraph: Any) -> State:
    """At the frame of the `depsgraph`."""
    kinds = _kinds(layer, receivers, pieces, depsgraph)
    return {
        "digests": _digests(layer.id_data.evaluated_get(depsgraph), kinds),
        "counts": list(map(len, kinds)),
        "poses": np.concatenate(list(map(_poses, kinds))).ravel().tolist(),
    }


def why_outdated(layer: Any) -> str | None:
    """For the panel, at the present frame. None if there is no bake, or if it is up to date."""
    scene = layer.id_data
    if first_release_bakes(scene):
        return "An earlier release baked all the light. Bake again, to add the caustic alone."
    for bake in bakes_of(scene):
        if folder := bake.missing_folder(scene.frame_current):
            return (
                f'The caustic is not shown, as its frames are missing from "{folder}". '
                "Bring that folder along, or bake again."
            )
        states = {int(frame): state for frame, state in bake.parts["states"].items()}
        then = states[min(max(scene.frame_current, min(states)), max(states))]
        if isinstance(then, str):
            return "An earlier release baked this. Bake again, so that it follows its receiver."
        try:
            kinds = _kinds(layer, *baked_objects(scene), None)
        except ReslrbError:
            return "The bake is out of date: the piece or a receiver is missing."
        if what := _changed(scene, kinds, then, bake.anchor and bake.anchor.parent):
            return f"The bake is out of date: {what} changed."
    return None


def _changed(scene: Any, kinds: list[list[Any]], then: State, carrier: Any) -> str | None:
    """The whole set may move with the `carrier`, and what merely stands about may stay behind."""
    olds = np.split(np.reshape(then["poses"], (-1, 4, 4)), np.cumsum(then["counts"][:-1]))
    news = list(map(_poses, kinds))
    has_moved = not _are_same(olds[1][:1], news[1][:1]).all()
    motion = news[1][0] @ np.linalg.pinv(olds[1][0]) if has_moved else np.eye(4)
    is_rigid = np.allclose(motion[:3, :3].T @ motion[:3, :3], np.eye(3), atol=10 * _SAME)
    if kinds[1][0] != carrier or not is_rigid:
        return _WHAT[1]
    digests = then["digests"].split(), _digests(scene, kinds).split()
    for what, old, new, was, now in zip(_WHAT, olds, news, *digests, strict=True):
        if was != now:
            return what
        may_stay = _are_same(old, new) & (what == _WHAT[3])
        if not (_are_same(motion @ old, new) | may_stay).all():
            return "the arrangement of the set has" if has_moved else what
    return None


def _are_same(poses: np.ndarray, others: np.ndarray) -> np.ndarray:
    largest = np.maximum(np.abs(others).max(axis=(1, 2)), 1)
    return np.asarray(np.abs(poses - others).max(axis=(1, 2)) < _SAME * largest)


def _kinds(
    layer: Any, receivers: Sequence[Any], pieces: Sequence[Any], depsgraph: Any
) -> list[list[Any]]:
    """The objects, as `_WHAT` lists them. Without a `depsgraph`, as they stand."""

    def at_frame(each: Any) -> Any:
        return each.evaluated_get(depsgraph) if depsgraph else each

    shown = [at_frame(each) for each in layer.objects if each and not each.hide_viewport]
    shown = sorted((o for o in shown if not o.hide_render), key=lambda each: each.name_full)
    named, in_layer = {*receivers, *pieces}, set(layer.objects)
    return [
        [at_frame(each) for each in pieces if each in in_layer],
        list(map(at_frame, receivers)),
        [each for each in shown if each.type == "LIGHT"],
        [each for each in shown if each.type in _IN_THE_WAY and each.original not in named],
    ]


def _digests(scene: Any, kinds: list[list[Any]]) -> str:
    (pieces, receivers, lights, others), settings = kinds, scene.reslrb
    facts = (
        [[_form(each, scene), _looks(each)] for each in pieces] + [settings.abbe],
        [_form(each, scene) for each in receivers],
        [_light(each.data) for each in lights] + [_light(scene.world), settings.light_size],
        len(others),
    )
    return " ".join(f"{zlib.crc32(repr(each).encode()):08x}" for each in facts)


def _poses(objects: Sequence[Any]) -> np.ndarray:
    poses = np.reshape([np.array(each.matrix_world) for each in objects], (-1, 4, 4))
    for each, pose in zip(objects, poses, strict=True):
        # Blender does not move an object that is disabled in the viewport.
        if each.original.hide_viewport:
            pose[:] = 0
        elif each.type == "LIGHT" and each.data.type == "SUN":
            pose[:, [0, 1, 3]] = 0
    return poses


def _form(each: Any, scene: Any) -> list[object]:
    data = each.original.data
    facts: list[object] = []
    if each.type == "MESH":
        facts += [zlib.crc32(read_points(data).data), len(data.polygons), data.normals_domain]
    else:
        facts += [each.original.type, getattr(data, "body", None), data.extrude, data.bevel_depth]
        facts += [p.co[:] for line in data.splines for p in (*line.points, *line.bezier_points)]
    for modifier in (m for m in each.modifiers if m not in results.find(each, results.BAKE)):
        # A relief that is hidden from the camera is traced all the same.
        is_traced = modifier.show_render or (
            scene.reslrb.hide_relief and modifier in results.find(each, results.SHAPE)
        )
        facts += [is_traced, _settings(modifier, bpy.types.Modifier)]
        if modifier.type == "NODES":
            facts += _node_inputs(modifier)
    for group in (modifier.node_group for modifier in results.find(each, results.SHAPE)):
        facts.append(zlib.crc32(group.original[results.SHAPE]["fitted"]))
        facts += [group.nodes[RELIEF].outputs[0].default_value] if RELIEF in group.nodes else []
        facts += [round(node.outputs[0].default_value, 5)] if (node := share_node(group)) else []
    return facts


def _node_inputs(modifier: Any) -> list[object]:
    if not hasattr(modifier, "properties"):  # Older Blenders keep them as custom properties.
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
