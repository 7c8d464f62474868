"""The scene as a render evaluates it, which Python is shown only from inside a render engine.

The viewport's graph differs: in what is hidden, in modifiers and their levels, and in particles.
"""

from collections.abc import Callable, Iterable
from typing import Any

import bpy

from ...reslrb_core.errors import ReslrbError


def read_as_rendered(context: Any, frames: Iterable[int], read: Callable[[Any], None]) -> None:
    """Call `read` with the dependency graph at each of the `frames`. The scene stays as it is."""
    outcome: list[BaseException | None] = []

    class RESLRB_RT_export(bpy.types.RenderEngine):
        bl_idname = "RESLRB_EXPORT"
        bl_label = "ResLRB export"
        bl_use_shading_nodes_custom = False

        def render(self, depsgraph: Any) -> None:  # type: ignore[override]
            try:
                for frame in frames:
                    if frame != depsgraph.scene_eval.frame_current:
                        self.frame_set(frame, 0)
                    read(depsgraph)
                outcome.append(None)
            except BaseException as error:  # Blender would print it and go on.
                outcome.append(error)

    for each in context.view_layer.objects:
        if each and each.mode == "EDIT":
            each.update_from_editmode()
    layer, images = context.view_layer.name, set(bpy.data.images)
    bpy.utils.register_class(RESLRB_RT_export)
    # A linked copy: it shares all objects, but has render settings of its own.
    scene, lens = context.scene.copy(), bpy.data.cameras.new("ResLRB export")
    camera = bpy.data.objects.new(lens.name, lens)
    try:
        scene.collection.objects.link(camera)
        scene.camera = camera
        _render_nothing_else(scene, layer, RESLRB_RT_export.bl_idname)
        bpy.ops.render.render(scene=scene.name, layer=layer)
    except RuntimeError as error:
        outcome.append(ReslrbError(f"Blender cannot render this scene. {str(error).strip()}"))
    finally:
        # A file's first render adds the image "Render Result".
        bpy.data.batch_remove([scene, camera, lens, *(set(bpy.data.images) - images)])
        bpy.utils.unregister_class(RESLRB_RT_export)
    if not outcome:
        raise ReslrbError("Blender cannot evaluate the scene now. Wait for any render to end.")
    if outcome[0]:
        raise outcome[0]


def _render_nothing_else(scene: Any, layer: str, engine: str) -> None:
    render = scene.render
    render.engine = engine
    render.resolution_x = render.resolution_y = 4
    render.resolution_percentage = 100
    render.use_compositing = render.use_sequencer = render.use_freestyle = False
    render.use_border = render.use_multiview = render.use_persistent_data = False
    # Markers may switch cameras.
    scene.timeline_markers.clear()
    for each in scene.view_layers:
        each.use = each.name == layer
