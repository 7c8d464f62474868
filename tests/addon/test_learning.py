import json
import sys

import numpy as np
import pytest
from PIL import Image

from balls import by_mitsuba, mean_flip
from reslrb_core.cli import main


# The metal misses its bound if the dim skirts of its highlight are measured as black, and
# often if its grain is measured at one point.
@pytest.mark.parametrize(("recipe", "most"), [("inlay", 0.08), ("brushed_metal", 0.035)])
@pytest.mark.slow
def test_a_ball_looks_as_in_cycles_after_reopening(blender, tmp_path, recipe, most):
    answer = blender("learning.ball", recipe, "STANDARD", tmp_path)
    assert answer["is_tidy"] and answer["shown"] == ["cycles", "learnt"] and not answer["warnings"]
    assert mean_flip(answer["cycles"], by_mitsuba(tmp_path / "job")) < most


def test_what_cannot_be_learnt_is_named_with_the_reason(blender):
    reasons = {
        "glass": "lets light in",
        "veil": "lets light in",
        "lamp": "emits light",
        "mirror": "is a perfect mirror",
        "fog": "has a volume",
        "no UVs": "Unwrap it",
    }
    answers = blender("learning.refusals")
    assert answers.keys() == reasons.keys()
    for name, (message, is_stored) in answers.items():
        assert f'"{name}"' in message and reasons[name] in message and not is_stored


@pytest.mark.skipif(sys.platform == "win32", reason="stands in for Blender with a shell script")
def test_the_command_line_learns_what_the_export_then_uses(
    blender, blender_program, tmp_path, capsys
):
    blend, name = tmp_path / "wall.blend", "-Red 'paint\""
    blender("learning.save_painted_wall", blend, name)
    flags = ["learn", str(blend), "--out", str(tmp_path / "job"), "--blender", str(blender_program)]
    assert main([*flags, "--material", "Gone"]) == 1
    assert 'There is no material "Gone"' in capsys.readouterr().err
    assert main([*flags, f"--material={name}", "--quality", "draft"]) == 0
    assert json.loads((tmp_path / "job/report.json").read_text())["likeness_db"] > 35
    assert np.shape(Image.open(tmp_path / "job/material.png")) == (128, 256, 3)

    answer = blender("learning.history", blend, tmp_path / "job/material.npz")
    assert answer["loaded"] == answer["moved"] == ["learnt", []]
    assert answer["is_kept_on_cancel"]
    kind, (warning,) = answer["edited"]
    assert kind == "learnt" and f'"{name}" has changed since it was learnt' in warning
    assert f'"{name}" is damaged' in answer["damaged"]
    assert answer["forgotten"][0] == "plastic"
