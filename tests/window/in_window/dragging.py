"""Drags a lamp with the mouse while Live is on, and then watches a fit on the table."""

import bpy

from artist import (
    click,
    hover,
    open_sidebar,
    perform,
    press,
    screenshot,
    seen,
    state,
    ui,
    until,
    view,
    window,
)


def link():
    return ui("live").live.link


def settling():
    yield 0.5
    yield from until(lambda: link() and link().is_settled())
    assert link().caustic, link().message


def push_undo(name):
    with bpy.context.temp_override(window=window(), area=view()):
        bpy.ops.ed.undo_push(message=name)


def session():
    yield from open_sidebar()
    with bpy.context.temp_override(window=window(), area=view()):
        bpy.ops.reslrb.add_setup(setup="TUMBLER")
    settings = bpy.context.scene.reslrb
    settings.quality = "DRAFT"
    view().spaces.active.region_3d.view_camera_zoom = 28
    view().spaces.active.region_3d.view_camera_offset = (0.05, 0)
    lamp = next(each for each in bpy.context.scene.objects if each.type == "LIGHT")
    name, start = lamp.name, lamp.location.x
    lamp.select_set(True)
    bpy.context.view_layer.objects.active = lamp
    push_undo("Setup")
    yield from settling()
    seen["frames"] = len(link().caustic.light.frames)
    yield from screenshot("before")

    yield from press("G", 500, 500)
    yield from press("X", 500, 500)
    lights = set()
    for step in range(1, 13):
        yield from hover(500 + 9 * step, 500)
        yield 0.1
        yield from until(link().is_current)
        lights.add(link().caustic.light.number)
    seen["lights_in_drag"] = len(lights)
    yield from screenshot("dragging", settle=0.2, moves_away=False)
    yield from press("LEFTMOUSE", 608, 500)
    yield from settling()
    seen["moved"] = bpy.data.objects[name].location.x - start
    yield from screenshot("after")
    seen["images"] = [each.name for each in bpy.data.images if each.is_dirty]

    yield from press("Z", ctrl=True)
    yield from settling()
    seen["moved_after_undo"] = bpy.data.objects[name].location.x - start
    yield from screenshot("undone")

    yield from click("optimize")
    yield from until(lambda: link().caustic.is_of_fit() and state().run.progress().fraction > 0.3)
    yield from screenshot("fitting", settle=0.3)
    yield from until(lambda: not state().run)
    yield from settling()
    yield from screenshot("fitted")

    shading = view().spaces.active.shading
    shading.type, shading.use_scene_lights, shading.use_scene_world = "MATERIAL", True, True
    yield 10
    yield from screenshot("lit", settle=10)
    shading.type = "SOLID"

    bpy.data.objects[name].data.energy = 0
    yield from until(lambda: link().message)
    seen["message"] = link().message
    yield from screenshot("dark")
    bpy.context.scene.reslrb.live = False
    yield from screenshot("off")


perform(session())
