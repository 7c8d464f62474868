import numpy as np
import pytest

from reslrb_core.image.typesetting import own_font
from reslrb_core.storage.lettering import Lettering

LOGO = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 10 20">
<rect width="10" height="20" fill="white"/><circle cx="5" cy="10" r="3"/></svg>"""


def test_each_setup_has_its_true_size_and_a_scene_of_its_own(blender):
    for name, found in blender("shooting.setups").items():
        in_centimetres, in_metres = found["sizes and lights"]
        assert in_centimetres == pytest.approx(in_metres, rel=1e-4), name
        assert found["left alone"] == ["Camera", "Cube", "Light"]
        assert found["settings"] == ["final", 0, True] and found["warnings"] == []


@pytest.mark.parametrize("name", ["TUMBLER", "WHISKY", "BOTTLE"])
def test_a_vessels_camera_shows_it_and_its_light_whole(blender, name):
    low, high = blender("shooting.framing", name)
    assert min(low) > 0.04 and max(high) < 0.96 and high[1] - low[1] > 0.7, (low, high)


def test_a_reveal_starts_elsewhere_and_ends_in_the_designed_pose(blender):
    found = blender("shooting.reveals")
    for motion, answer in found["motions"].items():
        last, nearly, first = np.array(answer["away"])
        moving = int(motion == "LIGHT")
        assert answer["frame"] == 14 and last.max() < 1e-3 and answer["fit"] < 1e-3, motion
        assert 0 < nearly[moving] < first[moving] / 10 and first[moving] > 1, motion
        assert first[1 - moving] < 1e-3, motion
    assert found["motions"]["TURN"]["middle"] < 5 < found["motions"]["MOVE"]["middle"]
    assert found["removed"] == [True, pytest.approx(0, abs=1e-3)]


def test_water_rises_from_flat_and_a_new_fit_keeps_the_keys(blender):
    found = blender("shooting.rising_water")
    assert '"Water" has no shape to reveal' in found["unshaped"]
    assert found["waves"] == pytest.approx([0, 1], abs=0.01)


@pytest.mark.slow
def test_a_text_or_a_drawing_is_shown_and_framed_as_it_will_be_painted(blender, tmp_path):
    (tmp_path / "logo.svg").write_text(LOGO)
    found = blender("shooting.pictures", tmp_path, font := own_font("Light"))
    with open(font, "rb") as stream:
        assert Lettering.read(tmp_path / "picture.npz") == Lettering(
            '"Anna" <&>\nBen', stream.read()
        )
    text, logo, inverted = found["text"], found["logo"], found["inverted"]
    assert text["picture"]["is_text"] and text["chosen"] == ['"Anna" <&>\nBen', False]
    assert text["width"] == pytest.approx(100) and text["aspect in the frame"] > 1.5
    assert "U+1F600" in found["lacking"]
    assert logo["chosen"] == ["", True] and (tmp_path / "picture.svg").read_text() == LOGO
    assert (logo["width"], logo["aspect in the frame"]) == pytest.approx((50, 0.5))
    assert (logo["corner"], inverted["corner"]) == (255, 0)
    assert "dark logo" in logo["hint"] and not inverted["hint"]
    assert found["images"] == 3


def test_lengths_in_messages_are_in_the_scenes_units(blender):
    texts = ['3.01e+03 mm from "Lens 50 mm"', "50.8 x 1,270 mm, or 0.254 mm. 3 degrees"]
    assert blender("shooting.messages", *texts) == {
        "METERS": ['3.01 m from "Lens 50 mm"', "0.0508 x 1.27 m, or 0.254 mm. 3 degrees"],
        "ADAPTIVE": ['3.01 m from "Lens 50 mm"', "0.0508 x 1.27 m, or 0.254 mm. 3 degrees"],
        "INCHES": ['119 in from "Lens 50 mm"', "2 x 50 in, or 0.01 in. 3 degrees"],
    }


def test_every_button_setting_and_choice_has_a_tooltip(blender):
    assert blender("public_surface.without_tooltips") == []
