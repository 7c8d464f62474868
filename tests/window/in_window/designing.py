"""Uses the panel as an artist does, with simulated clicks."""

import shutil
import time

import bpy
from mathutils import Euler

from artist import (
    FOLDER,
    click,
    open_sidebar,
    perform,
    press,
    screenshot,
    scroll_down,
    seen,
    state,
    ui,
    until,
    view,
    window,
)


def modifiers(name):
    return [each.name for each in bpy.data.objects[name].modifiers]


def has_detail():
    assert state().run, state()
    return state().run.progress().stage == "Adding detail" and state().preview.icon_ids()


def session():
    view().spaces.active.region_3d.view_rotation = Euler((1.3, 0, 0.9)).to_quaternion()
    yield from open_sidebar()

    yield from click("optimize")
    seen["error"] = state().error
    yield from press("ESC")
    with bpy.context.temp_override(window=window(), area=view()):
        bpy.ops.reslrb.add_setup(setup="WINDOW")
    settings = bpy.context.scene.reslrb
    settings.target, settings.quality = (
        bpy.data.images.load(str(FOLDER / "in_window/camera.png")),
        "DRAFT",
    )
    yield 1
    yield from until(lambda: ui("picture").thumbnail.painted)
    yield from screenshot("picture")
    yield from click("add_frame", across=0.85)
    yield from until(lambda: settings.frame)
    yield from click("check")
    yield from until(lambda: not state().run)
    seen["check"] = state().outcome.text
    yield from screenshot("setup")

    yield from click("optimize")
    yield from until(has_detail)
    seen["progress"] = str(state().run.progress())
    started = time.monotonic()
    yield from press("ESC")
    yield from until(lambda: not state().run and state().offer)
    seen["can_resume"] = state().can_resume
    seen["seconds_to_stop"] = time.monotonic() - started
    seen["after_escape"] = modifiers("Slab")
    yield 0.5
    yield from click("keep_best")
    seen["after_keep"] = modifiers("Slab")
    yield from press("Z", ctrl=True)
    yield 1

    yield from click("optimize")
    yield from click("cancel")
    seen["after_cancel"] = [state().run is None, modifiers("Slab")]

    yield from click("optimize")
    yield from until(lambda: has_detail() and state().run.progress().fraction > 0.6)
    yield from screenshot("running", settle=0.5)
    yield from until(lambda: not state().run)
    seen["outcome"], seen["after_run"] = state().outcome.text, modifiers("Slab")
    yield 2
    yield from press("Z", ctrl=True)
    yield 2
    seen["after_undo"] = modifiers("Slab")
    yield from press("Z", ctrl=True, shift=True)
    yield 2
    seen["after_redo"] = modifiers("Slab")

    bpy.context.scene.reslrb.frame.hide_set(True)
    yield from click("bake", across=0.3)
    yield from until(lambda: not state().run)
    seen["after_bake"] = "caustic_strength" in bpy.context.scene
    yield 15
    yield from screenshot("baked", settle=15)
    yield from undoing_the_bake()
    for engine in ("CYCLES", "BLENDER_EEVEE" + "_NEXT" * (bpy.app.version < (5,))):
        render(engine)

    yield from click("add_reveal", across=0.3)
    seen["reveal"] = [bpy.context.scene.frame_current, bpy.data.objects["Slab"].parent.name]
    yield from screenshot("reveal")
    yield from learning()
    yield from further_panels()

    area = view()
    area.type = "PREFERENCES"
    bpy.context.preferences.active_section = "ADDONS"
    bpy.context.window_manager.addon_search = "ResLRB"
    bpy.ops.preferences.addon_expand(module="bl_ext.user_default.reslrb")
    device = ui("preferences").device
    yield from until(lambda: device.answer and not device.check)
    seen["device"] = device.answer
    yield 2
    shutil.copy(FOLDER / "Xvfb_screen0", FOLDER / "preferences.xwd")


def undoing_the_bake():
    shading = view().spaces.active.shading
    seen["viewport"] = [shading.type, shading.use_scene_lights, shading.use_scene_world]
    yield from press("Z", ctrl=True)
    yield 2
    seen["bake_undone"] = ["caustic_strength" in bpy.context.scene, state().outcome is None]
    yield from press("Z", ctrl=True, shift=True)
    yield 2


def open_panel(panel):
    """Scripts cannot open a panel, but can register it again as an open one."""
    bpy.utils.unregister_class(panel)
    panel.bl_options, panel.bl_idname = set(), f"{panel.__name__}_open"
    bpy.utils.register_class(panel)


def learning():
    wall = bpy.context.view_layer.objects.active = bpy.data.objects["Floor"]
    wall.active_material = bpy.data.materials.new("Tiles")
    wall.active_material.use_nodes = True
    shader = next(n for n in wall.active_material.node_tree.nodes if n.type.startswith("BSDF"))
    tree = shader.id_data
    tree.links.new(tree.nodes.new("ShaderNodeTexVoronoi").outputs["Color"], shader.inputs[0])
    view().spaces.active.shading.type = "SOLID"
    open_panel(bpy.types.RESLRB_PT_material)
    yield 1
    yield from scroll_down()
    yield from click("learn_material", across=0.4)
    yield from until(lambda: not state().run)
    seen["learnt"] = [state().error, "reslrb_learnt" in wall.active_material]
    yield from screenshot("material", settle=3)
    bpy.utils.unregister_class(bpy.types.RESLRB_PT_material_open)


def further_panels():
    settings = bpy.context.scene.reslrb
    settings.free = {"SHAPE", "COLOR"}
    settings.more_shapers.add()
    for panel in (bpy.types.RESLRB_PT_more, bpy.types.RESLRB_PT_workshop):
        open_panel(panel)
    yield from screenshot("panels", settle=4)


def render(engine):
    scene = bpy.context.scene
    scene.render.engine, scene.render.filepath = engine, str(FOLDER / f"{engine[:7].lower()}.png")
    scene.render.resolution_x, scene.render.resolution_y = 960, 540
    scene.cycles.samples, scene.cycles.use_denoising, scene.eevee.taa_render_samples = 32, False, 1
    bpy.ops.render.render(write_still=True)


perform(session())
