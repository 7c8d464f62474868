"""A whole commission, as `make bench-commissions` runs it: a check, a fit, a bake and a render."""

import shutil
import time
from pathlib import Path

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

import studio

OPS = bpy.ops


def design(name, picture, quality, out):
    """`name` is one of commissions.py, or in capitals one of Add caustic setup."""
    if name.isupper():
        OPS.wm.read_homefile(use_empty=True)
        OPS.reslrb.add_setup(setup=name)
    else:
        studio.commission(name)
    settings = bpy.context.scene.reslrb
    settings.target, settings.quality = bpy.data.images.load(picture), quality
    before, started = studio.solid_of(settings.shaper), time.monotonic()
    OPS.reslrb.check()
    answer = {"check": studio.state().outcome.text, "check seconds": time.monotonic() - started}
    OPS.reslrb.optimize()
    answer |= {"verdict": studio.state().outcome.text, "warnings": studio.state().warnings}
    for file in ("job.json", "report.json", "caustic.png"):
        shutil.copy(studio.state().outcome.folder / file, out)
    OPS.wm.save_as_mainfile(filepath=f"{out}/scene.blend", compress=False)
    np.savez(f"{out}/surfaces.npz", **surfaces())
    after = studio.solid_of(settings.shaper)
    tree = BVHTree.FromPolygons(before["vertices"].tolist(), before["faces"].tolist())
    topology = studio.module("reslrb_core.geometry.topology")
    return answer | {
        "moved": max(tree.find_nearest(point)[3] for point in after["vertices"][::7]),
        "bounds": [[each["vertices"].min(0), each["vertices"].max(0)] for each in (before, after)],
        "open edges": len(topology.open_edges(after["faces"])),
        "megabytes": Path(out, "scene.blend").stat().st_size / 1e6,
    }


def surfaces():
    """Every triangle of the evaluated scene, in the job's coordinates.

    The index of refraction of a mirror is given as 0, and that of a matte surface as -1.
    """
    depsgraph, found = bpy.context.evaluated_depsgraph_get(), []
    origin = 1000 * np.array(bpy.context.scene.reslrb.shaper.matrix_world.translation)
    read = studio.module("reslrb_addon.arrays").read_values
    for each in (o for o in bpy.context.scene.objects if o.type in ("MESH", "CURVE")):
        solid, mesh = studio.solid_of(each), each.evaluated_get(depsgraph).to_mesh()
        normals = read(mesh.corner_normals, "vector", 3)[read(mesh.loop_triangles, "loops", 3, "i")]
        slots = read(mesh.loop_triangles, "material_index", 1, "i")[:, 0]
        found.append(
            [
                solid["vertices"][solid["faces"]] - origin,
                normals @ np.linalg.inv(np.array(each.matrix_world)[:3, :3]),
                np.array([_index_of(material) for material in mesh.materials] or [-1])[slots],
            ]
        )
    joined = (np.concatenate(part, dtype="f") for part in zip(*found, strict=True))
    return dict(zip(("corners", "normals", "indices"), joined, strict=True))


def _index_of(material):
    inputs = material and material.node_tree.nodes["Principled BSDF"].inputs
    if inputs and inputs["Transmission Weight"].default_value:
        return inputs["IOR"].default_value
    return 0 if inputs and inputs["Metallic"].default_value else -1


def render(out, engine="CYCLES", width=640, samples=16):
    OPS.wm.open_mainfile(filepath=f"{out}/scene.blend")
    OPS.reslrb.bake()
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.samples = engine, int(samples)
    scene.render.resolution_x, scene.render.resolution_y = int(width), int(width) * 9 // 16
    scene.render.filepath = f"{out}/render.png"
    OPS.render.render(write_still=True)
