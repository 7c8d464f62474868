"""A scene that holds one mesh for a moment, so that operators leave the artist's alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy


@contextmanager
def workbench(mesh: Any) -> Iterator[tuple[Any, Any]]:
    """The scene and the object, which are the context's in the block. The mesh goes with them."""
    context: Any = bpy.context
    scene: Any = bpy.data.scenes.new("ResLRB workbench")
    each, layer = bpy.data.objects.new(scene.name, mesh), scene.view_layers[0]
    try:
        scene.collection.objects.link(each)
        each.select_set(True, view_layer=layer)
        layer.objects.active = each
        chosen = {"object": each, "active_object": each, "selected_objects": [each]}
        with context.temp_override(scene=scene, view_layer=layer, **chosen):
            yield scene, each
    finally:
        bpy.data.batch_remove([scene, each, mesh])
