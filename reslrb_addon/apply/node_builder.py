"""Building node trees."""

from typing import Any

import bpy

from ..stored.learnt import remove_learnt

_PER_COLUMN = 4


class NodeBuilder:
    def __init__(self, tree: Any, corner: tuple[float, float] = (0, 0)) -> None:
        self.tree, self._corner, self._count = tree, corner, 0

    def node(self, kind: str, inputs: dict[Any, Any] | None = None, **settings: Any) -> Any:
        """Each of `inputs` is a socket to link from, or a value."""
        node = self.tree.nodes.new(kind)
        column, row = divmod(self._count, _PER_COLUMN)
        node.location = self._corner[0] + 260 * column, self._corner[1] - 240 * row
        self._count += 1
        for name, value in settings.items():
            if hasattr(node, name):
                setattr(node, name, value)
            else:  # Blender 5 has made sockets of some menus.
                node.inputs[name.title()].default_value = value.title()
        for key, value in (inputs or {}).items():
            self.connect(node.inputs[key], value)
        return node

    def value(self, kind: str, inputs: dict[Any, Any] | None = None, **settings: Any) -> Any:
        """A new node's first output."""
        return self.node(kind, inputs, **settings).outputs[0]

    def connect(self, socket: Any, value: Any) -> None:
        if isinstance(value, bpy.types.NodeSocket):
            self.tree.links.new(value, socket)
        elif isinstance(value, int | float) and socket.type == "VECTOR":
            socket.default_value = (value,) * 3
        else:
            socket.default_value = value

    def math(self, operation: str, *operands: Any) -> Any:
        return self.value("ShaderNodeMath", dict(enumerate(operands)), operation=operation)

    def vector_math(self, operation: str, *operands: Any) -> Any:
        node = self.node("ShaderNodeVectorMath", dict(enumerate(operands)), operation=operation)
        return node.outputs["Value" if operation in ("DOT_PRODUCT", "DISTANCE") else "Vector"]

    def between(self, start: Any, end: Any, share: Any) -> Any:
        """Of two vectors or colours."""
        return self.vector_math(
            "MULTIPLY_ADD", self.vector_math("SUBTRACT", end, start), share, start
        )


def editable_copy(original: Any, name: str, color: tuple[float, float, float]) -> Any:
    """Of a material. Where there is none, or it has no nodes, a diffuse one of this colour."""
    material: Any = original.copy() if original else bpy.data.materials.new("")
    material.name = name
    remove_learnt(material)
    if bpy.app.version < (5,) and not material.use_nodes:
        material.use_nodes, original = True, None
    if original is None:
        material.node_tree.nodes.clear()
        builder = NodeBuilder(material.node_tree)
        plain = builder.node("ShaderNodeBsdfDiffuse", {"Color": (*color, 1)})
        builder.node("ShaderNodeOutputMaterial", {"Surface": plain.outputs[0]})
    return material
