"""Materials that no approximation gets right, learnt from Cycles."""

import math
import runpy
import time
from pathlib import Path

import bpy
from mathutils import Matrix

from studio import census, exported_design, feed, module, new_setup, paint, photograph, state

EXAMPLES = Path(__file__).parents[3] / "examples"
SUN = (0.6, 0.5, 0)


def coated_paint(each):
    layers = {"Roughness": 0.5, "Coat_Weight": 1, "Coat_Roughness": 0.18}
    return paint(each, "ShaderNodeBsdfPrincipled", Base_Color=(0.5, 0.02, 0.03, 1), **layers)


def brushed_metal(each):
    finish = {"Metallic": 1, "Roughness": 0.35, "Anisotropic": 0.85}
    return paint(each, "ShaderNodeBsdfPrincipled", Base_Color=(0.9, 0.65, 0.35, 1), **finish)


def inlay(each):
    """Squares of metal in a cloudy, glossy paint."""
    shader = paint(each, "ShaderNodeBsdfPrincipled", Roughness=0.35)
    clouds = feed(shader, "Base Color", "ShaderNodeTexNoise")
    clouds.id_data.links.new(clouds.outputs["Color"], shader.inputs["Base Color"])
    squares = feed(shader, "Metallic", "ShaderNodeTexChecker")
    squares.id_data.links.new(squares.outputs[1], shader.inputs["Metallic"])
    squares.inputs["Scale"].default_value = 3
    return shader


def velvet(each):
    nap = {"Roughness": 1, "Sheen_Weight": 1, "Sheen_Roughness": 0.4}
    return paint(each, "ShaderNodeBsdfPrincipled", Base_Color=(0.2, 0.01, 0.1, 1), **nap)


def bumpy_paint(each):
    shader = paint(each, "ShaderNodeBsdfPrincipled", Base_Color=(0.1, 0.3, 0.6, 1), Roughness=0.35)
    bump = feed(shader, "Normal", "ShaderNodeBump")
    bump.inputs["Distance"].default_value = 0.05
    feed(bump, "Height", "ShaderNodeTexNoise")
    return shader


def coated_photograph(each):
    shader, image = coated_paint(each), bpy.data.images.load(f"{EXAMPLES}/pictures/astronaut.png")
    feed(shader, "Base Color", "ShaderNodeTexImage", image=image)
    return shader


def wall_example(folder):
    main = runpy.run_path(f"{EXAMPLES}/learnt_wall.py")["main"]
    return main(EXAMPLES / "pictures/camera.png", folder)


def ball(recipe, quality, folder):
    """Leaves the job that the export writes for the ball, and returns what Cycles sees of it."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.object.light_add(type="SUN", rotation=SUN)
    bpy.context.object.data.energy, bpy.context.object.data.angle = 3, 0
    bpy.ops.mesh.primitive_uv_sphere_add(segments=128, ring_count=64, rotation=(-1.1, 0.2, 0))
    bpy.ops.object.shade_smooth()
    owner, settings = bpy.context.object, bpy.context.scene.reslrb
    globals()[recipe](owner)
    settings.quality, settings.receiver = quality, owner
    before, started = census(), time.monotonic()
    bpy.ops.reslrb.learn_material()
    answer = {"seconds": time.monotonic() - started, "is_tidy": census() == before}
    answer |= {"text": state().outcome.text, "shown": list(state().preview.icon_ids())}
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(folder, "ball.blend")))
    bpy.ops.wm.open_mainfile(filepath=str(Path(folder, "ball.blend")))
    export = module("reslrb_addon.to_job.bake").trace_job(bpy.context, 1)
    job_folder = module("reslrb_core.storage.folder").JobFolder(Path(folder, "job"))
    job_folder.create(export.job, export.export_context.inputs)
    seen = photograph(Matrix.Translation((0, 0, 5)), 2.1, 192, 16)
    return answer | {"cycles": seen, "warnings": export.export_context.warnings}


def refusals():
    cases = {
        "glass": ("ShaderNodeBsdfGlass", {}),
        "veil": ("ShaderNodeBsdfPrincipled", {"Alpha": 0.5}),
        "lamp": ("ShaderNodeBsdfPrincipled", {"Emission_Strength": 1}),
        "mirror": ("ShaderNodeBsdfPrincipled", {"Metallic": 1, "Roughness": 0}),
        "fog": ("ShaderNodeBsdfDiffuse", {}),
        "no UVs": ("ShaderNodeBsdfDiffuse", {}),
    }
    messages = {}
    for name, (kind, inputs) in cases.items():
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.mesh.primitive_plane_add(calc_uvs=False, rotation=(math.pi / 2, 0, 0))
        shader = paint(bpy.context.object, kind, **inputs)
        material = bpy.context.object.active_material
        material.name = name
        if name == "fog":
            feed(material.node_tree.get_output_node("ALL"), "Volume", "ShaderNodeVolumeScatter")
        if name == "no UVs":
            feed(shader, "Color", "ShaderNodeTexChecker")
        try:
            bpy.ops.reslrb.learn_material()
        except RuntimeError as error:
            messages[name] = str(error), "reslrb_learnt" in material
    return messages


def save_painted_wall(blend, name):
    wall = new_setup().receiver
    wall.data.materials.clear()
    coated_paint(wall).name, wall.active_material.name = "Paint", name
    bpy.ops.wm.save_as_mainfile(filepath=blend)


def _wall_as_exported():
    export = exported_design()
    (material,) = export.job.object_named(bpy.context.scene.reslrb.receiver.name).materials
    return material.kind, export.export_context.warnings


def history(blend, file):
    """How the wall is exported after each of these."""
    bpy.ops.wm.open_mainfile(filepath=blend)
    material = bpy.context.scene.reslrb.receiver.active_material
    shader = material.node_tree.nodes["Paint"]
    bpy.ops.reslrb.load_material(material=material.name, filepath=file)
    answer = {"loaded": _wall_as_exported()}
    shader.location.x, shader.label = 100, "Mine"
    answer["moved"] = _wall_as_exported()
    stored = material["reslrb_learnt"]
    bpy.ops.reslrb.learn_material(material=material.name, wait=False)
    bpy.ops.reslrb.cancel()
    answer["is_kept_on_cancel"] = material["reslrb_learnt"] == stored
    shader.inputs["Roughness"].default_value = 0.2
    answer["edited"] = _wall_as_exported()
    material["reslrb_learnt"] = stored[:-40]
    try:
        _wall_as_exported()
    except Exception as error:
        answer["damaged"] = str(error)
    bpy.ops.reslrb.forget_material(material=material.name)
    return answer | {"forgotten": _wall_as_exported()}
