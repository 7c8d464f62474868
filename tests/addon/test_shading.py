"""Each of Blender's shaders is traced as Cycles renders it, or is named in a warning."""

import numpy as np
import pytest


def test_no_shader_and_no_input_that_cycles_uses_is_passed_over_in_silence(blender):
    found = blender("shading.passed_over")
    assert found["count"] > 250
    # The two GGX differ only in the light that bounces among the facets.
    most = {name: 0.1 if name.endswith(" GGX") else 1e-4 for name in found["silent"]}
    assert {name: change for name, change in found["silent"].items() if change > most[name]} == {}


def test_an_input_that_is_not_known_is_named(blender):
    assert blender("shading.unknown_input") == [
        '"Tested": the Coat Weight of "Our node" is left out.'
    ]


def test_a_volume_absorbs_what_it_does_in_cycles(blender):
    for name, found in blender("shading.volumes").items():
        left = np.exp(-4 * np.array(found["material"]["absorption"]))
        assert left == pytest.approx(found["seen"], rel=0.03) and left[2] < 0.6, name
        assert found["warnings"] == [] and found["material"]["ior"] == 1, name


def test_what_is_left_out_of_a_volume_is_named(blender):
    found = blender("shading.volumes_left_out")
    for name in ("scatters", "scatters too", "emits"):
        (warning,) = found[name]["warnings"]
        assert f'"Our node" {name.split()[0]}' in warning
    assert found["scatters too"]["material"]["absorption"] == pytest.approx([0.0005] * 3)
    (warning,) = found["open"]["warnings"]
    assert '"Puddle" is an open mesh' in warning
    assert found["open"]["absorbs"] == {"Puddle": False, "Split": True}


def test_glass_that_is_mixed_with_transparent_stays_glass(blender):
    found = blender("shading.mixed_with_transparent")
    assert [each["material"]["ior"] for each in found] == [1.6] * 12
    assert [len(each["warnings"]) for each in found] == [0] * 9 + [1] * 3


def test_a_ramp_and_a_pattern_are_named_and_count_as_their_mean_colour(blender):
    for found in blender("shading.patterns"):
        assert found["material"]["color"] == pytest.approx([0.5] * 3, abs=1e-3)
        assert len(found["warnings"]) == 1


def test_a_world_gives_the_light_that_a_surface_sees(blender):
    assert blender("shading.worlds") == [[0.25] * 3, [0.5, 0.25, 0]]


def test_metal_tinted_glass_and_a_thin_wall_reflect_and_pass_what_they_do_in_cycles(blender):
    for name, found in blender("shading.head_on").items():
        material, color = found["material"], np.array(found["material"]["color"])
        reflected, passed = color, np.zeros(3)
        if material["kind"] == "glass":
            fresnel = ((material["ior"] - 1) / (material["ior"] + 1)) ** 2
            reflected, passed = fresnel * np.array(material["reflection"]), (1 - fresnel) * color
        if name == "thin":
            assert material["is_thin"]
            passed *= (1 - fresnel) / (1 - (fresnel * color) ** 2)
            reflected += passed * fresnel * color
        assert found["reflected"] == pytest.approx(reflected, rel=0.05), name
        assert found["passed"] == pytest.approx(passed, rel=0.02, abs=1e-4), name
        assert found["warnings"] == [], name


def test_a_bake_has_the_lamps_colour_in_another_working_space(blender):
    found = blender("shading.in_aces")
    if found is None:
        pytest.skip("this Blender has one working space")
    assert found["baked"] == pytest.approx(found["lit"], rel=0.02)
