"""A bake's node groups in the artist's own materials, so that later edits to those show."""

from typing import Any

import bpy
import numpy as np

from ..stored.bake import is_ours, trees_in

# The shaders that scatter light diffusely, and the input that has their colour.
_COLORS = {
    "BSDF_PRINCIPLED": "Base Color",
    "BSDF_DIFFUSE": "Color",
    "SUBSURFACE_SCATTERING": "Color",
}
# Stored .blend files hold these properties: of our node, and of a material.
_FOLLOWS, _SAMPLING = "reslrb_follows", "reslrb_emission_sampling"


def show_caustic(material: Any, group: Any) -> None:
    """Follow each diffuse shader with `group`. It changes nothing where that is done already."""
    trees = list(dict.fromkeys(trees_in(material.node_tree)))
    for tree in (each for each in trees if not each.library):
        for node in _nodes_of(tree, group):
            shader = _source(node.inputs[0])
            if shader is None or shader.node.name != node.get(_FOLLOWS):
                _take_out(node)
        followers = {node[_FOLLOWS]: node for node in _nodes_of(tree, group)}
        for shader in [node for node in tree.nodes if node.type in _COLORS]:
            if shader.outputs[0].is_linked:
                node = followers.get(shader.name) or _beside(shader.outputs[0], group)
                _follow(shader, node, owner=material if tree == material.node_tree else tree)
    nodes = (node for tree in trees for node in tree.nodes)
    # The caustic only hands on light that the scene has, so it is no lamp worth sampling.
    _sample_emission(material, any(emits(node) for node in nodes if not is_ours(node)))


def cast_shadow(material: Any, group: Any) -> None:
    """Put `group` before each output."""
    tree = material.node_tree
    for output in [node for node in tree.nodes if node.type == "OUTPUT_MATERIAL"]:
        shader = _source(output.inputs["Surface"])
        if shader and getattr(shader.node, "node_tree", None) != group:
            tree.links.new(_beside(shader, group).outputs[0], output.inputs["Surface"])


def unsplice(group: Any) -> None:
    """From every material and group of the file."""
    materials: Any = bpy.data.materials
    for tree in [*(each.node_tree for each in materials), *bpy.data.node_groups]:
        for node in _nodes_of(tree, group) if tree else ():
            _take_out(node)
    for material in (each for each in materials if _SAMPLING in each):
        if not any(is_ours(node) for tree in trees_in(material.node_tree) for node in tree.nodes):
            _sample_emission(material, True)


def _follow(shader: Any, node: Any, owner: Any) -> None:
    tree, node[_FOLLOWS] = shader.id_data, shader.name
    for socket in [each.to_socket for each in shader.outputs[0].links]:
        if not is_ours(socket.node):
            tree.links.new(node.outputs[0], socket)
    animated = _animated_paths(tree)
    for own, theirs in _pairs(shader, node):
        if (wanted := _source(theirs)) != _source(own):
            tree.links.new(wanted, own) if wanted else tree.links.remove(own.links[0])
        is_animated, is_driven = (
            s.path_from_id("default_value") in animated for s in (theirs, own)
        )
        if is_animated and not is_driven:
            _drive(own, theirs, owner)
        elif is_driven and not is_animated:
            own.driver_remove("default_value")
        if not (is_animated or np.array_equal(own.default_value, theirs.default_value)):
            own.default_value = theirs.default_value


def _drive(own: Any, theirs: Any, owner: Any) -> None:
    """Only where it must be: Blender reports a driver within one node tree as a cycle."""
    curves = own.driver_add("default_value")
    is_color = isinstance(curves, list)
    for curve in curves if is_color else [curves]:
        curve.driver.type = "AVERAGE"
        target = curve.driver.variables.new().targets[0]
        target.id_type, target.id = owner.id_type, owner
        path = theirs.path_from_id("default_value") + f"[{curve.array_index}]" * is_color
        target.data_path = "node_tree." * (owner != own.id_data) + path


def _animated_paths(tree: Any) -> set[str]:
    data = tree.animation_data
    curves = list(data.drivers) if data else []
    if data and data.action and bpy.app.version < (4, 4):
        curves += data.action.fcurves
    elif data and data.action:
        strips = (strip for layer in data.action.layers for strip in layer.strips)
        bags = filter(
            None, (data.action_slot and each.channelbag(data.action_slot) for each in strips)
        )
        curves += [curve for bag in bags for curve in bag.fcurves]
    return {curve.data_path for curve in curves}


def _pairs(shader: Any, node: Any) -> list[tuple[Any, Any]]:
    """Our node's inputs, each with the shader's that it copies."""
    pairs = [(node.inputs["Color"], shader.inputs[_COLORS[shader.type]])]
    shared = (e for e in node.inputs[2:] if shader.type == "BSDF_PRINCIPLED" or e.name == "Normal")
    return pairs + [(each, shader.inputs[each.name]) for each in shared]


def _beside(shader: Any, group: Any) -> Any:
    tree = shader.id_data
    active, node = tree.nodes.active, tree.nodes.new("ShaderNodeGroup")
    node.node_tree, node.parent, node.hide, node.select = group, shader.node.parent, True, False
    node.location = shader.node.location.x + shader.node.width / 2, shader.node.location.y + 50
    tree.nodes.active = active
    tree.links.new(shader, node.inputs[0])
    return node


def _take_out(node: Any) -> None:
    tree, shader = node.id_data, _source(node.inputs[0])
    for socket in [each.to_socket for each in node.outputs[0].links] if shader else ():
        tree.links.new(shader, socket)
    for socket in node.inputs[1:]:
        socket.driver_remove("default_value")
    tree.nodes.remove(node)
    if (data := tree.animation_data) and not (data.drivers or data.action or data.nla_tracks):
        tree.animation_data_clear()


def _sample_emission(material: Any, is_wanted: bool) -> None:
    if is_wanted and _SAMPLING in material:
        material.cycles.emission_sampling = material.pop(_SAMPLING)
    elif not is_wanted and _SAMPLING not in material and hasattr(material, "cycles"):
        material[_SAMPLING] = material.cycles.emission_sampling
        material.cycles.emission_sampling = "NONE"


def emits(node: Any) -> bool:
    if node.type != "BSDF_PRINCIPLED":
        return bool(node.type == "EMISSION")
    strength = node.inputs["Emission Strength"]
    return bool(strength.is_linked or strength.default_value)


def _nodes_of(tree: Any, group: Any) -> list[Any]:
    return [node for node in tree.nodes if node.type == "GROUP" and node.node_tree == group]


def _source(socket: Any) -> Any:
    return socket.links[0].from_socket if socket.is_linked and socket.links else None
