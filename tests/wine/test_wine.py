"""The Windows builds of Python, Mitsuba and bpy, under Wine. "make test-windows" sets them up."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from channels import make_channel

from reslrb_core import design_caustic
from reslrb_core.image.files import write_exr
from reslrb_core.image.reading import read_picture

ROOT = Path(__file__).resolve().parents[2]
WINE = ROOT / "build/wine"
CAMERA = ROOT / "examples/pictures/camera.png"
NAME = "Łukasz 光"
# All but those about POSIX, Dask and the build tools, and those that only compute at length.
CORE_TESTS = (
    *("backend", "bad_input", "fabricate", "gpus", "job", "picture", "pictures_as_saved"),
    *("processes", "tracer/passes", "tracer/slab"),
)


def enter(*command, **options):
    return subprocess.run(["sh", ROOT / "tools/wine/enter.sh", *command], **options)


def windows(python, *arguments, **environment):
    """Through pipes, as Wine's Python does not start with other streams."""
    settings = (f"{name}={value}" for name, value in environment.items())
    program = WINE / python / "python.exe"
    done = enter("env", *settings, "wine", program, *arguments, input=b"", capture_output=True)
    return done.returncode, (done.stdout + done.stderr).decode(errors="replace")


def on_z(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture(scope="module", autouse=True)
def wine_server():
    """Wine's services keep the streams that they start with, so they are started first."""
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    enter("sh", "-c", "wineserver --persistent; wineboot", check=True, **silent)
    yield
    enter("wineserver", "--kill", **silent)


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory(prefix=NAME, dir=WINE) as name:
        yield Path(name)


def test_the_user_has_a_name_beyond_the_code_page_and_kernels_are_cached_all_the_same():
    script = (
        "import os, reslrb_core; reslrb_core.register(); cache = os.environ['DRJIT_CACHE_DIR']\n"
        "print(ascii(os.environ['TEMP']), ascii(os.path.realpath(cache)), os.listdir(cache))"
    )
    code, output = windows("core", "-c", script)
    assert code == 0 and output.count(ascii(NAME)[1:-1]) == 2 and "sweep.stamp" in output, output


def test_the_bridge_has_the_target_on_which_drjit_aborts():
    library = on_z(WINE / "bridge/LLVM-C.dll")
    settings = {"DRJIT_LIBLLVM_PATH": library, "DRJIT_CACHE_DIR": "NUL"}
    start = "import mitsuba as mi; mi.set_variant('llvm_ad_rgb'); import drjit as dr; "
    code, output = windows("core", "-c", start + "print(dr.arange(mi.Float, 3) * 1.5)", **settings)
    assert code and "Failed to materialize symbols" in output
    code, output = windows(
        "core", "-c", start + "import reslrb_core as r; r.register()", **settings
    )
    assert code == 1 and "before anything imports Mitsuba" in output


@pytest.mark.parametrize("command", [["doctor"], ["design", on_z(CAMERA), "--out", "C:\\none"]])
def test_a_missing_runtime_is_named_with_its_remedy(command):
    overrides = "mscoree,mshtml,winedbg.exe,msvcp140=;ucrtbase=n,b"
    code, output = windows("core", "-m", "reslrb_core.cli", *command, WINEDLLOVERRIDES=overrides)
    (line,) = output.splitlines()
    assert code == 1 and "MSVCP140.dll is missing" in line and "Redistributable" in line


def test_a_draft_from_the_command_line_scores_as_on_linux(folder):
    write_exr(picture := folder / f"{NAME}.exr", read_picture(CAMERA, "camera", 256))
    command = ["batch", on_z(folder / "*.exr"), "--out", on_z(folder / "out"), "--quality", "draft"]
    code, output = windows("core", "-m", "reslrb_core.cli", *command)
    assert code == 0, output
    theirs = json.loads((folder / "out" / NAME / "report.json").read_text())["score_db"]
    ours = design_caustic(picture, folder / "linux", quality="draft", device="cpu").score_db
    print(f"The draft scores {theirs} dB under Wine, and {ours} dB on Linux")
    assert abs(theirs - ours) < 0.5


def test_the_zip_installs_designs_and_bakes_with_the_llvm_that_it_brings(folder):
    bridge = {"Library/bin/LLVM-C.dll": (WINE / "bridge/LLVM-C.dll").read_bytes()}
    channel = make_channel(folder / "channel", "win-64", {"libllvm-c19": (bridge, [])})
    build = [sys.executable, ROOT / "tools/build_extension.py", "--platform", "windows-x64"]
    subprocess.run([*build, "--channel", channel, "--out", folder], check=True)
    (profile := folder / "profile").mkdir()

    def blender(function, *paths):
        (answer := folder / "answer.json").unlink(missing_ok=True)
        arguments = [on_z(ROOT / "tests/addon/in_blender"), on_z(answer), function]
        settings = {"BLENDER_USER_RESOURCES": on_z(profile)}
        _, output = windows("blender", *arguments, *map(on_z, paths), **settings)
        assert answer.exists(), output
        return json.loads(answer.read_text())

    blender("installing.install", *folder.glob("*.zip"))
    result = blender("installing.design_and_bake", shutil.copy(CAMERA, folder / f"{NAME}.png"))
    assert "reslrb_core\\libllvm\\LLVM-C.dll" in result["device"]
    wanted = read_picture(CAMERA, "camera", 32).mean(axis=2)
    assert result["design"] > 20
    assert np.corrcoef(wanted.ravel(), np.ravel(result["baked"]))[0, 1] > 0.9


def test_the_core():
    paths = (Path("tests/core", name) for name in CORE_TESTS)
    files = [str(path.with_name(f"test_{path.name}.py")) for path in paths]
    code, output = windows("core", "-m", "pytest", "-q", "-p", "no:cacheprovider", *files)
    print(output)
    assert code == 0
