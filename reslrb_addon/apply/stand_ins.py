"""Materials for a bake to go into, where a receiver's own cannot take nodes.

That is an empty slot, a material without nodes, and one from another file. A modifier sets them,
so the artist's slots stay as they are.
"""

from typing import Any

import bpy

from ...reslrb_core.job.materials import Diffuse
from ..stored import results
from .node_builder import NodeBuilder, editable_copy


def has_nodes(material: Any) -> bool:
    """Of its own file."""
    return bool(
        material and not material.library and (bpy.app.version >= (5,) or material.use_nodes)
    )


def editable_materials(receiver: Any, depsgraph: Any) -> list[Any]:
    """All that it shows. The stand-ins among them are made, or made again, as needed."""
    modifiers = results.find(receiver, results.BAKE)
    parts = modifiers[0].node_group[results.BAKE] if modifiers else {}
    ours = [part for part in parts.values() if isinstance(part, bpy.types.Material)]
    own = [slot.material for slot in receiver.material_slots]
    # Other modifiers may set materials too.
    shown = [
        s.material and s.material.original for s in receiver.evaluated_get(depsgraph).material_slots
    ]
    materials = list(dict.fromkeys(own + [each for each in shown if each and each not in ours]))
    lacking = [each for each in materials if not has_nodes(each)] if materials else [None]
    needs = repr([len(materials) > 0, *(m and (m.name_full, m.diffuse_color[:]) for m in lacking)])
    if not lacking:
        results.remove(receiver, results.BAKE)
        ours = []
    elif parts.get("needs") != needs:
        ours = _add(receiver, lacking, has_slots=bool(materials), needs=needs)
    return [each for each in materials if has_nodes(each)] + ours


def _add(receiver: Any, lacking: list[Any], has_slots: bool, needs: str) -> list[Any]:
    results.remove(receiver, results.BAKE)
    made = [
        editable_copy(
            each,
            f"{(each or receiver).name} baked",
            each.diffuse_color[:3] if each else Diffuse().color,
        )
        for each in lacking
    ]
    parts = {"needs": needs} | {f"material {index}": each for index, each in enumerate(made)}
    builder = NodeBuilder(results.add(receiver, results.BAKE, "ResLRB bake", parts))
    geometry = builder.value("NodeGroupInput")
    for old, new in zip(lacking, made, strict=True):
        if has_slots:
            geometry = builder.value("GeometryNodeReplaceMaterial", {0: geometry, 1: old, 2: new})
        else:
            geometry = builder.value("GeometryNodeSetMaterial", {0: geometry, "Material": new})
    builder.node("NodeGroupOutput", {0: geometry})
    return made
