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
    EXPORT(filepath=f"{out}/mould.stl", negative=True, walls=4, shrinkage=2)
    try:
        EXPORT(filepath=f"{out}/x.step", format="HEIGHTMAP")
    except RuntimeError as error:
        return str(error)
