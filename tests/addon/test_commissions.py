"""Scenes as artists model them, designed through the add-on and judged by the referee."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks.judging import shot_refereed
from reslrb_core.image.color import luminance

PICTURES = Path(__file__).parents[2] / "examples/pictures"


@pytest.mark.parametrize(
    ("name", "picture", "likeness", "width"),
    [("tumbler", "heart", 0.92, 55), ("pendant", "heart", 0.94, 54), ("ring", "heart", 0.9, 26)],
)
@pytest.mark.slow
def test_the_picture_lies_in_the_pieces_own_light(
    blender, tmp_path, monkeypatch, name, picture, likeness, width
):
    """A fit that looks only into the frame leaves a stray of 0.25 on the ring, and 1.3 or more on
    the others.
    """
    monkeypatch.setenv("RAYS", "1536")
    found = blender(
        "commissioning.design", name, file := PICTURES / f"{picture}.png", "DRAFT", tmp_path
    )
    seen = shot_refereed(tmp_path, file)
    assert seen["stray"] < 0.2 and seen["likeness"] > likeness and seen["contrast"] > 5, seen
    assert seen["width_mm"] > width and found["open edges"] == 0


@pytest.mark.slow
def test_a_green_bottles_bake_has_the_referees_colour(blender, tmp_path, monkeypatch):
    monkeypatch.setenv("RAYS", "512")
    baked = np.array(blender("commissioning.green_light", tmp_path))
    seen = shot_refereed(tmp_path, PICTURES / "heart.png")["color"]
    assert baked / luminance(baked) == pytest.approx(seen, rel=0.05) and seen[1] > 4 * seen[0]
