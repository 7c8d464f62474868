"""What the add-on's tests do inside Blender. Each function returns plain data for them to judge."""

import json
import os
import runpy
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

import bpy
import numpy as np

EXTENSION = "bl_ext.user_default.reslrb"
EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples/design_in_blender.py"))


def install(path):
    assert find_spec("mitsuba") is None, "this Blender must not have a Mitsuba of its own"
    bpy.ops.extensions.package_install_files(
        filepath=path, repo="user_default", enable_on_install=True
    )
    bpy.ops.wm.save_userpref()


def validate(path):
    tool = next(Path(bpy.utils.resource_path("LOCAL")).rglob("blender_ext.py"))
    return subprocess.run([sys.executable, tool, "validate", path]).returncode


def design(picture, out):
    """Run the example, then look at the result in the file that it saved."""
    EXAMPLE["main"](picture, f"{out}/design.blend", "draft")
    outcome = _state().outcome
    bpy.ops.wm.open_mainfile(filepath=f"{out}/design.blend")
    slab = bpy.context.scene.reslrb.shaper
    mesh = slab.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    points = np.empty((len(mesh.vertices), 3), np.float32)
    faces = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.vertices.foreach_get("co", points.ravel())
    mesh.loop_triangles.foreach_get("vertices", faces.ravel())
    pose = np.array(slab.matrix_world)
    np.savez(
        f"{out}/solid.npz", vertices=1000 * (points @ pose[:3, :3].T + pose[:3, 3]), faces=faces
    )
    return {
        "outcome": outcome,
        "materials": [material.name for material in mesh.materials],
        "own_vertices": len(slab.data.vertices),
        "vertices_exported_again": len(_exported_mesh(_export(), "Slab")),
        "loaded": sorted({"mitsuba", "drjit"} & set(sys.modules)),
    }


def apply_twice():
    slab = EXAMPLE["build_scene"]().shaper
    relief = _module("reslrb_core.fabricate.relief").Relief
    counts = []
    for side in (3, 5):
        solid = relief((2, 2), np.ones((side, side)), np.eye(4)).solid()
        _module("reslrb_addon.apply.shape").apply_shape(slab, solid)
        shown = slab.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        assert len(shown.vertices) == len(solid.vertices)
        kinds = (slab.modifiers, bpy.data.meshes, bpy.data.objects, bpy.data.node_groups)
        counts.append([len(kind) for kind in kinds])
    return counts


def export_of_a_busy_scene():
    settings = _scene_with_generated_target()
    bpy.context.scene.unit_settings.scale_length = 0.1
    bpy.data.objects["Sun"].data.angle = 0.01
    bpy.ops.object.light_add(type="POINT")
    bpy.ops.object.text_add(location=(5, 5, 5))
    bpy.ops.mesh.primitive_cone_add()
    bpy.context.object.hide_render = True
    settings.shaper.modifiers.new("Subdivide", "SUBSURF").subdivision_type = "SIMPLE"
    export = _export()
    slab = _exported_mesh(export, "Slab")
    return {
        "objects": [each.name for each in export.job.objects],
        "slab": [len(slab), *np.ptp(slab, axis=0)],
        "sun": export.job.lights[0].direction,
        "warnings": export.warnings,
    }


def exported_pictures(picture):
    """Whether the job holds the file's own bytes: from disk, packed, and once painted on."""
    settings = EXAMPLE["build_scene"]()
    image = settings.target = bpy.data.images.load(picture)
    answers = []
    for change in (lambda: None, image.pack, lambda: image.pixels.__setitem__(0, 0.5)):
        change()
        export = _export()
        content = export.inputs[export.job.targets[0].picture.file]
        answers.append(content == Path(picture).read_bytes())
    Path(picture).with_suffix(".npz").write_bytes(content)
    return answers


def refusals(folder):
    def missing_file(settings):
        settings.target.source, settings.target.filepath = "FILE", f"{folder}/gone.png"

    faults = {
        "no shaper": lambda s: setattr(s, "shaper", None),
        "no receiver": lambda s: setattr(s, "receiver", None),
        "no target": lambda s: setattr(s, "target", None),
        "one object": lambda s: setattr(s, "receiver", s.shaper),
        "missing file": missing_file,
        "black": lambda s: setattr(s.target, "generated_color", (0, 0, 0, 1)),
        "no sun": lambda s: bpy.data.objects.remove(bpy.data.objects["Sun"]),
        "wall in front": lambda s: setattr(s.receiver, "location", (0, -0.1, 0)),
        "wall aside": lambda s: setattr(s.receiver, "location", (2, 0.3, 0)),
        "not glass": lambda s: s.shaper.data.materials.clear(),
        "flattened": lambda s: setattr(s.shaper, "scale", (0.05, 0, 0.05)),
    }
    answers = {}
    for name, spoil in faults.items():
        spoil(_scene_with_generated_target())
        try:
            bpy.ops.reslrb.optimize()
        except RuntimeError as error:
            changed = bool(bpy.data.objects["Slab"].modifiers)
            answers[name] = {"raised": str(error), "panel": _state().error, "changed": changed}
    return answers


def _scene_with_generated_target():
    settings = EXAMPLE["build_scene"]()
    settings.target = bpy.data.images.new("Grey", 8, 8)
    settings.target.generated_color = (0.5, 0.5, 0.5, 1)
    return settings


def _module(name):
    return import_module(f"{EXTENSION}.{name}")


def _state():
    return _module("reslrb_addon.ui.state").state


def _export():
    return _module("reslrb_addon.export.scene").SceneExport(bpy.context)


def _exported_mesh(export, name):
    return np.load(BytesIO(export.inputs[export.job.object_named(name).mesh]))["vertices"]


if __name__ == "__main__":
    answer, function, *arguments = sys.argv[1:]
    if function != "install":
        bpy.ops.wm.read_userpref()
    Path(answer).write_text(json.dumps(globals()[function](*arguments)))
    # The bpy module can hang or crash while Python shuts down.
    os._exit(0)
