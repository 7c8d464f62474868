"""Bad input, and things that go wrong during a run."""

import os
import resource
import signal
from contextlib import suppress
from pathlib import Path

import bpy

import studio

OPS = bpy.ops


def attempt(operator):
    before = studio.census()
    try:
        operator()
    except RuntimeError as error:
        raised = str(error).strip()
    else:
        raised = None
    return {"raised": raised, "panel": studio.state().error, "untouched": studio.census() == before}


def refusals(folder):
    def missing_file(settings):
        settings.target.source, settings.target.filepath = "FILE", f"{folder}/gone.png"

    def lattice(settings):
        OPS.object.add(type="LATTICE")
        bpy.context.object.name, settings.shaper = "Ring", bpy.context.object

    def stray_frame(settings):
        OPS.reslrb.add_frame()
        settings.frame.location.x = 0.3

    faults = {
        "no shaper": lambda s: setattr(s, "shaper", None),
        "no receiver": lambda s: setattr(s, "receiver", None),
        "nothing free": lambda s: setattr(s, "free", set()),
        "no such group": lambda s: setattr(s, "vertex_group", "Lid"),
        "no target": lambda s: setattr(s, "target", None),
        "one object": lambda s: setattr(s, "receiver", s.shaper),
        "missing file": missing_file,
        "black": lambda s: setattr(s.target, "generated_color", (0, 0, 0, 1)),
        "no sun": lambda s: bpy.data.objects.remove(bpy.data.objects["Sun"]),
        "wall in front": lambda s: setattr(s.receiver, "location", (0, -0.1, 0)),
        "wall aside": lambda s: setattr(s.receiver, "location", (2, 0.3, 0)),
        "not glass": lambda s: s.shaper.data.materials.clear(),
        "flattened": lambda s: setattr(s.shaper, "scale", (1, 0, 1)),
        "hidden": lambda s: setattr(s.shaper, "hide_render", True),
        "lattice": lattice,
        "stray frame": stray_frame,
    }
    answers = {}
    for name, spoil in faults.items():
        spoil(studio.new_setup())
        answers[name] = attempt(OPS.reslrb.optimize)
    studio.new_setup()
    answers["nothing to refine"] = attempt(OPS.reslrb.refine)
    bpy.data.objects.remove(bpy.data.objects["Sun"])
    answers["dark bake"] = attempt(OPS.reslrb.bake)
    return answers


def mishaps():
    def delete(settings):
        bpy.context.collection.objects.unlink(settings.shaper)

    events = {
        "killed": lambda s: os.kill(worker_id(), signal.SIGKILL),
        "deleted": delete,
        "edited": lambda s: setattr(s.shaper.data.vertices[0].co, "x", -0.06),
        "scaled": lambda s: setattr(s.shaper, "scale", (2, 1, 1)),
    }
    answers = {}
    for name, happen in events.items():
        settings = studio.new_setup()
        OPS.reslrb.optimize(wait=False)
        worker = worker_id()
        happen(settings)
        answers[name] = attempt(OPS.reslrb.wait) | {"ended": worker not in children()}

    studio.new_setup()
    OPS.reslrb.optimize(wait=False)
    worker = worker_id()
    OPS.wm.read_homefile(use_empty=True)
    answers["other file"] = {"panel": studio.state().error, "ended": worker not in children()}
    return answers


def storage_faults(folder):
    """A limit on the size of files stands in for a full disk, and a file for a read-only folder."""
    answers = {}
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    _, unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    for name, limit, operator in (
        ("full at once", 100, OPS.reslrb.optimize),
        ("full later", 50_000, OPS.reslrb.bake),
    ):
        studio.new_setup()
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, unlimited))
        answers[name] = attempt(operator)
        resource.setrlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))

    OPS.wm.save_as_mainfile(filepath=f"{folder}/wall.blend")
    open(f"{folder}/wall-bakes", "w").close()
    answers["read-only"] = attempt(lambda: OPS.reslrb.bake(animation=True))
    return answers


def leave_a_worker_running():
    studio.new_setup()
    OPS.reslrb.optimize(wait=False)
    studio.wait_for(lambda: studio.state().run.progress().score_db is not None)
    return worker_id()


def worker_id():
    (only,) = children()
    return only


def children():
    """The processes that this Blender has started, and not yet waited for."""
    found = []
    for path in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if f"\nPPid:\t{os.getpid()}\n" in path.read_text():
                found.append(int(path.parent.name))
    return found


def crash_while_designing(picture, blend):
    """The file is saved before the run, as it would be."""
    settings = studio.new_setup()
    settings.target, settings.invert, settings.instances = bpy.data.images.load(picture), True, 2
    OPS.wm.save_as_mainfile(filepath=blend)
    OPS.reslrb.optimize(wait=False)
    run = studio.state().run
    studio.wait_for(lambda: (run.folder.checkpoints().fraction() or 0) >= 0.5)
    return run.folder.read_job().instances


def resume(blend):
    # Not "Grey", for which other tests leave stopped runs.
    studio.new_setup().target.name = "Never designed"
    elsewhere = attempt(OPS.reslrb.resume)["raised"]
    OPS.wm.open_mainfile(filepath=blend)
    answer = {"elsewhere": elsewhere, "is_offered": studio.state().can_resume}
    OPS.reslrb.resume(wait=False)
    run = studio.state().run
    studio.wait_for(lambda: run.progress().expected_memory_mb is not None)
    answer["first_fraction"] = run.progress().fraction
    OPS.reslrb.wait()
    answer["modifiers"] = bpy.context.scene.reslrb.shaper.modifiers.keys()
    return answer | {"folder": str(run.folder.path), "is_still_offered": studio.state().can_resume}
