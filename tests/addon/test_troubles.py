"""Each fault is the operator's error, shows in the panel, and leaves the scene as it was."""

import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pictures import correlation, letter_f, save

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals, limits and /proc")


def assert_reported(answers, expected):
    assert answers.keys() == expected.keys()
    for name, answer in answers.items():
        assert expected[name] in answer["panel"], (name, answer)
        assert answer["raised"] == f"Error: {answer['panel']}"
        assert answer["untouched"], name


def test_bad_input(blender, tmp_path):
    expected = {
        "no shaper": "piece is not set",
        "no receiver": "receiver is not set",
        "nothing free": "Choose Shape, Color or both",
        "no such group": '"Slab" has no vertex group "Lid"',
        "no target": "picture is not set",
        "one object": '"Slab" is both',
        "missing file": "gone.png",
        "black": '"Grey" is all black',
        "no sun": 'No light reaches "Slab"',
        "wall in front": 'No light reaches "Slab"',
        "wall aside": 'No light goes on from "Slab" to "Wall"',
        "not glass": '"Slab" is neither glass nor a mirror',
        "flattened": '"Slab" has a scale of zero',
        "hidden": 'A render shows no faces of "Slab"',
        "lattice": '"Ring" is not a mesh',
        "stray frame": 'the frame is off "Wall"',
        "nothing to refine": '"Slab" has no shape to refine',
        "dark bake": 'No light reaches "Wall"',
    }
    assert_reported(blender("troubles.refusals", tmp_path), expected)


def test_mishaps_during_a_run(blender):
    answers = blender("troubles.mishaps")
    assert all(answer["ended"] for answer in answers.values())
    assert "another file was opened" in answers.pop("other file")["panel"]
    expected = {
        "killed": "worker.log",
        "deleted": '"Slab" was deleted',
        "edited": '"Slab" was edited',
        "scaled": '"Slab" was edited',
    }
    assert_reported(answers, expected)


def test_storage_faults(blender, tmp_path):
    expected = {"full at once": "has room", "full later": "has room", "read-only": "wall-bakes"}
    assert_reported(blender("troubles.storage_faults", tmp_path), expected)


def test_no_worker_outlives_blender(blender):
    status = Path(f"/proc/{blender('troubles.leave_a_worker_running')}/status")

    def is_alive():
        try:
            return "zombie" not in status.read_text()
        except OSError:
            return False

    for _ in range(100):
        if not is_alive():
            break
        time.sleep(0.1)
    assert not is_alive()


@pytest.mark.slow
def test_a_design_is_resumed_after_blender_has_crashed(blender, tmp_path):
    picture, blend = (
        save(tmp_path / "f.png", 255 - letter_f(), format="WEBP", lossless=True),
        tmp_path / "f.blend",
    )
    assert blender("troubles.crash_while_designing", picture, blend) == 2
    answer = blender("troubles.resume", blend)
    assert "No stopped run fits" in answer["elsewhere"]
    assert answer["is_offered"] and not answer["is_still_offered"]
    assert answer["first_fraction"] >= 0.5 and answer["modifiers"] == ["ResLRB caustic"]
    folder = Path(answer["folder"])
    assert (folder / "picture.png").read_bytes() == picture.read_bytes()
    assert correlation(np.array(Image.open(folder / "caustic.png")), letter_f(256)) > 0.98
