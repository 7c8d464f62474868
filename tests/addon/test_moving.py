"""Pictures that move."""

import numpy as np
import pytest
from PIL import Image

# In millimetres: how far rounding moves the coarse water of these scenes.
ROUNDED = 5


def test_a_still_leaves_the_water_moving_and_names_its_frame(blender):
    found = blender("moving.still_on_water")
    before, after = np.array(found["swell"])
    assert before.max() > 10 and after == pytest.approx(before, abs=0.2 * before.max())
    assert found["rises"] == pytest.approx([40] * 3, abs=ROUNDED)
    assert "shows on frame 2" in found["notices"][0] and found["attributes"] == []
    assert "was shaped for frame 2" in found["refined"]


def test_a_body_that_deforms_stays_closed_and_only_its_top_rises(blender):
    found = blender("moving.box_of_water")
    assert found == pytest.approx({"top": 40, "bottom": 0, "open edges": 0}, abs=0.2)


def test_each_frame_has_its_relief_at_the_keyed_strength_even_without_the_addon(blender, tmp_path):
    found = blender("moving.film_on_water", tmp_path / "pool.blend")
    assert found["full"] == [pytest.approx([20, 30, 0, 60, 60], abs=ROUNDED), False]
    assert found["keyed"] == [pytest.approx([0, 30, 0, 30, 30], abs=ROUNDED), True]
    assert found["alone"] == found["keyed"]
    assert "not fitted for frame 3" in found["notices"][0]
    assert "a shape for each frame" in found["refined"]


def test_a_rigid_piece_of_any_kind_plays_the_very_solids_that_were_designed(blender):
    for kind, frames in blender("moving.film_on_solids").items():
        assert np.abs(frames).max() < 0.002, kind


def test_a_reveal_on_moving_water_gathers_holds_and_dissolves(blender):
    found = blender("moving.gathering")
    strengths = np.array(found.pop("strengths"))
    assert strengths == pytest.approx(strengths[::-1], abs=1e-4)
    assert strengths[[0, 6, 8]] == pytest.approx([0, 0.8, 0.8]) and min(np.diff(strengths[:7])) > 0
    assert found.pop("removed") == pytest.approx([0.8, 0])
    assert found == pytest.approx({"shown": 0.8, "end": 17, "fitted for": 0.8})


def test_a_text_morphs_between_two_keys_and_a_still_set_needs_two_fits(blender):
    frames, designs, frame = blender("moving.morph")
    one, both, two = ["One"], ["One", "Two"], ["Two"]
    assert [names for names, _ in frames] == [one, one, both, both, both, two, two]
    assert [morph for _, morph in frames] == pytest.approx([0, 0, 5 / 32, 0.5, 27 / 32, 0, 0])
    assert (designs, frame) == (2, 6)


def test_a_sequence_follows_the_frames_and_its_faults_are_named(blender, tmp_path):
    for name in ("p08", "p09", "p10", "gap", "wide"):
        size = {"wide": (16, 8), "p10": (16, 16)}.get(name, (8, 8))
        Image.new("L", size, 200).save(tmp_path / f"{name}.png")
    found = blender("moving.sequence", tmp_path)
    assert found["from 1"] == ["p08.png", "p09.png", "p10.png", "p10.png"]
    assert found["from 7"] == ["p08.png", "p08.png", "p09.png"] and found["still"] == "p09.png"
    assert "p10.png" in found["gap"] and "number 11 is missing" in found["gap"]
    assert 'p11.png" has another size than "p08.png"' in found["wide"]
    assert "100,000 frames, and would need about 100" in found["long"] and found["is untouched"]


@pytest.mark.slow
def test_a_run_is_resumed_and_fits_only_the_frames_that_are_new(blender):
    found = blender("moving.fitted_water")
    assert found["stopped"] == [True, 1] and found["modifiers"] == 2
    assert "frames 1 to 2, and fitted 1 of" in found["resumed"][0] and not found["resumed"][1]
    assert "frames 1 to 3, and fitted 1 of" in found["longer"]
    assert "is clear" in found["longer"] or "is soft" in found["longer"]
