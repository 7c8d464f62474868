"""A bake as a plain image on a receiver's UVs, in the nodes that glTF takes for an emission."""

from pathlib import Path
from typing import Any, cast

import bpy

from ...reslrb_core.job.materials import Diffuse
from ..stored import results
from ..stored.bake import TEXTURE, TEXTURE_UVS, Bake, is_ours, trees_in
from ..to_job.nodes import output_of
from .node_builder import NodeBuilder, editable_copy
from .splicing import emits
from .stand_ins import has_nodes


def apply_texture(
    bake: Bake, receiver: Any, first_file: Path, uv_map: str, strength: float
) -> list[str]:
    """It takes the place of the bake's own nodes on this receiver. Returns warnings."""
    image: Any = bpy.data.images.load(str(first_file))
    frames, warnings = bake.frames(), []
    image.source = "SEQUENCE" if frames else "FILE"
    if bpy.data.is_saved and first_file.is_relative_to(Path(bpy.data.filepath).parent):
        image.filepath = bpy.path.relpath(str(first_file))
    if not frames:
        image.pack()
        image.packed_files[0].filepath = f"//{first_file.name}"
    for material in _own_materials(receiver):
        nodes = (node for tree in trees_in(material.node_tree) for node in tree.nodes)
        if any(emits(node) for node in nodes if not is_ours(node)):
            warnings.append(
                f'"{material.name}" has an emission of its own, and glTF carries only one. '
                "Switch that off for an export."
            )
        _wire(material, image, uv_map, strength, bake)
    receiver[bake.receiver_mark] = -1.0
    receiver.update_tag(refresh={"OBJECT"})
    return warnings


def remove_textures(bake: Bake, keeps_uvs: bool = False) -> None:
    """The files stay."""
    images, materials = set(), cast(Any, bpy.data.materials)
    for tree in (each.node_tree for each in materials if each.node_tree and not each.library):
        for node in [each for each in tree.nodes if each.get(TEXTURE) == bake.token]:
            if node.type == "ADD_SHADER" and node.inputs[0].links:
                shader = node.inputs[0].links[0].from_socket
                for socket in [each.to_socket for each in node.outputs[0].links]:
                    tree.links.new(shader, socket)
            images.add(getattr(node, "image", None))
            tree.nodes.remove(node)
    results.remove_unused(filter(None, images))
    for each in bake.receivers():
        each[bake.receiver_mark] = 1.0
        each.update_tag(refresh={"OBJECT"})
        if not keeps_uvs and each.type == "MESH":
            remove_own_uvs(each.data)


def remove_own_uvs(mesh: Any) -> None:
    if TEXTURE_UVS in mesh.uv_layers:
        mesh.uv_layers.remove(mesh.uv_layers[TEXTURE_UVS])


def _own_materials(receiver: Any) -> list[Any]:
    """In its slots, since an exporter may skip modifiers. What others share is copied."""
    if not receiver.material_slots:
        receiver.data.materials.append(None)
    others = (each for each in bpy.data.objects if each != receiver)
    shared, own = {slot.material for each in others for slot in each.material_slots}, {}
    for slot in receiver.material_slots:
        if (material := slot.material) not in own:
            color = material.diffuse_color[:3] if material else Diffuse().color
            own[material] = (
                material
                if has_nodes(material) and material not in shared
                else editable_copy(material, f"{(material or receiver).name} caustic", color)
            )
        if own[material] != material:
            slot.link = "OBJECT" if receiver.data.users > 1 else slot.link
            slot.material = own[material]
    return list(own.values())


def _wire(material: Any, image: Any, uv_map: str, strength: float, bake: Bake) -> None:
    if not (output := output_of(material)):
        return
    tree, corner = material.node_tree, output.node.location
    before, active = set(tree.nodes), tree.nodes.active
    builder = NodeBuilder(tree, (corner.x - 200, corner.y - 200))
    uvs = builder.value("ShaderNodeUVMap", uv_map=uv_map)
    texture = builder.node("ShaderNodeTexImage", {"Vector": uvs}, image=image, extension="EXTEND")
    if frames := bake.frames():
        user = texture.image_user
        user.frame_start, user.frame_duration, user.frame_offset = frames.start, len(frames), 0
        user.use_auto_refresh = True
    glow = builder.value("ShaderNodeEmission", {"Color": texture.outputs[0], "Strength": strength})
    for each in [node for node in before if node.type == "OUTPUT_MATERIAL"]:
        surface = each.inputs["Surface"]
        added = {1: glow} | ({0: surface.links[0].from_socket} if surface.links else {})
        builder.connect(surface, builder.value("ShaderNodeAddShader", added))
    for node in set(tree.nodes) - before:
        node[TEXTURE], node.select = bake.token, False
    tree.nodes.active = active
