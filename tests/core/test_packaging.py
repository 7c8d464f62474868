import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

import pytest

from tools.check_boundaries import violations

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_the_core_and_the_command_alone(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    version = tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"]
    with zipfile.ZipFile(tmp_path / f"reslrb-{version}-py3-none-any.whl") as wheel:
        modules = {name for name in wheel.namelist() if name.endswith(".py")}
        entry_points = wheel.read(f"reslrb-{version}.dist-info/entry_points.txt").decode()
    assert modules == {p.relative_to(ROOT).as_posix() for p in ROOT.glob("reslrb_core/**/*.py")}
    assert "reslrb = reslrb_core.cli:main" in entry_points


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the kit is for Linux")
def test_the_gpu_kit_holds_all_that_the_doctor_needs(tmp_path, monkeypatch):
    python = sysconfig.get_python_version()
    build = [sys.executable, "tools/build_gpu_kit.py", "--python", python, "--out", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    shutil.unpack_archive(tmp_path / f"reslrb-gpu-kit-py{python}.tar.xz", tmp_path)
    monkeypatch.setenv("PYTHON", sys.executable)
    said = subprocess.check_output([tmp_path / "reslrb-gpu-kit/run", "doctor"], text=True)
    assert "All trials passed." in said


@pytest.mark.parametrize(
    ("file", "source", "count"),
    [
        ("reslrb_core/job/a.py", "import numpy, json\nfrom ..geometry import mesh", 0),
        ("reslrb_core/job/a.py", "import mitsuba", 1),
        ("reslrb_core/design/a.py", "def f():\n    import bpy", 1),
        ("reslrb_core/tracer/a.py", "from ..image.score import score_db", 1),
        ("reslrb_core/backend/a.py", "import mitsuba", 1),
        ("reslrb_addon/ui/a.py", "from ...reslrb_core import tracer", 1),
        ("reslrb_addon/apply/a.py", "from ..to_job import mesh", 0),
        ("reslrb_addon/to_job/a.py", "from ..apply import shape", 1),
        ("reslrb_core/job/a.py", "from ..storage import files", 1),
        ("reslrb_addon/ui/a.py", "from reslrb_core.storage import files", 1),
    ],
)
def test_the_boundary_check_sees_forbidden_imports(file, source, count):
    assert len(list(violations(Path(file), source))) == count
