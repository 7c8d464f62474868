"""A whole commission, as `make bench-commissions` runs it: a fit, a bake and a render."""

import runpy
import shutil
from pathlib import Path

import bpy
from baking import color_at
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

import studio

OPS = bpy.ops
DUMP = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/referee/dump.py"))


def design(name, picture, quality, out, relief=0):
    """Of a commission, or in capitals of a setup. It writes the scenes that shot.py compares."""
    if name.isupper():
        OPS.wm.read_homefile(use_empty=True)
        OPS.reslrb.add_setup(setup=name)
    else:
        studio.commission(name)
    settings = bpy.context.scene.reslrb
    settings.target, settings.quality = bpy.data.images.load(picture), quality
    settings.live = False
    if float(relief):
        settings.max_relief = float(relief)
    if not settings.frame:
        OPS.reslrb.add_frame()
    lights = (each for each in bpy.context.scene.objects if each.type == "LIGHT")
    key = next((each for each in lights if each.data.type != "AREA"), None)
    if key:
        DUMP["save"](f"{out}/before.npz", key, settings.receiver)
    OPS.reslrb.optimize()
    answer = {"verdict": studio.state().outcome.text, "warnings": studio.state().warnings}
    for file in ("job.json", "report.json", "shot.png"):
        shutil.copy(studio.state().outcome.folder / file, out)
    OPS.wm.save_as_mainfile(filepath=f"{out}/scene.blend", compress=False)
    if key:
        DUMP["save"](f"{out}/after.npz", key, settings.receiver, settings.frame)
    topology = studio.module("reslrb_core.geometry.topology")
    return answer | {
        "open edges": len(topology.open_edges(studio.solid_of(settings.shaper)["faces"]))
    }


def render(out, engine="CYCLES", width=640, samples=16):
    OPS.wm.open_mainfile(filepath=f"{out}/scene.blend")
    scene = bpy.context.scene
    scene.reslrb.quality, scene.reslrb.hide_relief = "DRAFT", _looks_through_piece(scene)
    OPS.reslrb.bake()
    scene.render.engine, scene.cycles.samples = engine, int(samples)
    scene.render.resolution_x, scene.render.resolution_y = int(width), int(width) * 9 // 16
    _show_whole(scene)
    scene.render.filepath = f"{out}/render.png"
    OPS.render.render(write_still=True)


def _looks_through_piece(scene):
    """As into a pool, whose relief would then bend the picture a second time."""
    eye, frame = (each.matrix_world.translation for each in (scene.camera, scene.reslrb.frame))
    met = scene.ray_cast(bpy.context.evaluated_depsgraph_get(), eye, (frame - eye).normalized())
    return met[4] == scene.reslrb.shaper


def _show_whole(scene):
    """Widens the camera's view until it holds the piece, and the light around the frame."""
    piece, frame, camera = scene.reslrb.shaper, scene.reslrb.frame, scene.camera
    reach = 1.2 * frame.empty_display_size
    points = [piece.matrix_world @ Vector(each) for each in piece.bound_box]
    points += [
        frame.matrix_world @ Vector((x, y, 0)) for x in (-reach, reach) for y in (-reach, reach)
    ]
    places = (world_to_camera_view(scene, camera, each) for each in points)
    furthest = max(max(abs(each.x - 0.5), abs(each.y - 0.5)) for each in places)
    camera.data.lens *= min(max(0.48 / furthest, 0.6), 1)


def green_light(out):
    """The colour of a bake in the bottle's shadow, by Cycles. The referee gets the same place."""
    settings, scene, place = studio.commission("green_bottle"), bpy.context.scene, (0.04, -0.08)
    scene.world, scene.cycles.diffuse_bounces = None, 0
    studio.shade(settings.receiver.active_material, "ShaderNodeBsdfDiffuse")
    OPS.object.empty_add(radius=0.03, location=(*place, 0))
    for name in ("before", "after"):
        key, frame = bpy.data.objects["Key"], bpy.context.object
        DUMP["save"](f"{out}/{name}.npz", key, settings.receiver, frame)
    OPS.reslrb.bake()
    return color_at(place, width=0.03)
