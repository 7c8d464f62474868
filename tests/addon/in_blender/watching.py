"""Live, as a script sees it."""

import math
import os
import signal
import time
import zlib
from pathlib import Path

import bpy
import numpy as np

import commissions
import studio
from troubles import children, worker_id

OPS = bpy.ops
IMAGE = "ResLRB live"


def live():
    return studio.module("reslrb_addon.ui.live").live


def irradiance_at(points):
    """In green, as docs/live.md says to read the image."""
    image, total = bpy.data.images[IMAGE], np.zeros(len(points))
    pixels = np.empty((*image.size[:][::-1], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    for chart in image["reslrb_charts"]:
        from_world = np.reshape(chart["from_world"], (4, 4))
        places = points @ from_world[:3, :3].T + from_world[:3, 3]
        uvs = np.clip(places[:, :2], chart["low"][:], chart["high"][:]) * image.size
        columns, rows = np.minimum(uvs.astype(int), np.subtract(image.size, 1)).T
        total += pixels[rows, columns, 1] * (np.abs(places[:, 2] - 0.5) <= 0.5)
    return total


def on_the_wall():
    """The light's middle along x and z in millimetres, its watts, and the jobs sent so far."""
    OPS.reslrb.wait()
    x, z = np.mgrid[-0.2:0.2:0.001, -0.2:0.2:0.001].reshape(2, -1) + 0.0005
    y = bpy.context.scene.reslrb.receiver.matrix_world.translation.y
    light = irradiance_at(np.c_[x, np.full_like(x, y), z])
    middle = 1000 * (light @ np.c_[x, z]) / light.sum()
    return {"middle": middle, "watts": light.sum() / 1e6, "scene": live().link._scene_number}


def cpu_seconds(process):
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes_of(process):
    pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def plain_setup():
    OPS.wm.read_homefile(use_empty=True)
    OPS.reslrb.add_setup()
    return [bpy.data.objects[name] for name in ("Sun", "Slab", "Wall")]


def following():
    (sun, slab, wall), scene = plain_setup(), bpy.context.scene
    seen = {"at first": on_the_wall()}
    slab.location.x = 0.02
    seen["piece"] = on_the_wall()
    sun.rotation_euler.x += math.radians(5)
    seen["lamp"] = on_the_wall()
    wall.location.y += 0.2
    seen["receiver"] = on_the_wall()
    sun.data.energy = 3
    seen["strength"] = on_the_wall()
    for frame, x in ((1, 0.02), (11, -0.03)):
        slab.location.x = x
        slab.keyframe_insert("location", frame=frame)
    scene.frame_set(1)
    seen["keyed"] = on_the_wall()
    scene.frame_set(11)
    seen["timeline"] = on_the_wall()
    slab.scale.z = 0.5
    seen["scale"] = on_the_wall()
    slab.active_material.node_tree.nodes["Principled BSDF"].inputs[0].default_value[1] = 0.25
    seen["material"] = on_the_wall()
    card = commissions.box("Card", (0.1, 0.001, 0.2), (0.02, -0.05, 0))
    seen["card"] = on_the_wall()
    card.hide_render = True
    seen["hidden card"] = on_the_wall()
    for vertex in slab.data.vertices:
        vertex.co.x /= 2
    slab.data.update()
    seen["mesh"] = on_the_wall()
    scene.reslrb.receiver_collection = bpy.data.collections.new("Walls")
    scene.reslrb.receiver_collection.objects.link(wall)
    seen["collection"] = on_the_wall()
    wall.location.y -= 0.2
    seen["member"] = on_the_wall()
    return seen


def leaving(folder):
    """By each way of ending: the processes that are left."""
    plain_setup()
    before, left = studio.census(), {}
    OPS.ed.undo_push(message="On")
    OPS.reslrb.wait()
    seen = {"mailbox": str(live().link._worker.mailbox.path), "left": left}
    OPS.wm.save_as_mainfile(filepath=(blend := f"{folder}/live.blend"))
    OPS.wm.open_mainfile(filepath=blend)
    left["loading"], seen["is_file_untouched"] = children(), studio.census() == before

    bpy.context.scene.reslrb.live = False
    OPS.ed.undo_push(message="Off")
    bpy.context.scene.reslrb.live = True
    OPS.ed.undo_push(message="On")
    OPS.reslrb.wait()
    OPS.ed.undo()
    left["undoing"], seen["is_on_after_undo"] = children(), bpy.context.scene.reslrb.live

    bpy.context.scene.reslrb.live = True
    OPS.reslrb.wait()
    bpy.context.scene.reslrb.live = False
    left["turning off"], seen["is_scene_untouched"] = children(), studio.census() == before

    bpy.context.scene.reslrb.live = True
    OPS.reslrb.wait()
    return seen | {"last": [worker_id(), str(live().link._worker.mailbox.path)]}


def mending():
    """By each fault: the line in the panel, and the one after it has been mended."""
    (sun, slab, wall), settings, seen = plain_setup(), bpy.context.scene.reslrb, {}
    bpy.context.view_layer.objects.active = slab

    def line():
        has_light = OPS.reslrb.wait() == {"FINISHED"}
        assert has_light == (IMAGE in bpy.data.images) != bool(live().link.message)
        return live().link.message

    for name, (owner, key, value) in {
        "dark": (sun.data, "energy", 0),
        "hidden lamp": (sun, "hide_viewport", True),
        "no receiver": (settings, "receiver", None),
        "hidden piece": (slab, "hide_render", True),
        "flattened": (slab.scale, "y", 0),
        "no glass": (slab, "active_material", None),
        "glass wall": (wall, "active_material", slab.active_material),
        "wall aside": (wall.location, "x", 2),
    }.items():
        usual = getattr(owner, key)
        setattr(owner, key, value)
        spoilt = line()
        setattr(owner, key, usual)
        seen[name] = spoilt, line()
    for mode in ("EDIT", "OBJECT"):
        OPS.object.mode_set(mode=mode)
        seen.setdefault("edit mode", []).append(line())

    def after_a_death():
        os.kill(worker_id(), signal.SIGKILL)
        slab.location.x += 0.01
        return line()

    census, deaths = studio.census(), [after_a_death(), after_a_death(), children()]
    settings.live, settings.live = False, True
    return {"lines": seen, "deaths": [*deaths, line()], "is_untouched": studio.census() == census}


def sharing():
    """A check and a bake in Live's worker, and Live's frame beside the one that the check finds."""
    settings = studio.new_setup()
    sun, slab = bpy.data.objects["Sun"], settings.shaper
    OPS.reslrb.wait()
    worker = worker_id()
    slab.location.x, sun.rotation_euler.z = 0.03, 0.1
    OPS.reslrb.wait(settled=True)
    caustic, busy = live().link.caustic, cpu_seconds(worker)
    time.sleep(1)
    seen = {"idle_seconds": cpu_seconds(worker) - busy}
    corners = np.c_[caustic.light.frames[0], np.ones(4)] @ np.linalg.inv(caustic.from_world()).T
    OPS.reslrb.add_frame()
    seen["frames"] = [
        [*corners.mean(axis=0)[::2], np.linalg.norm(corners[1] - corners[0])],
        [*settings.frame.location.xz, settings.frame.empty_display_size],
    ]
    before, bpy.context.scene.frame_end = on_the_wall(), 2
    OPS.reslrb.bake(animation=True)
    seen["watts"] = before["watts"], on_the_wall()["watts"]
    return seen | {"workers": [[worker], children()]}


def hiding_the_relief(blend):
    """A checksum of the piece that is traced, and whether the viewport shows the relief."""
    OPS.wm.open_mainfile(filepath=blend)
    settings, seen = bpy.context.scene.reslrb, {}
    settings.live = True
    for name, change in {
        "shown": lambda: None,
        "hidden": lambda: setattr(settings, "hide_relief", True),
        "restored": lambda: OPS.reslrb.restore(what={"SHAPE"}),
    }.items():
        change()
        OPS.reslrb.wait()
        bpy.context.view_layer.update()
        assert not live().link._is_stale, "reading the scene must not count as a change"
        job, shown = live().link.snapshot.job, [e.show_viewport for e in settings.shaper.modifiers]
        mesh = live().link.snapshot.inputs[job.object_named(settings.shaper.name).mesh]
        seen[name] = zlib.crc32(mesh), shown[-1:]
    return seen


def costs(folder, updates):
    """For benchmarks/live.py. It leaves the job of a bake of the scene that it ends with."""
    studio.commission("tumbler").live = True
    spot, turns = bpy.data.objects["Spot"], np.linspace(0, 2 * np.pi, int(updates) + 1)[1:]
    bpy.context.scene.reslrb.target = None
    OPS.reslrb.wait()
    worker, seconds, megabytes = worker_id(), [], []
    for turn in turns:
        before = np.array([cpu_seconds(worker), time.process_time()])
        spot.location.x = 0.1 * np.sin(turn)
        OPS.reslrb.wait()
        seconds.append([cpu_seconds(worker), time.process_time()] - before)
        megabytes.append(megabytes_of(worker))
    first = bpy.data.images[IMAGE]["reslrb_charts"][0]
    across = (np.arange(512) + 0.5) / 512
    uvs = first["low"] + np.dstack(np.meshgrid(across, across)) * np.subtract(
        first["high"], first["low"]
    )
    places = np.c_[uvs.reshape(-1, 2), np.full(512**2, 0.5), np.ones(512**2)]
    points = (places @ np.linalg.inv(np.reshape(first["from_world"], (4, 4))).T)[:, :3] * (1, 1, 0)
    rough, before = irradiance_at(points), cpu_seconds(worker)
    OPS.reslrb.wait(settled=True)
    settling, settled = cpu_seconds(worker) - before, irradiance_at(points)
    bpy.context.scene.reslrb.quality = "STANDARD"
    export = studio.module("reslrb_addon.to_job.bake").trace_job(bpy.context, 1)
    job = studio.module("reslrb_core.storage.folder").JobFolder(Path(folder, "bake"))
    job.create(export.job, export.export_context.inputs)
    in_job = points @ export.to_job[:3, :3].T + export.to_job[:3, 3]
    np.savez(f"{folder}/lights.npz", points=in_job, rough=rough, settled=settled)
    return {"seconds": np.mean(seconds, axis=0), "megabytes": megabytes, "settling": settling}


def resolving(picture, folder):
    """The CPU seconds since Optimize at each light of a fit. It leaves those lights."""
    settings = studio.commission("tumbler")
    settings.target, settings.live = bpy.data.images.load(picture), True
    OPS.reslrb.wait()
    worker, seconds, lights, last = worker_id(), [], [], live().link.caustic
    started = cpu_seconds(worker) + time.process_time()
    OPS.reslrb.optimize(wait=False)
    while studio.state().run.progress().fraction < 0.5:
        time.sleep(0.1)
        assert not studio.state().run.folder.read_status().error
        if (caustic := live().update(bpy.context).caustic) is not last:
            last = caustic
            seconds.append(cpu_seconds(worker) + time.process_time() - started)
            to_world = np.linalg.inv(caustic.from_world())[:3]
            origin, along, _, above = np.c_[caustic.light.frames[0], np.ones(4)] @ to_world.T
            y, x = (np.mgrid[:64, :64].reshape(2, -1, 1) + 0.5) / 64
            lights.append(irradiance_at(above + x * (along - origin) + y * (origin - above)))
    OPS.reslrb.cancel()
    np.save(f"{folder}/fit.npy", np.reshape(lights, (-1, 64, 64)))
    return seconds
