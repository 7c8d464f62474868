import io
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import bpy
from mathutils import Euler, Matrix

import studio


def install(path):
    assert find_spec("mitsuba") is None, "this Blender must not have a Mitsuba of its own"
    bpy.ops.extensions.package_install_files(
        filepath=path, repo="user_default", enable_on_install=True
    )
    bpy.ops.wm.save_userpref()


def validate(path):
    tool = next(Path(bpy.utils.resource_path("LOCAL")).rglob("blender_ext.py"))
    return subprocess.run([sys.executable, tool, "validate", path]).returncode


def device():
    bpy.ops.reslrb.check_device()
    return studio.module("reslrb_addon.ui.preferences").device.answer


def design_and_bake(picture):
    settings = studio.new_setup()
    settings.target = bpy.data.images.load(picture)
    bpy.ops.reslrb.optimize()
    design = studio.report()["score_db"]
    bpy.ops.reslrb.bake()
    at_wall = Matrix.LocRotScale((0, 0.3, 0), Euler(studio.UPRIGHT), None)
    baked = studio.photograph(at_wall, 0.1, pixels=32, samples=64).mean(axis=2)
    return {"device": device(), "design": design, "baked": baked}


def refusal(operator):
    try:
        getattr(bpy.ops.reslrb, operator)()
    except RuntimeError as error:
        return str(error)


def refusals():
    studio.new_setup()
    return [refusal(name) for name in ("check_device", "test_machine", "optimize", "bake")]


def with_only_a_gpu():
    bpy.context.preferences.addons[studio.EXTENSION].preferences.device = "GPU"
    return refusals()


def with_wheels_for_another_python():
    """As Blender leaves such a zip: its manifest names wheels that are not installed."""
    manifest = Path(studio.module("reslrb_addon").__file__).parents[1] / "blender_manifest.toml"
    text, tag = manifest.read_text(), "cp{}{}".format(*sys.version_info)
    manifest.write_text(text.replace(tag, "cp313" if tag == "cp311" else "cp311"))
    try:
        return refusals()
    finally:
        manifest.write_text(text)


def beside_an_extension_with_a_newer_mitsuba(path):
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("mitsuba/__init__.py", "")
        archive.writestr("mitsuba-9.0.0.dist-info/METADATA", "Name: mitsuba\nVersion: 9.0.0\n")
        archive.writestr("mitsuba-9.0.0.dist-info/RECORD", "mitsuba/__init__.py,,\n")
    name = "wheels/mitsuba-9.0.0-py3-none-any.whl"
    manifest = (Path(__file__).parents[3] / "blender_manifest.toml").read_text()
    with zipfile.ZipFile(path, "w") as archive:
        manifest = manifest.replace('id = "reslrb"', 'id = "other"')
        archive.writestr("blender_manifest.toml", f'wheels = ["./{name}"]\n{manifest}')
        archive.writestr("__init__.py", "def register(): pass\ndef unregister(): pass\n")
        archive.writestr(name, wheel.getvalue())
    bpy.ops.extensions.package_install_files(
        filepath=path, repo="user_default", enable_on_install=True
    )
    try:
        return refusals()
    finally:
        (repository,) = (
            r for r in bpy.context.preferences.extensions.repos if r.module == "user_default"
        )
        bpy.ops.extensions.package_uninstall(repo_directory=repository.directory, pkg_id="other")


def read_in_a_worker(*pictures):
    """With the bundled decoders and Blender's own NumPy."""
    children = studio.module("reslrb_core.launch.children")
    script = (
        "import pathlib, sys; from reslrb_core.image.reading import read_picture\n"
        "for each in sys.argv[1:]: print(read_picture(pathlib.Path(each), each, 4).mean())"
    )
    command = [sys.executable, "-P", "-c", script, *pictures]
    said = subprocess.check_output(command, env=children.python_environment())
    return list(map(float, said.split()))


def run_as_program(_, blend, __, code, *arguments):
    bpy.ops.wm.open_mainfile(filepath=blend)
    exec(code, {})
