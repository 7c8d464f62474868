"""A fitted colour, as a packed image on copies of the object's materials."""

from typing import Any

import bpy
import numpy as np

from ...reslrb_core.job.materials import Glass
from ...reslrb_core.storage.fitted import Coloring
from ..stored import results
from ..to_job.blank import read_blank
from ..to_job.material import glance_at
from ..to_job.mesh import read_corners
from ..to_job.working_space import from_rec709
from .geometry_nodes import inverse, matrix_of, moved_point
from .meshes import Holders
from .node_builder import NodeBuilder, editable_copy
from .placement import placement
from .shape import match_material


def apply_color(owner: Any, coloring: Coloring, to_job: np.ndarray) -> None:
    """It replaces any earlier one."""
    remove_color(owner)
    to_uv, mesh, blank = coloring.to_uv @ to_job, owner.data, read_blank(owner, results.COLOR)
    parts: dict[str, Any] = {
        "added_slot": not owner.material_slots,
        "added_uvs": owner.type == "MESH" and not mesh.uv_layers,
    }
    if parts["added_slot"]:
        mesh.materials.append(None)
    if parts["added_uvs"]:
        uvs = read_corners(mesh) @ to_uv[:, :3].T + to_uv[:, 3]
        mesh.uv_layers.new(name=results.UV_MAP).uv.foreach_set("vector", uvs.astype("f4").ravel())
    for index, slot in enumerate(owner.material_slots):
        original, parts[f"link {index}"] = slot.material, slot.link
        material, image = _colored(original, owner.name, coloring.rgb)
        parts |= {f"material {index}": material, f"image {index}": image}
        parts |= {f"original {index}": original} if original else {}
        # Other users of the mesh keep their colour.
        slot.link = "OBJECT" if mesh.users > 1 else slot.link
        slot.material = material
    match_material(owner)

    # By a modifier, so that the UVs are right after any other, the shape's too.
    builder = NodeBuilder(results.add(owner, results.COLOR, "ResLRB color", parts))
    given, holders = builder.value("NodeGroupInput"), Holders(owner.name)
    unmoved = matrix_of(builder, np.eye(4))
    since = placement(builder, given, blank.versions(), to_job, holders, unmoved).matrix
    builder.tree[results.COLOR].update(holders.parts)
    position = builder.value("GeometryNodeInputPosition")
    position = moved_point(builder, position, inverse(builder, since))
    u, v = (
        builder.math("ADD", builder.vector_math("DOT_PRODUCT", position, row[:3]), row[3])
        for row in to_uv.tolist()
    )
    uv = builder.node("ShaderNodeCombineXYZ", {0: u, 1: v}).outputs[0]
    inputs = {
        "Geometry": given,
        "Name": results.UV_MAP,
        "Value": uv,
    }
    stored = builder.node(
        "GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT2", domain="CORNER"
    )
    builder.node("NodeGroupOutput", {0: stored.outputs[0]})


def remove_color(owner: Any) -> None:
    for modifier in results.find(owner, results.COLOR):
        parts, mesh = modifier.node_group[results.COLOR], owner.data
        for index, slot in enumerate(owner.material_slots):
            if slot.material and slot.material == parts.get(f"material {index}"):
                slot.material = None
                slot.link, slot.material = parts[f"link {index}"], parts.get(f"original {index}")
        if parts["added_slot"] and mesh.materials[:] == [None]:
            mesh.materials.clear()
        if parts["added_uvs"] and results.UV_MAP in mesh.uv_layers:
            mesh.uv_layers.remove(mesh.uv_layers[results.UV_MAP])
        match_material(owner)
    results.remove(owner, results.COLOR)


def _colored(original: Any, owner_name: str, rgb: np.ndarray) -> tuple[Any, Any]:
    plain = glance_at(original).material
    material = editable_copy(
        original, f"{original.name if original else owner_name} colored", plain.color
    )
    tree = material.node_tree
    shaders = [
        node for node in tree.nodes if node.type.startswith("BSDF") and node.outputs[0].links
    ]
    groups = [node for node in tree.nodes if node.type == "GROUP"]
    sockets = [
        socket
        for node in shaders or groups
        for socket in node.inputs
        if socket.name in ("Base Color", "Color")
    ]
    # This shader's colour is that of light which has gone both in and out.
    is_through = isinstance(plain, Glass) and any(n.type == "BSDF_PRINCIPLED" for n in shaders)
    image = _packed(rgb**2 if is_through else rgb, f"{owner_name} color")
    builder = NodeBuilder(tree, (-900, 300))
    uv = builder.node("ShaderNodeUVMap", uv_map=results.UV_MAP).outputs[0]
    texture = builder.node("ShaderNodeTexImage", {"Vector": uv}, image=image, extension="EXTEND")
    for socket in sockets:
        builder.connect(socket, texture.outputs["Color"])
    tree.nodes.active = texture
    return material, image


def _packed(rgb: np.ndarray, name: str) -> Any:
    image: Any = bpy.data.images.new(name, rgb.shape[1], rgb.shape[0], float_buffer=True)
    rgba = np.pad(from_rec709(rgb[::-1]), ((0, 0), (0, 0), (0, 1)), constant_values=1)
    image.pixels.foreach_set(rgba.astype(np.float32).ravel())
    image.pack()
    return image
