"""A bake whose set moves, which reaches other objects, and which leaves Blender."""

import json
import math
import shutil
import struct
from pathlib import Path

import bpy
import lighting
import numpy as np
from baking import FOCUS, color_at, outdated, quick_bake
from mathutils import Euler, Matrix

import commissions
import studio

OPS = bpy.ops
OVER_FOCUS = Matrix.Translation((*FOCUS, 1e-3))


def ball_alone():
    settings = studio.commission("ball")
    bpy.context.scene.world = None
    bpy.data.objects.remove(bpy.data.objects["Gift"])
    return settings


def caustic(pose=OVER_FOCUS, samples=8, pixels=32):
    """With no other light."""
    lights = [each for each in bpy.context.scene.objects if each.type == "LIGHT"]
    for each in lights:
        each.hide_render = True
    light = studio.photograph(pose, 0.08, pixels, samples, bounces=0)
    for each in lights:
        each.hide_render = False
    return light


def only_select(each):
    for other in bpy.context.view_layer.objects:
        other.select_set(other == each)
    bpy.context.view_layer.objects.active = each


def moved_set(folder):
    settings = ball_alone()
    settings.receiver.location.x = 0.1
    commissions.box("Far away", (0.1,) * 3, (3, 3, 0))
    quick_bake()
    found = {"before": caustic()}
    OPS.wm.save_as_mainfile(filepath=f"{folder}/baked.blend")
    stand = bpy.data.objects.new("Stand", None)
    bpy.context.collection.objects.link(stand)
    for each in (settings.shaper, settings.receiver, bpy.data.objects["Sun"]):
        each.parent = stand
    stand.matrix_world = move = Matrix.LocRotScale((1, -2, 0.5), Euler((1.9, 0.4, 2)), None)
    found["moved"], found["notice"] = caustic(move @ OVER_FOCUS), outdated()
    OPS.wm.save_as_mainfile(filepath=f"{folder}/moved.blend")
    OPS.wm.open_mainfile(filepath=f"{folder}/moved.blend")
    found["opened"], table = caustic(move @ OVER_FOCUS), bpy.context.scene.reslrb.receiver
    table.location.x += 0.01
    found["receiver alone"] = outdated()
    table.location.x -= 0.01
    only_select(table)
    bpy.context.scene.cursor.location = 5, 1, 2
    OPS.object.origin_set(type="ORIGIN_CURSOR")
    found["origin set"] = caustic(move @ OVER_FOCUS)
    OPS.wm.open_mainfile(filepath=f"{folder}/baked.blend")
    bpy.data.batch_remove([each for each in bpy.data.objects if each.name != "Table"])
    return found | {"all else deleted": caustic()}


def controls():
    ball_alone()
    scene = bpy.context.scene
    quick_bake()
    found = {"plain": caustic(samples=64)}
    scene["caustic_tint"] = (1.0, 0.5, 0.0)
    found["tinted"] = caustic(samples=64)
    scene["caustic_tint"], scene["caustic_softness"] = (1.0, 1.0, 1.0), 0.004
    found["soft"], scene["caustic_softness"] = caustic(samples=256), 0.0
    return found


def casters():
    """The light in the focus of the piece, of its duplicate and of an instance of a third."""
    settings = ball_alone()
    for x in (0.15, 0):
        twin = settings.shaper.copy()
        twin.location.x = x
        home = bpy.context.collection if x else bpy.data.collections.new("Kit")
        home.objects.link(twin)
    OPS.object.collection_instance_add(collection="Kit", location=(-0.15, 0, 0))
    found = {}
    for name, settings.caster_collection in (("all", None), ("narrowed", home)):
        quick_bake()
        places = (Matrix.Translation((x, 0, 0)) @ OVER_FOCUS for x in (0, 0.15, -0.15))
        found[name] = [caustic(each).mean() for each in places]
    return found


def bather():
    """Under a pane, with a pebble beside it, and a post outside its light."""
    OPS.wm.read_homefile(use_empty=True)
    settings, paper = bpy.context.scene.reslrb, bpy.data.materials.new("Paper")
    studio.shade(paper, "ShaderNodeBsdfDiffuse", Color=(1, 1, 1, 1))
    settings.quality, settings.receiver = "DRAFT", commissions.plane("Floor", 4, paper)
    settings.shaper = commissions.box("Pane", (1, 1, 0.01), (0, 0, 1), commissions.glass())
    commissions.box("Bather", (0.3, 0.3, 0.2), (0.2, 0, 0.1), paper)
    commissions.box("Pebble", (0.03, 0.03, 0.01), (-0.3, 0, 0.005), paper)
    post = commissions.box("Post", (0.2,) * 3, (1.5, 0, 0.1), commissions.material("Wood"))
    commissions.light("SUN", (0, 0, 2), (0, 0, 0), math.pi, angle=0)
    quick_bake()
    settings.shaper.hide_render = bpy.data.objects["Sun"].hide_render = True
    return {
        "tops": [
            studio.photograph(Matrix.Translation((x, 0, 0.5)), 0.01, 4, 4, bounces=0).mean()
            for x in (0.2, -0.3)
        ],
        "post": [len(post.active_material.node_tree.nodes), list(post.keys())],
    }


def bumped():
    """A floor whose normal is tilted, as the sun lights it and as a bake does."""
    floor = lighting.new_wall()
    shader = floor.active_material.node_tree.nodes["Diffuse BSDF"]
    commissions.light("SUN", (0, 1, 1), (0, 0, 0), 3, angle=0)
    normal = studio.feed(shader, "Normal", "ShaderNodeCombineXYZ").inputs
    normal[2].default_value = 1

    def film():
        return [color_at((0, 0), samples=4) for normal[1].default_value in (0, 0.2, -0.2)]

    lit = film()
    lighting.add_pane()
    quick_bake()
    return {"lit": lit, "baked": film()}


def gltf(path):
    OPS.export_scene.gltf(filepath=path)
    content = Path(path).read_bytes()
    (length,) = struct.unpack_from("<I", content, 12)
    return json.loads(content[20 : 20 + length])


def exporters(folder, stored=None):
    """What they take of a bake: of a new one, or of that in a stored file."""
    if stored:
        OPS.wm.open_mainfile(filepath=stored)
    else:
        ball_alone()
        quick_bake()
    tree = gltf(f"{folder}/set.glb")
    OPS.wm.obj_export(filepath=f"{folder}/set.obj")
    OPS.export_scene.fbx(filepath=f"{folder}/set.fbx")
    OPS.wm.usd_export(filepath=f"{folder}/set.usda")
    names = [each.name for each in Path(folder).rglob("*") if b"light-0" in _content(each)]
    keys = {key for each in tree["materials"] for key in [*each, *each.get("extensions", ())]}
    return {"images": tree.get("images", []), "keys": sorted(keys), "with the atlas": names}


def _content(path):
    return path.name.encode() + (path.read_bytes() if path.is_file() else b"")


def through_gltf(folder, case):
    table = ball_alone().receiver
    if case == "bare":
        table.data.materials.clear()
        table.data.uv_layers.remove(table.data.uv_layers[0])
        table.data.flip_normals()
    refused = [studio.refusal(OPS.reslrb.bake_texture)]
    OPS.wm.save_as_mainfile(filepath=f"{folder}/set.blend")
    quick_bake()
    found, nodes = {"before": caustic()}, studio.census()
    path = f"{folder}/light.{'exr' if case == 'bare' else 'png'}"
    OPS.reslrb.bake_texture(filepath=path, resolution=1024)
    refused.append(studio.refusal(lambda: OPS.reslrb.bake_texture(filepath=path)))
    if case != "bare":
        OPS.reslrb.bake_texture(resolution=1024)
    found |= {"in Blender": caustic(), "notice": outdated(), "refused": refused}
    found["lights"] = [each.name for each in studio.exported_design().job.lights]
    written = bpy.data.images.load(path)
    found["peak"] = studio.module("reslrb_addon.to_job.picture").read_pixels(written)[..., 0].max()
    bpy.data.images.remove(written)
    found["uv maps"] = table.data.uv_layers.keys()
    gltf(f"{folder}/set.glb")
    OPS.reslrb.restore()
    found["left"] = [len(table.data.uv_layers), len(bpy.data.images), len(bpy.data.objects)]
    found["had"] = [int(case != "bare"), len(nodes[0][3]) - 1, len(nodes[0][0]) - 1]
    OPS.wm.read_homefile(use_empty=True)
    OPS.import_scene.gltf(filepath=f"{folder}/set.glb")
    return found | {"imported": caustic(), "files": [p.name for p in Path(folder).rglob("*.[pe]*")]}


def animation(folder):
    """A ball rolls for two frames. Then the file leaves its folder of frames behind."""
    settings, scene = ball_alone(), bpy.context.scene
    scene.frame_start, scene.frame_end = 3, 4
    for frame, settings.shaper.location.x in ((3, 0), (4, 0.02)):
        settings.shaper.keyframe_insert("location", frame=frame)
    OPS.wm.save_as_mainfile(filepath=f"{folder}/set.blend")
    OPS.reslrb.bake(animation=True)
    OPS.wm.save_mainfile()

    def film():
        return [bpy.context.scene.frame_set(frame) or caustic() for frame in (3, 4)]

    found = {"baked": film()}
    OPS.reslrb.bake_texture(filepath=f"{folder}/frames/light.png", resolution=512)
    found["texture"], found["files"] = film(), sorted(p.name for p in Path(folder).glob("frames/*"))
    Path(folder, "elsewhere").mkdir()
    OPS.wm.open_mainfile(filepath=shutil.copy(f"{folder}/set.blend", f"{folder}/elsewhere"))
    return found | {"left behind": np.max(film()), "notice": outdated()}


def undone():
    ball_alone()
    OPS.ed.undo_push()
    quick_bake()
    OPS.ed.undo_push()
    said = [studio.state().outcome.text]
    groups = [each for each in bpy.data.node_groups if each.type == "SHADER"]
    held = [v for g in groups for part in g.values() for v in getattr(part, "values", list)()]
    OPS.ed.undo()
    return {
        "said": [*said, studio.state().outcome],
        "groups": [len(groups), len(bpy.data.node_groups)],
        "points at data": any(isinstance(each, bpy.types.ID) for each in held),
    }


def whisky_under_a_large_lamp():
    OPS.wm.read_homefile(use_empty=True)
    OPS.reslrb.add_setup(setup="WHISKY")
    scene = bpy.context.scene
    scene.reslrb.quality, scene.world, scene.cycles.transmission_bounces = "DRAFT", None, 16
    bpy.data.objects.remove(bpy.data.objects["Torch"])
    commissions.light("AREA", (0, 0.3, 0.25), (0, 0, 0), 5, size=0.25)
    studio.shade(scene.reslrb.receiver.active_material, "ShaderNodeBsdfDiffuse")
    place = (0, -0.065)
    unbaked = color_at(place, width=0.04, samples=2048)
    OPS.reslrb.bake()
    return {"unbaked": unbaked, "baked": color_at(place, width=0.04, samples=256)}
