"""The export and the bake against Cycles, on a wall of 6 x 6 regions."""

import numpy as np
import pytest

from reslrb_core.image.files import resized

LIGHTS = (
    *("sun", "wide sun", "point", "soft point", "sphere", "spot"),
    *("area", "spread", "beam", "world", "environment", "emission", "units", "per area"),
)
GLASS = ("glass", "principled glass", "refraction", "smooth ball")


def assert_alike(lit, baked, total=0.02, region=0.05):
    lit, baked = (resized(np.reshape(each, (48, 48, 3)), 6, 6) for each in (lit, baked))
    assert lit.mean() > 0.01
    assert baked.sum(axis=(0, 1)) == pytest.approx(lit.sum(axis=(0, 1)), rel=total)
    # A region that a light only grazes holds too little to take a share of.
    assert (abs(baked - lit) <= region * np.maximum(lit, 0.2 * lit.mean(axis=(0, 1)))).all()


@pytest.mark.parametrize(
    "scene", ["wide spot", *(pytest.param(each, marks=pytest.mark.slow) for each in LIGHTS + GLASS)]
)
def test_the_wall_gets_the_light_that_cycles_gives_it(blender, scene):
    result = blender("lighting.lit_and_baked", scene)
    if result is None:
        pytest.skip("this Blender has no such light")
    assert result["warnings"] == []
    assert_alike(result["lit"], result["baked"])


# Mitsuba's rough plastic reflects less than the Principled BSDF, which costs this wall 2.4%.
@pytest.mark.parametrize(
    ("scene", "total", "region"), [("matte box", 0.02, 0.05), ("plastic box", 0.04, 0.12)]
)
@pytest.mark.slow
def test_light_bounces_off_mirrors_and_textured_surfaces(blender, scene, total, region):
    result = blender("lighting.lit_and_baked", scene)
    # The bake is blurred into the part of the wall that lies inside the box, where nothing sees it.
    baked = np.where(np.array(result["lit"]) > 0, result["baked"], 0)
    assert_alike(result["lit"], baked, total, region)


@pytest.mark.slow
def test_an_animation_is_baked_frame_by_frame_and_moves_with_its_file(blender, tmp_path):
    (tmp_path / "made").mkdir()
    result = blender("lighting.animation", tmp_path)
    assert result["frame"] == 9
    assert not np.allclose(*result["lit"], rtol=0.2)
    for lit, baked in zip(result["lit"], result["baked"], strict=True):
        assert_alike(lit, baked)
