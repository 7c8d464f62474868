"""The .blend files that hold each kind of thing that the add-on stores."""

import bpy
from mathutils import Euler, Matrix

from studio import UPRIGHT, exported_design, module, photograph, report, solid_of


def opened(path):
    bpy.ops.wm.open_mainfile(filepath=path)
    job, settings = exported_design().job, bpy.context.scene.reslrb
    shape, _ = module("reslrb_addon.stored.shape").present_shape(settings.shaper, "read")
    facts = [job.quality, job.instances, job.limits.cutter_radius, job.targets[0].picture.invert]
    facts += [[free.kind for free in job.free], job.object_named("Wall").materials[0].kind]
    return {"job": facts, "heights": shape.heights}


def results(path, out):
    """Uses each of a file's results, makes them again, and removes them."""
    bpy.ops.wm.open_mainfile(filepath=path)
    settings, tile = bpy.context.scene.reslrb, bpy.data.objects["Tile"]
    slab, wall = settings.shaper, settings.receiver
    answer = {"solid": solid_of(slab), "wall": _wall_in_cycles()}
    bpy.ops.reslrb.export(filepath=f"{out}/piece.stl")
    tile.hide_render = False
    answer["tile"] = exported_design().job.object_named("Tile").materials[0].kind
    tile.hide_render = True

    bpy.ops.reslrb.bake()
    answer["wall_baked_again"] = _wall_in_cycles()
    bpy.ops.reslrb.restore(what={"COLOR"})
    settings.free = {"SHAPE"}
    bpy.ops.reslrb.refine()
    answer["refined_db"] = report()["score_db"]

    bpy.ops.reslrb.restore()
    bpy.ops.reslrb.forget_material(material="Red paint")
    answer["left"] = {
        "vertices": len(solid_of(slab)["vertices"]),
        "modifiers": len(slab.modifiers) + len(wall.modifiers),
        "materials": sorted(bpy.data.materials.keys()),
        "node groups": len(bpy.data.node_groups),
        "learnt": "reslrb_learnt" in tile.active_material,
    }
    return answer


def vessel(path, out):
    bpy.ops.wm.open_mainfile(filepath=path)
    piece = bpy.context.scene.reslrb.shaper
    answer = {"solid": solid_of(piece), "table": _table_in_cycles()}
    answer["polish"] = exported_design().job.polish
    bpy.ops.reslrb.export(filepath=f"{out}/piece.stl")
    bpy.ops.reslrb.restore()
    left = [len(solid_of(piece)["vertices"]), len(bpy.data.node_groups)]
    return answer | {"unbaked": _table_in_cycles(), "left": left}


def _table_in_cycles():
    return photograph(Matrix.Translation((0, -0.1, 0.01)), 0.1, pixels=16, samples=64)


def _wall_in_cycles():
    before_wall = Matrix.LocRotScale((0, 0.3, 0), Euler(UPRIGHT), None)
    return photograph(before_wall, 0.1, pixels=16, samples=64)
