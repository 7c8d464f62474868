"""Export piece, for pieces that are given a shape with no worker."""

import bpy

import changing
import studio

EXPORT = bpy.ops.reslrb.export


def turned_pendant(out):
    piece = studio.commission("pendant").shaper
    piece.data.bevel_depth = 0
    piece.select_set(True)
    bpy.context.view_layer.objects.active = piece
    bpy.ops.object.convert(target="MESH")
    changing.shaped(piece, 2, cells=120)
    piece.rotation_euler = (0.3, 0.2, 0.8)
    bpy.context.view_layer.update()
    for name in ("b.3mf", "b.step", "b.dxf"):
        EXPORT(filepath=f"{out}/{name}")
    EXPORT(filepath=f"{out}/mask.dxf", format="MASK")
    EXPORT(filepath=f"{out}/mould.stl", negative=True, walls=4, shrinkage=2)
    try:
        EXPORT(filepath=f"{out}/x.step", format="HEIGHTMAP")
    except RuntimeError as error:
        return str(error)


def made_for():
    """What the job has for each choice, in a scene that starts with a parallel beam."""
    settings, answers = studio.new_setup(), {}
    settings.light_size = 0.5
    for preset in ("PRINTED_RESIN", "RENDERING"):
        bpy.ops.reslrb.use_preset(preset=preset)
        job = studio.exported_design().job
        abbe, angle = job.object_named("Slab").materials[0].abbe, round(job.lights[0].angle, 3)
        answers[preset] = [angle, abbe, job.dark_edges, job.counts_other_light]
    return answers
