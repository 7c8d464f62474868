"""Baked light on the receiver: copies of its materials that give off what they would reflect."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bpy

from ..stored import results
from ..to_job.context import ExportContext
from ..to_job.material import export_material
from .light_lookup import MapTransforms, light_lookup
from .node_builder import NodeBuilder, editable_copy

_COLOR_INPUTS = {"BSDF_PRINCIPLED": "Base Color", "BSDF_DIFFUSE": "Color"}


def apply_bake(
    context: Any, receiver: Any, first_file: Path, places: Mapping[int, MapTransforms]
) -> None:
    """One frame's file is packed. Those of several, numbered from 1, stay where they are."""
    image = _load(first_file, f"{receiver.name} light", is_sequence=len(places) > 1)
    results.remove(receiver, results.BAKE)
    slots = receiver.evaluated_get(context.evaluated_depsgraph_get()).material_slots
    originals = [slot.material and slot.material.original for slot in slots] or [None]
    lookup = light_lookup(image, places)
    baked = [_baked(original, receiver.name, lookup) for original in originals]
    action = lookup.animation_data.action if lookup.animation_data else 0
    parts = {"image": image, "lookup": lookup, "action": action}
    parts |= {f"material {index}": material for index, material in enumerate(baked)}

    builder = NodeBuilder(results.add(receiver, results.BAKE, "ResLRB bake", parts))
    geometry = builder.node("NodeGroupInput").outputs[0]
    slot = builder.node("GeometryNodeInputMaterialIndex").outputs[0]
    for index, material in enumerate(baked):
        inputs = {"Geometry": geometry, "Material": material}
        if len(baked) > 1:
            inputs["Selection"] = builder.math("COMPARE", slot, index, 0.5)
        geometry = builder.node("GeometryNodeSetMaterial", inputs).outputs[0]
    builder.node("NodeGroupOutput", {0: geometry})


def _load(path: Path, name: str, is_sequence: bool) -> Any:
    image: Any = bpy.data.images.load(str(path))
    image.name = name
    if is_sequence:
        image.source = "SEQUENCE"
        if bpy.data.is_saved:
            image.filepath = bpy.path.relpath(str(path))
    else:
        image.pack()
        image.filepath_raw = f"//{path.name}"
    return image


def _baked(original: Any, receiver_name: str, lookup: Any) -> Any:
    albedo = export_material(original, ExportContext()).material.color
    material = editable_copy(
        original, f"{original.name if original else receiver_name} baked", albedo
    )
    if hasattr(material, "cycles"):
        # It only hands on light that the scene has, so it is no lamp worth sampling.
        material.cycles.emission_sampling = "NONE"
    for output in [node for node in material.node_tree.nodes if node.type == "OUTPUT_MATERIAL"]:
        _show_light(NodeBuilder(material.node_tree, output.location[:]), output, albedo, lookup)
    return material


def _show_light(builder: NodeBuilder, output: Any, albedo: Any, lookup: Any) -> None:
    own = _linked(output.inputs["Surface"])
    if own and own.node.type in _COLOR_INPUTS:
        albedo = _linked(own.node.inputs[_COLOR_INPUTS[own.node.type]]) or albedo
    irradiance, is_mapped = builder.node("ShaderNodeGroup", node_tree=lookup).outputs
    color = builder.vector_math("MULTIPLY", irradiance, albedo)
    glow = builder.node("ShaderNodeEmission", {"Color": color, "Strength": 1 / math.pi}).outputs[0]
    mix = builder.node("ShaderNodeMixShader", {0: is_mapped, 2: glow} | ({1: own} if own else {}))
    builder.connect(output.inputs["Surface"], mix.outputs[0])
    output.location.x += 260


def _linked(socket: Any) -> Any:
    return socket.links[0].from_socket if socket.links else None
