import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import bpy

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


def run_as_program(_, blend, __, code, *arguments):
    bpy.ops.wm.open_mainfile(filepath=blend)
    exec(code, {})
