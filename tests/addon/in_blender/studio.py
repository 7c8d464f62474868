"""Building scenes, and looking at them with Cycles."""

import json
import math
import tempfile
import time
from importlib import import_module
from io import BytesIO
from pathlib import Path

import bpy
import numpy as np

import adverts
import commissions

EXTENSION = "bl_ext.user_default.reslrb"
UPRIGHT = (math.pi / 2, 0, 0)


def module(name):
    return import_module(f"{EXTENSION}.{name}")


def state():
    return module("reslrb_addon.ui.state").state


def report():
    """Of the design that has just ended."""
    return json.loads((state().outcome.folder / "report.json").read_text())


def wait_for(condition, seconds=600):
    """While a design is running. Gives up as soon as its worker reports an error."""
    deadline = time.monotonic() + seconds
    while not condition():
        status = state().run.folder.read_status()
        assert status.error is None and time.monotonic() < deadline, status
        time.sleep(0.1)


def new_setup():
    """The ready setup, at draft quality, with a grey target."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.reslrb.add_setup()
    return _draft_of_grey()


def commission(name):
    """A scene of commissions.py or adverts.py, likewise."""
    bpy.ops.wm.read_homefile(use_empty=True)
    settings = _draft_of_grey()
    settings.shaper, settings.receiver = (vars(adverts) | vars(commissions))[name]()
    return settings


def refusal(action):
    """Its message, or None if it goes through."""
    try:
        action()
    except (RuntimeError, module("reslrb_core.errors").ReslrbError) as error:
        return str(error)
    return None


def _draft_of_grey():
    settings = bpy.context.scene.reslrb
    settings.quality = "DRAFT"
    settings.target = bpy.data.images.new("Grey", 8, 8)
    settings.target.generated_color = (0.5, 0.5, 0.5, 1)
    return settings


def exported_design(refine=False):
    return module("reslrb_addon.to_job.jobs").design_job(bpy.context, refine)


def exported_arrays(export, file):
    return dict(np.load(BytesIO(export.export_context.inputs[file])))


def shade(owner, kind, **inputs):
    """Give a material or a world this one shader. Returns it."""
    if bpy.app.version < (5,):
        owner.use_nodes = True
    tree = owner.node_tree
    shader = tree.nodes.new(kind)
    for name, value in inputs.items():
        shader.inputs[name.replace("_", " ")].default_value = value
    tree.links.new(shader.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
    return shader


def paint(each, kind, **inputs):
    material = bpy.data.materials.new(kind.removeprefix("ShaderNode"))
    each.data.materials.append(material)
    return shade(material, kind, **inputs)


def feed(shader, key, kind, **settings):
    node = shader.id_data.nodes.new(kind)
    for name, value in settings.items():
        setattr(node, name, value)
    shader.id_data.links.new(node.outputs[0], shader.inputs[key])
    return node


def image_of(rows, is_float=False):
    """From RGB values, top row first."""
    rgb = np.array(rows, np.float32)[::-1]
    image = bpy.data.images.new("Pattern", rgb.shape[1], rgb.shape[0], float_buffer=is_float)
    image.pixels.foreach_set(np.dstack([rgb, np.ones(rgb.shape[:2], np.float32)]).ravel())
    image.pack()
    return image


def photograph(pose, width, pixels, samples, bounces=16):
    """Linear light from Cycles, top row first, by an orthographic camera with this matrix."""
    scene = bpy.context.scene
    lens = bpy.data.cameras.new("Lens")
    lens.type, lens.ortho_scale, lens.clip_start = "ORTHO", width, 1e-4
    scene.camera = bpy.data.objects.new("Lens", lens)
    scene.camera.matrix_world = pose
    scene.collection.objects.link(scene.camera)
    scene.render.engine = "CYCLES"
    scene.render.resolution_x = scene.render.resolution_y = pixels
    scene.render.resolution_percentage = 100
    scene.render.image_settings.file_format = "OPEN_EXR"
    cycles = scene.cycles
    cycles.samples, cycles.use_denoising, cycles.use_adaptive_sampling = samples, False, False
    cycles.pixel_filter_type, cycles.blur_glossy, cycles.sample_clamp_indirect = "BOX", 0, 0
    cycles.max_bounces = cycles.diffuse_bounces = cycles.glossy_bounces = bounces
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder, "render.exr"))
        bpy.ops.render.render(write_still=True)
        image = bpy.data.images.load(scene.render.filepath)
        light = np.array(image.pixels[:]).reshape(pixels, pixels, 4)[::-1, :, :3]
    bpy.data.batch_remove([image, scene.camera, lens])
    return light


def solid_of(each):
    """The evaluated mesh, in the world's millimetres."""
    mesh = each.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    points = np.empty((len(mesh.vertices), 3), np.float32)
    faces = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.vertices.foreach_get("co", points.ravel())
    mesh.loop_triangles.foreach_get("vertices", faces.ravel())
    pose = np.array(each.matrix_world)
    return {"vertices": 1000 * (points @ pose[:3, :3].T + pose[:3, 3]), "faces": faces}


def census():
    """What a failed run must leave as it was."""
    kinds = ("objects", "meshes", "materials", "images", "node_groups", "scenes", "cameras")
    names = [sorted(each.name for each in getattr(bpy.data, kind)) for kind in kinds]
    return [names, [len(each.modifiers) for each in bpy.data.objects]]
