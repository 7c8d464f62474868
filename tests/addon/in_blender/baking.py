"""What a bake adds to a scene, and what it leaves alone."""

import math
import os
import time
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

import commissions
import studio

OPS = bpy.ops
FOCUS, FAR = (0, -0.075), (0.2, -0.2)


def from_above(place, width=0.054, pixels=16, samples=32, height=1e-3):
    return studio.photograph(Matrix.Translation((*place, height)), width, pixels, samples)


def color_at(place, **settings):
    return from_above(place, **settings).mean(axis=(0, 1))


def outdated():
    bpy.context.view_layer.update()
    return studio.module("reslrb_addon.to_job.scene_state").why_outdated(bpy.context.view_layer)


def quick_bake():
    """As an animation in which nothing moves, which takes fewer paths."""
    bpy.context.scene.frame_end = 2
    OPS.reslrb.bake(animation=True)


def ball():
    settings, scene, seen = studio.commission("ball"), bpy.context.scene, {}
    table, gift = settings.receiver, bpy.data.objects["Gift"]
    commissions.light("POINT", (0.3, -0.1, 0.3), (0, 0, 0), 4)
    lamp = bpy.context.object
    beside_the_gift = Matrix.Translation((-0.069, 0.03, 0.05)) @ Matrix.Rotation(
        math.pi / 2, 4, "Y"
    )
    low = Matrix.Translation((0.2, -0.22, 0.01)) @ Matrix.Rotation(1.2, 4, "X")

    def surroundings():
        views = [color_at(FAR), studio.photograph(low, 0.01, 8, 64).mean(axis=(0, 1))]
        views.append(studio.photograph(beside_the_gift, 0.03, 8, 512).clip(0, 1).mean(axis=(0, 1)))
        lamp.hide_render = False
        views.append(color_at(FAR))
        lamp.hide_render = True
        return views

    lamp.hide_render = True
    seen["before"], census = surroundings(), studio.census()
    nodes = [len(each.node_tree.nodes) for each in bpy.data.materials]
    OPS.reslrb.bake()
    seen["warnings"], seen["fresh"], seen["after"] = (
        studio.state().warnings,
        outdated(),
        surroundings(),
    )

    # From here on, the caustic is all the light that there is.
    bpy.data.objects["Sun"].hide_render, scene.world = True, None
    seen["dark"], seen["lacquer"] = outdated(), color_at(FOCUS)
    shader = table.active_material.node_tree.nodes["Principled BSDF"]
    shader.inputs["Base Color"].default_value = (0.05, 0.25, 0.5, 1)
    seen["repainted"] = color_at(FOCUS)
    studio.feed(shader, "Base Color", "ShaderNodeRGB").outputs[0].default_value = (0, 0.5, 0, 1)
    seen["linked"] = color_at(FOCUS)
    shader.id_data.nodes.remove(shader.inputs["Base Color"].links[0].from_node)
    lacquer = table.active_material
    table.active_material = gift.active_material
    seen["replaced"] = color_at(FOCUS)
    for frame, strength in ((1, 0.0), (3, 1.0)):
        scene["caustic_strength"] = strength
        scene.keyframe_insert('["caustic_strength"]', frame=frame)
    scene.frame_set(2)
    seen["keyed"] = color_at(FOCUS)
    seen["groups"] = [table.lightgroup, *bpy.context.view_layer.lightgroups.keys()]

    settings.shaper.location.x += 0.01
    seen["moved"] = outdated()
    table.active_material, settings.receiver = lacquer, gift
    OPS.reslrb.restore(what={"BAKE"})
    seen["left"] = [
        [names for names in studio.census()[0] if "Render Result" not in names],
        [len(each.node_tree.nodes) for each in bpy.data.materials],
        [[*each.keys(), each.lightgroup] for each in (table, settings.shaper)],
        lacquer.cycles.emission_sampling,
    ]
    seen["found"] = [
        [names for names in census[0] if "Render Result" not in names],
        nodes,
        [[""]] * 2,
        "AUTO",
    ]
    return seen


def ball_on_paper():
    """With the sun alone, for Mitsuba to render too."""
    settings = studio.commission("ball")
    bpy.data.objects.remove(bpy.data.objects["Gift"])
    bpy.context.scene.world = None
    studio.shade(
        settings.receiver.active_material, "ShaderNodeBsdfDiffuse", Color=(0.5, 0.5, 0.5, 1)
    )
    quick_bake()
    return {"ball": studio.solid_of(settings.shaper), "light": from_above(FOCUS, samples=128)}


def large_lamp():
    studio.commission("ball")
    bpy.data.objects.remove(bpy.data.objects["Sun"])
    commissions.light("AREA", (0, 0.3, 0.2), (0, 0, 0), 5, size=0.25)
    unbaked = color_at((0, -0.06), samples=1024)
    quick_bake()
    baked = color_at((0, -0.06), samples=128)
    bpy.context.scene["caustic_strength"] = 0.0
    return {"unbaked": unbaked, "baked": baked, "without": color_at((0, -0.06))}


def several_receivers():
    """Light falls through a pane on a floor, a shelf over it and a ramp, which have three looks."""
    OPS.wm.read_homefile(use_empty=True)
    settings = bpy.context.scene.reslrb
    settings.quality = "DRAFT"
    settings.shaper = commissions.box("Pane", (1, 1, 0.01), (0, 0, 1), commissions.glass())
    settings.receiver = commissions.plane("Floor", 2)
    paper = bpy.data.materials.new("Paper")
    studio.shade(paper, "ShaderNodeBsdfDiffuse", Color=(0.8, 0.8, 0.8, 1))
    settings.more_targets.add().receiver = commissions.box(
        "Shelf", (0.3, 0.3, 0.02), (-0.25, 0, 0.2), paper
    )
    settings.receiver_collection = bpy.data.collections.new("More")
    ramp = commissions.plane("Ramp", 0.3, paper)
    ramp.location, ramp.rotation_euler.y = (0.25, 0, 0.2), math.radians(60)
    settings.receiver_collection.objects.link(ramp)
    commissions.plane("Bystander", 0.1, paper).location = (0, 0.3, 0.002)
    commissions.light("SUN", (0, 0, 2), (0, 0, 0), math.pi, angle=0)
    quick_bake()

    def glow_at(place, height):
        camera = Matrix.Translation((*place, height))
        return studio.photograph(camera, 0.04, 8, 4, bounces=0).mean()

    settings.shaper.hide_render = bpy.data.objects["Sun"].hide_render = True
    from_below = Matrix.Translation((0, -0.3, -0.01)) @ Matrix.Rotation(math.pi, 4, "X")
    return {
        "floor": glow_at((0, -0.3), 0.5),
        "shelf": glow_at((-0.25, 0), 0.5),
        "ramp": glow_at((0.25, 0), 0.5),
        "under the shelf": glow_at((-0.25, 0), 0.1),
        "bystander": glow_at((0, 0.3), 0.5),
        "the floor's back": studio.photograph(from_below, 0.04, 8, 4, bounces=0).mean(),
    }


def stopped_animation():
    """A ball rolls for three frames, and then rests for three."""
    settings, scene = studio.commission("ball"), bpy.context.scene
    scene.frame_end, scene.world = 6, None
    for frame, settings.shaper.location.x in ((1, 0), (3, 0.1)):
        settings.shaper.keyframe_insert("location", frame=frame)
    before = studio.census()
    OPS.reslrb.bake(animation=True, wait=False)
    run, shown = studio.state().run, []
    while run.progress().stage != "Baking frame 3":
        run.advance(bpy.context)
        shown.append(run.progress().fraction)
        time.sleep(0.05)
    OPS.reslrb.cancel()
    answer = {"progress": shown, "is_untouched": studio.census() == before}
    OPS.reslrb.resume()
    answer["outcome"] = studio.state().outcome.text
    answer["outdated"] = [scene.frame_set(frame) or outdated() for frame in (1, 2, 6)]
    bpy.data.objects["Sun"].hide_render = True
    answer["focus"] = [
        [scene.frame_set(frame) or color_at((x, FOCUS[1]), samples=4)[0] for x in (0, 0.1)]
        for frame in (1, 3, 6)
    ]
    return answer


def reveal(fitted, motion):
    """CPU seconds a frame, with the worker's, for a slab that the window setup has designed."""
    settings = studio.new_setup()
    (shape,) = studio.module("reslrb_core.storage.fitted").read_fitted(Path(fitted))
    to_job = np.array([(-1000, 0, 0, 0), (0, 0, 1000, 0), (0, 1000, 0, 5), (0, 0, 0, 1)])
    studio.module("reslrb_addon.apply.shape").apply_shape(settings.shaper, shape, to_job)
    OPS.reslrb.add_reveal(motion=motion, frames=48)
    scene = bpy.context.scene
    scene.frame_end, started = scene.frame_start + 47, os.times()
    OPS.reslrb.bake(animation=True)
    return (sum(os.times()[:4]) - sum(started[:4])) / 48
