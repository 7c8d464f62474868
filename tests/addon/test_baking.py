"""A bake adds the caustic, and nothing else."""

import mitsuba as mi
import numpy as np
import pytest

import reslrb_core


@pytest.fixture(scope="module")
def ball(blender):
    return blender("baking.ball")


def test_the_table_its_gloss_a_box_nearby_and_a_later_lamp_stay_the_renderers(ball):
    assert np.array(ball["after"]) == pytest.approx(np.array(ball["before"]), rel=0.03)
    assert ball["before"][3][0] > 1.2 * ball["before"][0][0]
    assert ball["warnings"] == []


def test_the_caustic_takes_the_colour_of_the_material_as_it_is_edited(ball):
    irradiance = np.divide(ball["lacquer"], (0.25, 0.05, 0.04))
    assert irradiance.min() > 0.5
    colors = {"repainted": (0.05, 0.25, 0.5), "linked": (0, 0.5, 0), "replaced": (0.9, 0.9, 0.9)}
    for edit, color in colors.items():
        assert ball[edit] == pytest.approx(irradiance * color, rel=0.03, abs=1e-3), edit


def test_the_caustic_has_a_strength_to_key_and_a_light_group(ball):
    assert ball["keyed"] == pytest.approx(np.multiply(ball["replaced"], 0.5), rel=0.02)
    assert ball["groups"] == ["Caustic", "Caustic"]


def test_the_panel_says_what_has_changed(ball):
    assert ball["fresh"] is None
    assert "out of date: a light" in ball["dark"] and "out of date: the piece" in ball["moved"]


def test_a_bake_is_removed_without_a_trace_after_another_receiver_was_chosen(ball):
    assert ball["left"] == ball["found"]


@pytest.mark.slow
def test_the_caustic_has_the_light_that_mitsubas_own_light_tracer_finds(blender):
    result = blender("baking.ball_on_paper")
    reslrb_core.register(device="cpu")
    solid, place = result["ball"], mi.ScalarTransform4f
    properties = mi.Properties()
    properties["bsdf"] = mi.load_dict({"type": "dielectric", "int_ior": 1.49, "ext_ior": 1.0})
    counts = len(solid["vertices"]), len(solid["faces"])
    glass = mi.Mesh("ball", *counts, props=properties, has_vertex_normals=True)
    mi.traverse(glass).update(
        {"vertex_positions": np.ravel(solid["vertices"]), "faces": np.ravel(solid["faces"])}
    )
    scene = {
        "type": "scene",
        "ball": glass,
        "table": {"type": "rectangle", "to_world": place().scale(500)},
        "sun": {
            "type": "rectangle",
            "to_world": place().look_at([0, 400, 260], [0, 0, 40], [1, 0, 0]).scale(120),
            "light": {"type": "directionalarea", "radiance": 3.0},
        },
        "camera": {
            "type": "perspective",
            "to_world": place().look_at([0, -75, 27], [0, -75, 0], [0, 1, 0]),
            "fov": 90,
            "film": {"type": "hdrfilm", "width": 16, "height": 16, "rfilter": {"type": "box"}},
        },
    }
    integrator = mi.load_dict({"type": "ptracer"})
    expected = np.array(mi.render(mi.load_dict(scene), integrator=integrator, spp=8192))
    assert np.mean(result["light"]) == pytest.approx(expected.mean(), rel=0.05)
    assert np.corrcoef(np.ravel(result["light"]), expected.ravel())[0, 1] > 0.99


@pytest.mark.slow
def test_a_caustic_that_cycles_can_find_is_not_counted_twice(blender):
    result = blender("baking.large_lamp")
    assert result["baked"] == pytest.approx(result["unbaked"], rel=0.05)
    assert result["without"][0] < 0.5 * result["baked"][0]


def test_each_receiver_gets_what_falls_on_it_and_no_hidden_face_or_other_object_does(blender):
    glow, through = blender("baking.several_receivers"), 0.8 * 2 * 1.5 / (1.5**2 + 1)
    lit = [glow.pop(name) / through for name in ("floor", "shelf", "ramp")]
    assert lit == pytest.approx([1, 1, 0.5], abs=0.05)
    assert glow == pytest.approx(dict.fromkeys(glow, 0), abs=0.03)


@pytest.mark.slow
def test_an_animation_goes_on_where_it_was_cancelled_and_skips_frames_at_rest(blender):
    result = blender("baking.stopped_animation")
    assert result["progress"] == sorted(result["progress"]) and result["progress"][-1] >= 2 / 6
    assert result["is_untouched"]
    assert result["outcome"] == "Baked frames 1 to 6, and traced 1 of them"
    assert result["outdated"] == [None] * 3
    first, third, last = result["focus"]
    assert first[0] > 10 * first[1] and third[1] > 10 * third[0]
    assert last == pytest.approx(third, rel=0.02) and third[1] == pytest.approx(first[0], rel=0.03)
