"""A bake follows its set, falls where its light does, and goes through glTF."""

from pathlib import Path

import numpy as np
import pytest

from pictures import correlation


def assert_same_caustic(light, before, least=0.95):
    assert np.max(before) > 0.5
    assert correlation(np.array(light), np.array(before)) > least
    assert np.mean(light, axis=(0, 1)) == pytest.approx(np.mean(before, axis=(0, 1)), rel=0.05)


def test_a_bake_follows_a_set_that_is_moved_and_turned(blender, tmp_path):
    found = blender("travelling.moved_set", tmp_path)
    for name in ("moved", "opened", "origin set", "all else deleted"):
        assert_same_caustic(found[name], found["before"], least=0.99)
    assert found["notice"] is None and "the arrangement of the set" in found["receiver alone"]


def test_a_tint_and_a_softness_need_no_new_bake(blender):
    light = {name: np.array(each) for name, each in blender("travelling.controls").items()}
    plain = light["plain"]
    assert light["tinted"] == pytest.approx(plain * (1, 0.5, 0), rel=1e-3, abs=1e-4)
    # A pixel is 2.5 mm wide.
    places = np.arange(32) * 2.5
    blur = (
        np.exp(-0.5 * (np.subtract.outer(places, places) / 4) ** 2) * 2.5 / 4 / (2 * np.pi) ** 0.5
    )
    expected = blur @ plain[..., 0] @ blur
    soft, sharp = (np.abs(light[name][..., 0] - expected).max() for name in ("soft", "plain"))
    assert soft < 0.1 * expected.max() and sharp > 0.3 * expected.max()


def test_a_bump_shades_the_caustic_as_it_shades_a_lamps_light(blender):
    found = {name: np.array(each) for name, each in blender("travelling.bumped").items()}
    assert found["baked"] == pytest.approx(found["lit"], rel=0.04)
    assert (found["lit"][1] > 1.3 * found["lit"][2]).all()


@pytest.mark.slow
def test_all_glass_casts_a_caustic_unless_a_collection_narrows_that(blender):
    found = blender("travelling.casters")
    piece = found["all"][0]
    assert piece > 0.02 and found["all"] == pytest.approx([piece] * 3, rel=0.05)
    assert found["narrowed"] == pytest.approx([piece, 0, piece], abs=0.05 * piece)


def test_the_caustic_falls_on_all_that_it_reaches_and_other_materials_stay_as_they_are(blender):
    found = blender("travelling.bather")
    assert found["tops"] == pytest.approx([2 * 1.5 / (1.5**2 + 1)] * 2, rel=0.1)
    assert found["post"] == [2, []]


@pytest.mark.parametrize("stored", [[], [Path(__file__).parents[1] / "stored/vessel-0.2.0.blend"]])
def test_no_exporter_takes_the_bakes_own_image(blender, tmp_path, stored):
    found = blender("travelling.exporters", tmp_path, *stored)
    assert found["images"] == found["with the atlas"] == []
    assert not any("emissive" in key or "unlit" in key for key in found["keys"])


@pytest.mark.parametrize("case", [pytest.param("plain", marks=pytest.mark.slow), "bare"])
def test_a_texture_carries_the_caustic_through_gltf(blender, tmp_path, case):
    found = blender("travelling.through_gltf", tmp_path, case)
    for name in ("in Blender", "imported"):
        assert_same_caustic(found[name], found["before"])
    assert "Press Bake caustic first" in found["refused"][0] and "exists" in found["refused"][1]
    assert found["notice"] is None and found["lights"] == ["Sun"] and found["left"] == found["had"]
    is_bare = case == "bare"
    assert found["uv maps"] == ["ResLRB caustic" if is_bare else "UVMap"]
    assert set(found["files"]) == {"light.png", "light.exr" if is_bare else "caustic.png"}
    assert found["peak"] == pytest.approx(np.max(found["before"]) if is_bare else 1, rel=0.15)


@pytest.mark.slow
def test_an_animation_gives_a_sequence_and_shows_nothing_without_its_folder(blender, tmp_path):
    found = blender("travelling.animation", tmp_path)
    assert correlation(*np.array(found["baked"])) < 0.5
    for texture, baked in zip(found["texture"], found["baked"], strict=True):
        assert_same_caustic(texture, baked)
    assert found["files"] == ["light-0001.png", "light-0002.png"]
    assert found["left behind"] == 0 and str(tmp_path / "elsewhere/set-bakes") in found["notice"]


def test_an_undo_takes_the_panels_word_of_a_bake_back(blender):
    found = blender("travelling.undone")
    assert found["said"][0].startswith("Baked") and found["said"][1] is None
    assert found["groups"] == [2, 0] and not found["points at data"]


@pytest.mark.slow
def test_a_drink_colours_the_bake_as_it_colours_the_light_in_cycles(blender):
    found = blender("travelling.whisky_under_a_large_lamp")
    assert found["baked"] == pytest.approx(found["unbaked"], rel=0.05)
    assert found["unbaked"][2] < 0.8 * found["unbaked"][0]
