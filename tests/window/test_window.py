"""A real Blender with a window, under Xvfb. Leaves its screenshots in build/screenshots."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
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


@pytest.fixture(scope="module")
def seen():
    with tempfile.TemporaryDirectory(dir=ROOT / "tmp") as name:
        folder, inside = Path(name), "/" / Path(name).relative_to(ROOT)

        def run(*command):
            enter = [] if Path("/") == ROOT else ["chroot", ROOT]
            profile = [f"HOME={inside}", f"BLENDER_USER_RESOURCES={inside}"]
            clean = ["env", "-u", "TMPDIR", "-u", "PYTHONPATH", *profile]
            return subprocess.check_output(
                [*enter, *clean, *command], stderr=subprocess.STDOUT, text=True, timeout=1500
            )

        ask = "import sys; print('python=%d.%d' % sys.version_info[:2])"
        python = run(BLENDER, "-b", "--python-expr", ask).partition("python=")[2].split()[0]
        build = [sys.executable, PROJECT / "tools/build_extension.py", "--python", python]
        subprocess.run([*build, "--out", folder], check=True)
        run(BLENDER, "-b", "--python-exit-code", "1", "--python-expr", INSTALL, "--", inside)

        shutil.copy(Path(__file__).with_name("in_window.py"), folder)
        shutil.copy(PROJECT / "examples/pictures/camera.png", folder)
        log = run(
            *("xvfb-run", "-a", "-s", f"-screen 0 {WIDTH}x{HEIGHT}x24 -fbdir {inside}", BLENDER),
            *("--offline-mode", "--enable-event-simulate", "-p", "0", "0", f"{WIDTH}", f"{HEIGHT}"),
            *("--python", inside / "in_window.py", "--", inside),
        )
        keep_pictures(folder)
        answers = json.loads((folder / "seen.json").read_text())
    assert "failure" not in answers, answers["failure"]
    print(answers)
    return answers | {"log": log}


def keep_pictures(folder):
    shutil.rmtree(SCREENSHOTS, ignore_errors=True)
    SCREENSHOTS.mkdir(parents=True)
    for picture in folder.glob("*.png"):
        shutil.copy(picture, SCREENSHOTS)
    for dump in folder.glob("*.xwd"):
        pixels = dump.read_bytes()[-4 * WIDTH * HEIGHT :]
        screen = Image.frombytes("RGB", (WIDTH, HEIGHT), pixels, "raw", "BGRX")
        screen.save(SCREENSHOTS / f"{dump.stem}.png")


def test_the_button_refuses_an_empty_scene(seen):
    assert "piece is not set" in seen["error"]


def test_the_buttons_check_the_scene_and_add_a_reveal(seen):
    assert "of its contrast" in seen["check"]
    assert seen["reveal"] == [48, "Slab reveal"]


def test_progress_shows_the_time_left(seen):
    assert "left" in seen["progress"]


def test_escape_and_cancel_stop_the_run_and_the_best_shape_can_be_kept(seen):
    assert seen["after_escape"] == [] and seen["can_resume"]
    assert seen["after_keep"] == ["ResLRB caustic"]
    assert seen["after_cancel"] == [True, []]


def test_the_result_is_one_undo_step(seen):
    assert seen["outcome"].startswith("The picture is clear")
    assert seen["after_run"] == seen["after_redo"] == ["ResLRB caustic"]
    assert seen["after_undo"] == []


def test_eevee_shows_the_bake_as_cycles_does(seen):
    assert seen["after_bake"]
    cycles, eevee = (
        np.asarray(Image.open(SCREENSHOTS / name).convert("L").reduce(4), float)[70:120, 85:155]
        for name in ("cycles.png", "blender.png")
    )
    assert cycles.std() > 20
    # The rest of the room differs, since no wall hides the sky from it in Eevee.
    is_caustic = cycles > cycles.mean()
    assert np.abs(cycles - eevee)[is_caustic].mean() < 4


def test_a_bake_shows_under_the_scenes_lights_and_is_undone_without_a_trace(seen):
    assert seen["viewport"] == ["MATERIAL", True, True]
    assert seen["bake_undone"] == [False, True]
    assert "user decrement error" not in seen["log"]


def test_the_button_learns_a_material(seen):
    assert seen["learnt"] == ["", True]


def test_the_preferences_name_the_device(seen):
    assert seen["device"].startswith("Back end: ")
