"""A real Blender with a window, under Xvfb. Leaves its screenshots in build/screenshots."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from PIL import Image

PROJECT = Path(__file__).parents[2]
SCREENSHOTS = PROJECT / "build/screenshots"
BLENDER = os.environ.get("BLENDER", "blender")
ROOT = Path("/") if "BLENDER" in os.environ else PROJECT / "build/blender-root"
WIDTH, HEIGHT = 1280, 1000
INSTALL = """
import bpy, pathlib, sys
(zip,) = pathlib.Path(sys.argv[-1]).glob("*.zip")
bpy.ops.extensions.package_install_files(
    filepath=str(zip), repo="user_default", enable_on_install=True)
bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.show_tooltips = False
bpy.ops.wm.save_userpref()
"""


@pytest.fixture(scope="session")
def in_window():
    """Runs a script of in_window/, and returns what it has seen."""
    with tempfile.TemporaryDirectory(dir=ROOT / "tmp") as name:
        folder, inside = Path(name), "/" / Path(name).relative_to(ROOT)

        def run(*command):
            enter = [] if Path("/") == ROOT else ["chroot", ROOT]
            profile = [f"HOME={inside}", f"BLENDER_USER_RESOURCES={inside}"]
            clean = ["env", "-u", "TMPDIR", "-u", "PYTHONPATH", *profile]
            return subprocess.check_output(
                [*enter, *clean, *command], stderr=subprocess.STDOUT, text=True, timeout=1500
            )

        def perform(script):
            start = f"import sys; sys.path.append('{inside}/in_window'); import {script}"
            screen = f"-screen 0 {WIDTH}x{HEIGHT}x24 -fbdir {inside}"
            log = run(
                *("xvfb-run", "-a", "-s", screen, BLENDER, "--offline-mode"),
                *("--enable-event-simulate", "-p", "0", "0", f"{WIDTH}", f"{HEIGHT}"),
                *("--python-expr", start, "--", inside),
            )
            print(log)
            keep_pictures(folder, SCREENSHOTS / script)
            answers = json.loads((folder / "seen.json").read_text())
            (folder / "seen.json").unlink()
            print(answers)
            assert "failure" not in answers, answers["failure"]
            return answers | {"log": log, "pictures": SCREENSHOTS / script}

        ask = "import sys; print('python=%d.%d' % sys.version_info[:2])"
        python = run(BLENDER, "-b", "--python-expr", ask).partition("python=")[2].split()[0]
        build = [sys.executable, PROJECT / "tools/build_extension.py", "--python", python]
        subprocess.run([*build, "--out", folder], check=True)
        run(BLENDER, "-b", "--python-exit-code", "1", "--python-expr", INSTALL, "--", inside)
        shutil.copytree(Path(__file__).with_name("in_window"), folder / "in_window")
        shutil.copy(PROJECT / "examples/pictures/camera.png", folder / "in_window")
        yield perform


def keep_pictures(folder, out):
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    for picture in folder.glob("*.png"):
        shutil.move(picture, out)
    for dump in folder.glob("*.xwd"):
        pixels = dump.read_bytes()[-4 * WIDTH * HEIGHT :]
        screen = Image.frombytes("RGB", (WIDTH, HEIGHT), pixels, "raw", "BGRX")
        screen.save(out / f"{dump.stem}.png")
        dump.unlink()
