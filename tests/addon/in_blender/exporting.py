"""Exports, with no worker."""

from dataclasses import asdict
from pathlib import Path

import bpy
import numpy as np

import changing
import commissions
import studio

OPS = bpy.ops


def busy_scene():
    settings = studio.new_setup()
    bpy.context.scene.unit_settings.scale_length = 0.1
    finer = settings.shaper.modifiers.new("Subdivide", "SUBSURF")
    finer.subdivision_type, finer.levels, finer.render_levels = "SIMPLE", 0, 1
    OPS.object.text_add(location=(5, 5, 5))
    OPS.mesh.primitive_cone_add()
    bpy.context.object.hide_render = True
    OPS.mesh.primitive_cube_add(location=(0, 0, 9))
    bpy.context.object.name, bpy.context.object.hide_viewport = 'Только "render"', True

    OPS.mesh.primitive_ico_sphere_add(subdivisions=1)
    ball = bpy.context.object
    group = bpy.data.collections.new("Balls")
    group.objects.link(ball)
    bpy.context.collection.objects.unlink(ball)
    for x in (10, 20, 30):
        OPS.object.collection_instance_add(collection=group.name, location=(x, 0, 0))

    before = studio.census()
    export = studio.exported_design()
    arrays = {o.name: studio.exported_arrays(export, o.mesh) for o in export.job.objects}
    slab = arrays["Slab"]
    return {
        "objects": sorted(arrays),
        "slab": [
            len(slab["vertices"]),
            *np.ptp(slab["vertices"] @ slab["poses"][0, :3, :3].T, axis=0),
        ],
        "balls": sorted(arrays["Icosphere"]["poses"][:, 0, 3]),
        "warnings": export.export_context.warnings,
        "untouched": studio.census() == before
        and bpy.context.scene.render.engine != "RESLRB_EXPORT",
    }


def material_behind_groups():
    wall = studio.new_setup().receiver
    group = bpy.data.node_groups.new("Metal", "ShaderNodeTree")
    group.interface.new_socket("Tint", socket_type="NodeSocketColor")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    metal, output = group.nodes.new("ShaderNodeBsdfPrincipled"), group.nodes.new("NodeGroupOutput")
    metal.inputs["Metallic"].default_value = 1
    group.links.new(metal.outputs[0], output.inputs[0])
    studio.feed(studio.feed(metal, "Base Color", "NodeReroute"), 0, "NodeGroupInput")
    surface = studio.paint(wall, "ShaderNodeBsdfDiffuse").id_data.get_output_node("ALL")
    inverted = studio.feed(
        studio.feed(surface, "Surface", "ShaderNodeGroup", node_tree=group), 0, "ShaderNodeInvert"
    )
    studio.feed(inverted, "Color", "ShaderNodeRGB").outputs[0].default_value = (1, 0.5, 0.25, 1)
    inverted.mute = True
    export = studio.exported_design()
    return asdict(export.job.object_named("Wall").materials[0]), export.export_context.warnings


def warnings():
    def noisy(settings):
        shader = studio.paint(settings.receiver, "ShaderNodeBsdfDiffuse")
        studio.feed(shader, "Color", "ShaderNodeTexNoise", name="Plaster")
        twin = bpy.data.objects.new("Twin", settings.receiver.data.copy())
        bpy.context.collection.objects.link(twin)

    def lost_texture(settings):
        image = bpy.data.images.new("Bricks", 1, 1)
        image.source, image.filepath = "FILE", "//gone.png"
        shader = studio.paint(settings.receiver, "ShaderNodeBsdfDiffuse")
        studio.feed(shader, "Color", "ShaderNodeTexImage", image=image)

    def fog(settings):
        output = studio.paint(settings.receiver, "ShaderNodeBsdfDiffuse").id_data.get_output_node(
            "ALL"
        )
        studio.feed(output, "Volume", "ShaderNodeVolumeScatter", name="Fog")

    def rough(settings):
        settings.shaper.data.materials.clear()
        studio.paint(settings.shaper, "ShaderNodeBsdfGlass", Roughness=0.5)

    changes = {
        "Plaster": noisy,
        "Bricks": lost_texture,
        "Fog": fog,
        "Slab": rough,
        "Coat": lambda s: studio.paint(s.receiver, "ShaderNodeBsdfPrincipled", Coat_Weight=1),
        "Translucent": lambda s: studio.paint(s.receiver, "ShaderNodeBsdfTranslucent"),
        "Wall": lambda s: setattr(s.receiver, "visible_shadow", False),
        "Volume": lambda s: OPS.object.volume_add(),
        "Sun": lambda s: setattr(bpy.data.lights["Sun"], "energy", -1),
    }
    answers = {}
    for name, change in changes.items():
        change(studio.new_setup())
        answers[name] = studio.exported_design().export_context.warnings
    return answers


def pictures(picture):
    """Whether the job holds the file's own bytes: from disk, packed, and once painted on."""
    settings = studio.new_setup()
    image = settings.target = bpy.data.images.load(picture)
    answers = []
    for change in (lambda: None, image.pack, lambda: image.pixels.__setitem__(0, 0.5)):
        change()
        export = studio.exported_design()
        content = export.export_context.inputs[export.job.targets[0].picture.file]
        answers.append(content == Path(picture).read_bytes())
    Path(picture).with_suffix(".npz").write_bytes(content)
    return answers


def several_entries():
    settings = studio.new_setup()
    OPS.mesh.primitive_cube_add(size=0.1, location=(0, 0.1, 0))
    bpy.context.object.data.materials.append(settings.shaper.active_material)
    for collection in ("more_shapers", "more_targets", "more_targets"):
        OPS.reslrb.add_entry(collection=collection)
    OPS.reslrb.remove_entry(collection="more_targets", index=1)
    (piece,), (target,) = settings.more_shapers, settings.more_targets
    piece.shaper, piece.side = bpy.context.object, "BOTH"
    target.target, target.light = settings.target, bpy.data.objects["Sun"]
    camera = target.camera = bpy.context.scene.camera
    camera.location, camera.rotation_euler = (0, -1, 0), studio.UPRIGHT
    camera.data.lens, camera.data.shift_x = 72, 0.25
    return asdict(studio.exported_design().job)


def made_for():
    """What the panel says and the job holds, after each choice."""

    def now():
        job, scene = studio.exported_design().job, bpy.context.scene
        shown = studio.module("reslrb_addon.ui.made_for").made_for(scene)
        ior = job.object_named("Slab").materials[0].ior
        return [shown, job.polish, job.limits.cutter_radius, job.limits.max_relief, round(ior, 4)]

    settings = studio.new_setup()
    settings.max_relief = 2
    answers = {"at first": now()}
    for preset in ("CAST_RESIN", "PRINTED_RESIN", "RENDERING"):
        OPS.reslrb.use_preset(preset=preset)
        answers[preset] = now()
    settings.polish = 0.35
    answers["edited"] = now()
    slab, settings.shaper = settings.shaper, None
    OPS.reslrb.use_preset(preset="POLISHED_METAL")
    settings.shaper = slab
    return answers | {"before the shaper": now()}


def setup_beside_the_default_cube():
    OPS.wm.read_homefile()
    bpy.context.scene.unit_settings.scale_length = 0.5
    OPS.reslrb.add_setup()
    slab = bpy.context.scene.reslrb.shaper
    return {"size": slab.dimensions[:], "height": slab.location.z}


def polishes(stored, path):
    def now():
        scene = bpy.context.scene
        return [studio.module("reslrb_addon.ui.made_for").made_for(scene), scene.reslrb.polish]

    OPS.wm.read_homefile(use_empty=True)
    answers = {"new": now()}
    OPS.reslrb.add_setup()
    OPS.wm.save_as_mainfile(filepath=path)
    OPS.wm.open_mainfile(filepath=path)
    answers["saved and opened"] = now()
    OPS.wm.open_mainfile(filepath=stored)
    return answers | {"stored": [round(now()[1], 6), studio.exported_design().job.polish]}


def shots():
    settings, scene = studio.new_setup(), bpy.context.scene
    jobs, camera = {"at first": asdict(studio.exported_design().job)}, scene.camera
    for frame, settings.picture_strength in ((1, 0), (3, 0.5)):
        settings.keyframe_insert("picture_strength", frame=frame)
    scene.frame_set(2)
    camera.location, camera.rotation_euler, camera.data.lens = (0, -1, 0), studio.UPRIGHT, 72
    for camera.data.type in ("PERSP", "ORTHO"):
        jobs[camera.data.type] = asdict(studio.exported_design().job)
    scene.camera = None
    return jobs | {"no camera": asdict(studio.exported_design().job)}


def light_sizes():
    settings = studio.new_setup()
    bpy.data.lights["Sun"].angle = 0.2
    commissions.light("POINT", (1, -1, 0), (0, 0, 0), 5, shadow_soft_size=0.1)
    commissions.light("AREA", (-1, -1, 0), (0, 0, 0), 5, size=0.4)
    commissions.light("AREA", (0, -1, 1), (0, 0, 0), 5, size=0.4, spread=0.1)
    bpy.context.object.name = "Beam"
    softbox = commissions.plane("Softbox", 0.2)
    softbox.location.z = 2
    studio.paint(softbox, "ShaderNodeEmission", Strength=3)
    found = {}
    for key, settings.light_size in (("full", 1), ("small", 0.1)):
        export = studio.exported_design()
        found[key] = {each.name: asdict(each) for each in export.job.lights}
    return found | {"warnings": export.export_context.warnings}


def hidden_relief():
    piece, _ = changing.pane()
    settings = bpy.context.scene.reslrb

    def now():
        export = studio.module("reslrb_addon.to_job.bake").trace_job(bpy.context, 1)
        traced = studio.exported_arrays(export, export.job.object_named(piece.name).mesh)
        return {
            "seen": len(studio.solid_of(piece)["vertices"]),
            "rendered": piece.modifiers[-1].show_render,
            "traced": len(traced["vertices"]),
        }

    def design():
        shape, to_object = studio.module("reslrb_addon.stored.shape").present_shape(piece, "test")
        return shape, np.array(piece.matrix_world) @ to_object

    found, (shape, to_world) = {"shown": now()}, design()
    settings.hide_relief = True
    found["hidden"] = now()
    OPS.object.transform_apply()
    found["kept its place"] = np.allclose(design()[1], to_world, atol=1e-5)
    to_job = np.linalg.inv(to_world) @ np.array(piece.matrix_world)
    studio.module("reslrb_addon.apply.shape").apply_shape(piece, shape, to_job)
    found["fitted again"] = now()
    settings.hide_relief = False
    return found | {"shown again": now()}
