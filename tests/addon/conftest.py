"""The built zip, installed in a new profile of a Blender that has no Mitsuba of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHON = Path(os.environ.get("RESLRB_TEST_BPY", ROOT / ".venv-blender/bin/python"))


@pytest.fixture(scope="session")
def extension_zip(tmp_path_factory):
    if not PYTHON.exists():
        pytest.skip('bpy is not installed: "make test" does that, given Python 3.11 or 3.13')
    ask = [PYTHON, "-c", "import sys; print('%d.%d' % sys.version_info[:2])"]
    version = subprocess.run(ask, capture_output=True, text=True, check=True).stdout.strip()
    out = tmp_path_factory.mktemp("dist")
    build = [sys.executable, ROOT / "tools/build_extension.py", "--python", version, "--out", out]
    subprocess.run(build, check=True)
    (path,) = out.iterdir()
    return path


@pytest.fixture(scope="session")
def blender(extension_zip, tmp_path_factory):
    """Calls a function of in_blender/ in a new Blender process, and returns its result."""
    profile = tmp_path_factory.mktemp("profile")
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(profile)}
    for inherited in ("PYTHONPATH", "DRJIT_LIBLLVM_PATH"):
        environment.pop(inherited, None)

    def call(function, *arguments):
        answer = profile / "answer.json"
        answer.unlink(missing_ok=True)
        script = Path(__file__).with_name("in_blender")
        command = [PYTHON, script, answer, function, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, cwd=profile)
        assert answer.exists(), done.stdout + done.stderr
        return json.loads(answer.read_text())

    call("installing.install", extension_zip)
    return call
