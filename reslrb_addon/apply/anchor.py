"""The coordinates in which a bake lies. They are the world's at the bake, and move with its set.

An Empty holds them. As a child of the receiver it goes where that goes, and Blender keeps it in
place when the receiver's transform is applied or its origin is set.
"""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .node_builder import NodeBuilder


def new_anchor(receiver: Any, pose: np.ndarray) -> Any:
    """`pose` is the receiver's in the world, at the bake."""
    anchor: Any = bpy.data.objects.new(f"{receiver.name} caustic", None)
    anchor.parent, anchor.matrix_parent_inverse = receiver, Matrix(np.linalg.pinv(pose).tolist())
    # Appending the receiver to another file puts it in the scene.
    anchor.empty_display_size, anchor.hide_select = 0, True
    return anchor


class Anchored:
    """Shader nodes that work in an anchor's coordinates, or in the world's if it is deleted.

    No node tells how another object is turned, so drivers read its matrix.
    """

    def __init__(self, builder: NodeBuilder, anchor: Any) -> None:
        self._builder, self._anchor = builder, anchor
        # A driver does not count as a user, and the file would drop the anchor.
        builder.node("ShaderNodeTexCoord", object=anchor)
        self._axes = [self._axis(column) for column in range(3)]
        in_world = builder.node("ShaderNodeNewGeometry").outputs["Position"]
        self.position = self.vector(builder.vector_math("SUBTRACT", in_world, self._column(3)))

    def vector(self, in_world: Any) -> Any:
        parts = (self._builder.vector_math("DOT_PRODUCT", in_world, each) for each in self._axes)
        return self._builder.value("ShaderNodeCombineXYZ", dict(enumerate(parts)))

    def direction(self, in_world: Any) -> Any:
        return self._builder.vector_math("NORMALIZE", self.vector(in_world))

    def _axis(self, column: int) -> Any:
        """Over its length squared."""
        builder, axis = self._builder, self._column(column)
        square = builder.vector_math("DOT_PRODUCT", axis, axis)
        is_gone, inverse = (
            builder.math("LESS_THAN", square, 1e-20),
            builder.vector_math("DIVIDE", axis, square),
        )
        return builder.vector_math("MULTIPLY_ADD", np.eye(3)[column].tolist(), is_gone, inverse)

    def _column(self, column: int) -> Any:
        node = self._builder.node("ShaderNodeCombineXYZ")
        for row, socket in enumerate(node.inputs):
            driver = socket.driver_add("default_value").driver
            driver.type, target = "AVERAGE", driver.variables.new().targets[0]
            target.id, target.data_path = self._anchor, f"matrix_world[{column}][{row}]"
        return node.outputs[0]
