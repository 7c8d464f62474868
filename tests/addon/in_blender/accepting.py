"""Scenes as artists have them, as jobs."""

import math
from dataclasses import asdict

import bpy
import numpy as np
from mathutils import Matrix, Vector

import commissions
import studio

OPS = bpy.ops


def faces_of(export, name):
    """How many faces of each kind of material the job's object has."""
    each = export.job.object_named(name)
    arrays = studio.exported_arrays(export, each.mesh)
    counts = np.bincount(arrays.get("material_indices", np.zeros(len(arrays["faces"]), int)))
    return [[material.kind, n] for material, n in zip(each.materials, counts, strict=True)]


def pieces():
    answers = {}
    for name in ("pendant", "ring", "pool"):
        studio.commission(name)
        export = studio.exported_design()
        answers[name] = faces_of(export, export.job.free[0].object)
    settings = studio.commission("pendant")
    OPS.object.text_add(location=(0, 0, 0.2))
    text = settings.shaper = bpy.context.object
    text.data.extrude = 0.1
    text.data.materials.append(commissions.glass())
    export = studio.exported_design()
    return answers | {
        "text": faces_of(export, "Text"),
        "objects": sorted(each.name for each in export.job.objects),
    }


def sky(sky_type):
    """The job's lights, and the irradiance that Cycles finds on a card that faces several ways."""
    settings = studio.commission("window")
    node = next(n for n in bpy.context.scene.world.node_tree.nodes if n.type == "TEX_SKY")
    node.sun_rotation, node.sun_size = 1.0, math.radians(2)
    if sky_type != "default":
        node.sky_type, node.sun_direction = sky_type, Vector((1, -2, 1)).normalized()
    before = studio.census(), len(bpy.data.worlds)
    export = studio.exported_design()
    answer = {
        "untouched": (studio.census(), len(bpy.data.worlds)) == before,
        "lights": [asdict(light) for light in export.job.lights],
        "rgb": studio.exported_arrays(export, export.job.lights[0].texture.file)["rgb"],
        "warnings": export.export_context.warnings,
        "cards": [],
    }
    sampling = bpy.context.scene.world.cycles
    sampling.sampling_method, sampling.sample_map_resolution = "MANUAL", 64
    card, settings.shaper.hide_render = settings.receiver, True
    card.data.materials.clear()
    studio.paint(card, "ShaderNodeBsdfDiffuse", Color=(1, 1, 1, 1))
    for normal in [(0, 0, 1), (1, 0, 0), (0, 1, 0), (-0.6, -0.8, 0)]:
        card.matrix_world = Vector(normal).to_track_quat("Z", "Y").to_matrix().to_4x4()
        radiance = studio.photograph(card.matrix_world @ Matrix.Translation((0, 0, 1)), 1, 16, 64)
        answer["cards"].append([normal, math.pi * radiance.mean(axis=(0, 1))])
    return answer


def collection():
    """A room that also holds the piece and a vase, under the name of one of its objects."""
    settings = studio.commission("window")
    bpy.context.scene.world = None
    room, floor = bpy.data.collections.new("Floor"), settings.receiver
    bpy.context.scene.collection.children.link(room)
    settings.receiver, settings.receiver_collection = None, room
    answer = {"empty": studio.refusal(studio.exported_design)}
    wall = commissions.box("Wall", (-4, 0.1, 2), (0, -2, 1))
    vase = commissions.box("Vase", (0.1, 0.1, 0.3), (1, -1, 0.15), commissions.glass())
    for each in (floor, wall, vase, settings.shaper):
        room.objects.link(each)
    export = studio.exported_design()
    name = export.job.targets[0].view.object
    arrays = studio.exported_arrays(export, export.job.object_named(name).mesh)
    OPS.reslrb.add_entry(collection="more_targets")
    settings.more_targets[0].receiver, settings.more_targets[0].target = wall, settings.target
    return answer | {
        "objects": sorted(each.name for each in export.job.objects),
        "faces": faces_of(export, name),
        "bounds": [arrays["vertices"].min(axis=0), arrays["vertices"].max(axis=0)],
        "twice": studio.refusal(studio.exported_design),
    }


def deleted_frame():
    settings = studio.new_setup()
    settings.frame = bpy.data.objects.new("Frame", None)
    bpy.context.collection.objects.link(settings.frame)
    before = studio.exported_design().job.targets[0].view.placement is not None
    bpy.context.collection.objects.unlink(settings.frame)
    return [before, studio.exported_design().job.targets[0].view.placement is not None]


def check_and_frame():
    """For the ring, whose light is reflected, with a tall picture."""
    settings = studio.commission("ring")
    settings.target = studio.image_of(
        np.kron([[0.1, 1], [1, 0.1]], np.ones((16, 8)))[..., None] * [1, 1, 1]
    )
    before = studio.census()
    OPS.reslrb.check()
    answer = {"said": studio.state().outcome.text, "untouched": studio.census() == before}
    answer["shown"] = sorted(studio.state().preview.icon_ids())
    OPS.reslrb.add_frame()
    answer["frame"] = settings.frame.matrix_world.translation[:]
    answer["width"] = np.linalg.norm(studio.exported_design().job.targets[0].view.placement.right)
    settings.receiver.location.x = -1
    return answer | {"refused": studio.refusal(OPS.reslrb.check)}


def softbox():
    """The check's refusals, before and after the light is made small for the caustic."""
    settings = studio.commission("whisky_softbox")
    settings.target = studio.image_of(np.kron(np.eye(2), np.ones((16, 16)))[..., None] * [1, 1, 1])
    refused = studio.refusal(OPS.reslrb.check)
    settings.light_size = 0.05
    return [refused, studio.refusal(OPS.reslrb.check)]
