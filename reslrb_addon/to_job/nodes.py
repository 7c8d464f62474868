"""Reading shader nodes, through reroutes, muted nodes and groups."""

from dataclasses import dataclass
from typing import Any

import bpy

from ..stored.bake import is_ours


@dataclass(frozen=True)
class Node:
    node: Any
    groups: tuple[Any, ...] = ()
    """The group nodes that it lies within, outermost first."""
    output: str = ""
    """The socket by which it was reached."""
    is_shader: bool = True
    """Whether that socket holds a shader."""

    @property
    def type(self) -> str:
        return str(self.node.type)

    @property
    def name(self) -> str:
        return str(self.node.label or self.node.name)

    def input_names(self) -> list[str]:
        """Of those that its settings put to use."""
        return [socket.name for socket in self.node.inputs if socket.enabled]

    def is_linked(self, key: str | int) -> bool:
        """To any node, also to one that gives a constant."""
        source, socket = self._follow(key)
        return source is not None or bool(socket.is_output)

    def source(self, key: str | int) -> "Node | None":
        """The node that computes this input. None if it is a constant."""
        return self._follow(key)[0]

    def value(self, key: str | int) -> Any:
        """The constant, or for a computed input, the last one that it was set to."""
        return getattr(self._follow(key)[1], "default_value", 0)

    def number(self, key: str | int) -> float:
        value = self.value(key)
        mean = sum(value[:3]) / 3 if hasattr(value, "__len__") else value
        # The shortest decimal that is the same single-precision number: 1.49, not 1.4900000095.
        return float(f"{mean:.7g}")

    def triple(self, key: str | int) -> tuple[float, float, float]:
        value = self.value(key)
        x, y, z = value[:3] if hasattr(value, "__len__") else [value] * 3
        return float(x), float(y), float(z)

    def _follow(self, key: str | int) -> tuple["Node | None", Any]:
        socket = settable = self.node.inputs[key]
        groups = self.groups
        while socket and (links := [k for k in socket.links if k.is_valid and not k.is_muted]):
            node, output = links[0].from_node, links[0].from_socket
            if node.type == "REROUTE" or is_ours(node):
                socket = node.inputs[0]
                continue
            if node.mute:
                socket = next(
                    (k.from_socket for k in node.internal_links if k.to_socket == output), None
                )
                continue
            if node.type in ("RGB", "VALUE"):
                return None, output
            if node.type == "GROUP" and (exit_node := _group_output(node)):
                socket, groups = _same_socket(exit_node, output), (*groups, node)
            elif node.type == "GROUP_INPUT" and groups:
                socket, groups = _same_socket(groups[-1], output), groups[:-1]
            else:
                return Node(node, groups, output.name, output.type == "SHADER"), settable
            settable = socket or settable
        return None, settable


def output_of(owner: Any) -> Node | None:
    """The output node that Cycles uses in a material, a light or a world."""
    # From Blender 5 on they all use nodes, and asking draws a warning.
    tree = owner.node_tree if bpy.app.version >= (5,) or owner.use_nodes else None
    node = tree.get_output_node("CYCLES") if tree else None
    return Node(node) if node else None


def _group_output(group: Any) -> Any:
    nodes = group.node_tree.nodes if group.node_tree else ()
    return next((n for n in nodes if n.type == "GROUP_OUTPUT" and n.is_active_output), None)


def _same_socket(node: Any, output: Any) -> Any:
    return next((each for each in node.inputs if each.identifier == output.identifier), None)
