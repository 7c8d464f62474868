"""The built zip, installed in a new profile of a Blender that has no Mitsuba of its own."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHON = Path(os.environ.get("RESLRB_TEST_BPY", ROOT / ".venv-blender/bin/python"))
# A profile that has the extension already, which saves building and installing the zip.
INSTALLED = os.environ.get("RESLRB_TEST_PROFILE")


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
def profile(tmp_path_factory):
    return Path(INSTALLED) if INSTALLED else tmp_path_factory.mktemp("profile")


@pytest.fixture
def blender_program(blender, profile, tmp_path):
    """Stands in for "blender --background FILE --python-expr CODE", with the bpy module."""
    words = [f"BLENDER_USER_RESOURCES={profile}", PYTHON, Path(__file__).with_name("in_blender")]
    words += [tmp_path / "unread.json", "installing.run_as_program"]
    program = tmp_path / "blender"
    program.write_text(f'#!/bin/sh\nexec env {shlex.join(map(str, words))} "$@"\n')
    program.chmod(0o755)
    return program


@pytest.fixture(scope="session")
def blender(request, profile):
    """Calls a function of in_blender/ in a new Blender process, and returns its result."""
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

    if not INSTALLED:
        call("installing.install", request.getfixturevalue("extension_zip"))
    return call
