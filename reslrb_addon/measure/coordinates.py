"""Making a node tree read its coordinates from attributes.

The facets that are measured lie far from the surface that they stand for.
"""

from collections.abc import Iterator
from typing import Any

from ..apply.node_builder import NodeBuilder

PREFIX = "reslrb_"

_BY_OUTPUT = {
    ("TEX_COORD", "Generated"): "generated",
    ("TEX_COORD", "Object"): "local",
    ("NEW_GEOMETRY", "Position"): "world",
    ("NEW_GEOMETRY", "Tangent"): "around_Z",
}


def read_from_attributes(tree: Any) -> set[str]:
    """Returns the attributes that it then reads."""
    needed = set()
    for socket, name in list(_readers(tree)):
        builder = NodeBuilder(socket.id_data)
        source = builder.node("ShaderNodeAttribute", attribute_name=PREFIX + name)
        builder.connect(socket, source.outputs["Vector"])
        needed.add(name)
    return needed


def _readers(tree: Any) -> Iterator[tuple[Any, str]]:
    for link in tree.links:
        node = link.from_node
        name = _BY_OUTPUT.get((node.type, link.from_socket.name))
        if node.type == "TANGENT" and node.direction_type == "RADIAL":
            name = f"around_{node.axis}"
        if name and not link.is_muted:
            yield link.to_socket, name
    for node in tree.nodes:
        if node.type == "GROUP" and node.node_tree:
            yield from _readers(node.node_tree)
        # Inputs that are left open read these.
        for socket in (each for each in node.inputs if not each.is_linked):
            is_pattern = node.type.startswith("TEX_") and node.type not in (
                "TEX_IMAGE",
                "TEX_WHITE_NOISE",
            )
            if socket.name == "Vector" and is_pattern:
                yield socket, "generated"
            elif socket.name == "Tangent" and node.type.startswith("BSDF"):
                yield socket, "around_Z"
