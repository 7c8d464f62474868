"""Whole animations, as `make bench-animation` runs them."""

import time

import bpy
import numpy as np
from commissioning import DUMP
from watching import cpu_seconds, megabytes_of

import studio
from troubles import worker_id

OPS = bpy.ops
FRAMES = 48


def _dump(path, frame):
    scene = bpy.context.scene
    scene.frame_set(frame)
    key = next(each for each in scene.objects if each.type == "LIGHT" and each.data.type == "SUN")
    DUMP["save"](path, key, scene.reslrb.receiver, scene.reslrb.frame)


def _water_at(frame):
    bpy.context.scene.frame_set(frame)
    return studio.solid_of(bpy.context.scene.reslrb.shaper)["vertices"]


def _fit_watched():
    """The worker's CPU seconds and megabytes for each frame that it fits, but the last."""
    OPS.reslrb.optimize(animation=True, wait=False)
    run, marks = studio.state().run, {}
    while run.advance(bpy.context) is None:
        if (stage := run.progress().stage).startswith("Fitting") and stage not in marks:
            marks[stage] = cpu_seconds(worker_id()), megabytes_of(worker_id())
        time.sleep(0.05)
    seconds, megabytes = np.transpose(list(marks.values()))
    return {"seconds": np.diff(seconds), "megabytes": megabytes[1:]}


def reveal(picture, out):
    """It writes the scenes that shot.py compares, for each frame at full strength."""
    settings, scene = studio.commission("ocean_pool"), bpy.context.scene
    bpy.data.objects.remove(bpy.data.objects["Bather"])
    OPS.object.empty_add(radius=2.2, location=(0, 0, -1.4))
    settings.frame, settings.target = bpy.context.object, bpy.data.images.load(picture)
    OPS.reslrb.add_reveal(frames=FRAMES)
    frames, full = range(1, FRAMES + 1), []
    own = np.array([_water_at(frame) for frame in frames])
    for frame in frames:
        scene.frame_set(frame)
        if settings.picture_strength == 1:
            full.append(frame)
            _dump(f"{out}/before-{frame}.npz", frame)
    OPS.wm.save_as_mainfile(filepath=f"{out}/bare.blend", compress=False)
    found = _fit_watched()
    OPS.wm.save_as_mainfile(filepath=f"{out}/scene.blend", compress=False)
    for frame in full:
        _dump(f"{out}/after-{frame}.npz", frame)
    # Subdivision keeps the artist's vertices, and puts its own after them.
    shaped = np.array([_water_at(frame)[: own.shape[1]] for frame in frames])
    edge = np.abs(own[0, :, :2]).max(axis=1) > 1700
    return found | {
        "full": full,
        "swell": [np.ptp(each[:, edge, 2], axis=0).mean() for each in (own, shaped)],
        "is own at first": np.array_equal(_water_at(1), own[0]),
    }


def _from_above(scene):
    """From just under the water, and with little light in the shade to wash the word out."""
    scene.camera.location, scene.camera.data.lens = (0, -0.9, -0.12), 19
    scene.camera.rotation_euler = (0.62, 0, 0)
    scene.cycles.diffuse_bounces, scene.view_settings.exposure = 1, -1
    scene.view_settings.look = "AgX - High Contrast"


def render(out, width=480, samples=8):
    OPS.wm.open_mainfile(filepath=f"{out}/scene.blend")
    scene = bpy.context.scene
    scene.reslrb.hide_relief, scene.frame_step = True, 2
    _from_above(scene)
    OPS.reslrb.bake(animation=True)
    scene.render.engine, scene.cycles.samples = "CYCLES", int(samples)
    scene.render.resolution_x, scene.render.resolution_y = int(width), int(width) * 9 // 16
    scene.render.filepath = f"{out}/render-"
    OPS.render.render(animation=True)


def morph(first, last, out, frames):
    settings, scene = studio.new_setup(), bpy.context.scene
    settings.live, scene.frame_end = False, int(frames)
    for frame, picture in ((1, first), (scene.frame_end, last)):
        scene.frame_set(frame)
        settings.target = bpy.data.images.load(picture)
        OPS.reslrb.key_picture()
    if not settings.frame:
        OPS.reslrb.add_frame()
    OPS.reslrb.optimize(animation=True)
    for frame in range(1, scene.frame_end + 1):
        _dump(f"{out}/after-{frame}.npz", frame)
