"""Whole designs."""

import math
import runpy
import shutil
import sys
from pathlib import Path

import bpy
import numpy as np
from mathutils import Euler, Matrix

import studio

EXAMPLE = Path(__file__).parents[3] / "examples/design_in_blender.py"


def example(pictures, out):
    """Run the example on a folder, then look at the one file that it saved."""
    failures = runpy.run_path(str(EXAMPLE))["main"](pictures, out, "draft")
    jobs = studio.module("reslrb_addon.runs.run").user_folder("jobs")
    for name in ("caustic.png", "report.json"):
        shutil.copy(max(jobs.glob(f"*/{name}")), out)
    (blend,) = Path(out).glob("*.blend")
    bpy.ops.wm.open_mainfile(filepath=str(blend))
    slab = bpy.context.scene.reslrb.shaper
    np.savez(f"{out}/solid.npz", **studio.solid_of(slab))
    evaluated = slab.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    materials = [material.name for material in evaluated.materials]
    at_wall = Matrix.LocRotScale((0, 0.3, 0), Euler(studio.UPRIGHT), None)
    np.save(f"{out}/render.npy", studio.photograph(at_wall, 0.1, pixels=256, samples=16))
    export = studio.exported_design()
    exported = studio.exported_arrays(export, export.job.object_named("Slab").mesh)

    bpy.ops.reslrb.export(filepath=f"{out}/mould.png", format="HEIGHTMAP", negative=True)

    bpy.ops.reslrb.restore()
    return {
        "failures": failures,
        "materials": materials,
        "vertices_exported_again": len(exported["vertices"]),
        "vertices_restored": len(studio.solid_of(slab)["vertices"]),
        "left": [len(bpy.data.objects), len(bpy.data.materials), len(bpy.data.node_groups)],
        "loaded": sorted({"mitsuba", "drjit"} & set(sys.modules)),
    }


def move_all(pose):
    for each in bpy.context.scene.objects:
        each.matrix_basis = pose @ each.matrix_basis
    bpy.context.view_layer.update()


def cancel_and_refine(picture, out):
    """A 10 mm slab, oblique and 50 m out, with a frame that is moved, shrunk and turned."""
    settings = studio.new_setup()
    settings.target = bpy.data.images.load(picture)
    bpy.ops.reslrb.add_frame()
    frame = settings.frame
    frame.location.x += 0.01
    frame.scale, frame.rotation_euler.y = (0.8, 0.8, 0.8), math.pi / 2
    pose = Matrix.LocRotScale((30, -40, 2), Euler((0.5, 0.3, 2)), (0.1, 0.1, 0.1))
    move_all(pose)
    settings.polish = 0.02

    before = studio.census()
    bpy.ops.reslrb.optimize(wait=False)
    run = studio.state().run
    studio.wait_for(lambda: run.progress().stage == "Adding detail")
    studio.state().refresh()
    previews = list(studio.state().preview.icon_ids())
    bpy.ops.reslrb.cancel()
    answer = {"untouched": studio.census() == before}
    answer["kept_db"] = studio.state().offer.score_db
    bpy.ops.reslrb.keep_best()
    answer["kept_vertices"] = len(studio.solid_of(settings.shaper)["vertices"])

    bpy.ops.reslrb.refine()
    answer["refined_db"] = studio.report()["score_db"]
    answer["modifiers"] = len(settings.shaper.modifiers)
    settings.shaper.matrix_basis = Matrix()
    bpy.context.view_layer.update()
    np.savez(f"{out}/solid.npz", **studio.solid_of(settings.shaper))
    return answer | {"previews": previews, "shows_target": frame.data == settings.target}


def slide(picture, out):
    """A slab without UVs, seen by Cycles against a white world."""
    settings = studio.new_setup()
    slab, settings.free = settings.shaper, {"COLOR"}
    bpy.data.lights["Sun"].angle = math.radians(0.53)
    settings.target = bpy.data.images.load(picture)
    before = studio.census()
    bpy.ops.reslrb.optimize()
    answer = {"uv_maps": len(slab.data.uv_layers), "warnings": studio.state().warnings}
    bpy.ops.wm.save_as_mainfile(filepath=f"{out}/slide.blend")
    bpy.ops.wm.open_mainfile(filepath=f"{out}/slide.blend")

    scene = bpy.context.scene
    slab, nodes = scene.reslrb.shaper, scene.reslrb.shaper.active_material.node_tree.nodes
    answer["packed"] = [bool(n.image.packed_file) for n in nodes if n.type == "TEX_IMAGE"]
    export = studio.module("reslrb_addon.to_job.bake").trace_job(bpy.context, 1)
    answer["warnings"] += export.export_context.warnings
    # The flat slab would reflect the sun straight into the camera.
    scene.reslrb.receiver.hide_render = bpy.data.objects["Sun"].hide_render = True
    scene.world = bpy.data.worlds.new("White")
    studio.shade(scene.world, "ShaderNodeBackground", Color=(1, 1, 1, 1))
    before_slab = Matrix.LocRotScale((0, -0.1, 0), Euler(studio.UPRIGHT), None)
    np.save(f"{out}/render.npy", studio.photograph(before_slab, 0.1, pixels=64, samples=32))
    bpy.ops.reslrb.restore()
    answer["restored"] = [slab.active_material.name, len(slab.data.uv_layers)]
    return answer | {"left": [studio.census()[0][2], before[0][2]]}


def round_and_tinted(picture, out):
    """A cylinder whose far cap is a vertex group, shaped and coloured."""
    settings = studio.new_setup()
    acrylic = settings.shaper.active_material
    bpy.data.objects.remove(settings.shaper)
    bpy.ops.mesh.primitive_cylinder_add(radius=0.05, depth=0.01, rotation=studio.UPRIGHT)
    lens = settings.shaper = bpy.context.object
    lens.data.materials.append(acrylic)
    group = lens.vertex_groups.new(name="Крышка")
    settings.vertex_group, settings.free = group.name, {"SHAPE", "COLOR"}
    settings.target = bpy.data.images.load(picture)
    try:
        bpy.ops.reslrb.optimize()
    except RuntimeError as error:
        answer = {"empty": str(error)}
    group.add([each.index for each in lens.data.vertices if each.co.z < 0], 1, "REPLACE")
    bpy.ops.reslrb.optimize()
    answer["score_db"] = studio.report()["score_db"]
    np.savez(f"{out}/solid.npz", **studio.solid_of(lens))
    export = studio.exported_design(refine=True)
    answer["start"] = studio.exported_arrays(export, export.job.free[0].start)["points"].shape
    evaluated = lens.evaluated_get(bpy.context.evaluated_depsgraph_get())
    answer["shown"] = [evaluated.material_slots[0].name, list(evaluated.data.uv_layers.keys())]
    return answer


def apply_twice():
    slab = studio.new_setup().shaper
    relief = studio.module("reslrb_core.geometry.relief").Relief
    counts = []
    for side in (3, 5):
        face = relief((2, 2), np.ones((side, side)), np.eye(4))
        studio.module("reslrb_addon.apply.shape").apply_shape(slab, face, np.eye(4))
        assert len(studio.solid_of(slab)["vertices"]) == len(face.solid().vertices)
        counts.append([len(names) for names in studio.census()[0]] + studio.census()[1])
    return counts
