import json

import numpy as np
import pytest
import trimesh
from PIL import Image

from pictures import binned, cast_through_facets, correlation, letter_f, save, tricolor_f
from reslrb_core.image.color import to_linear
from reslrb_core.image.score import score_db

# From the slab, looking along +Y at the wall, right is +X and up is +Z.
ONWARD = np.array([0, 1.0, 0])


@pytest.fixture(scope="module")
def example(blender, tmp_path_factory):
    pictures, out = tmp_path_factory.mktemp("pictures"), tmp_path_factory.mktemp("out")
    save(pictures / "Ф 'f'.png", letter_f())
    save(pictures / "night.png", np.zeros((8, 8), np.uint8))
    (pictures / "notes.txt").write_text("no picture")
    return out, blender("designing.example", pictures, out)


def light_within(solid_file, top_left, right, down):
    solid = trimesh.Trimesh(**np.load(solid_file), process=False)
    assert solid.is_volume
    assert solid.bounds[0] == pytest.approx([-50, -5, -50], abs=1e-2)
    points, weights = cast_through_facets(solid.triangles, ONWARD, 1.49, top_left, ONWARD)
    return binned(points, weights, np.array(top_left), right, down, 64)


def test_the_example_designs_an_upright_caustic(example):
    light = light_within(example[0] / "solid.npz", [-50, 305, 50], [100, 0, 0], [0, 0, -100])
    assert correlation(light, letter_f()) > 0.995


def test_the_example_goes_on_past_a_bad_picture(example):
    (failure,) = example[1]["failures"]
    assert "night.png" in failure and "all black" in failure
    assert [path.name for path in example[0].glob("*.blend")] == ["Ф 'f'.png.blend"]


def test_a_reopened_file_exports_its_piece(example):
    width, height = Image.open(example[0] / "mould.png").size
    assert width == height > 256


def test_mitsuba_never_loads_in_blender(example):
    assert example[1]["loaded"] == []


def test_cycles_renders_the_baked_wall_as_predicted(example):
    predicted = to_linear(np.asarray(Image.open(example[0] / "caustic.png")) / 255)
    rendered = np.load(example[0] / "render.npy").mean(axis=2)
    assert score_db(rendered, predicted) > 30
    # A sun of strength 1, on a wall that reflects 0.8.
    efficiency = json.loads((example[0] / "report.json").read_text())["efficiency"]
    assert efficiency > 0.85
    assert rendered.mean() == pytest.approx(efficiency * 0.8 / np.pi, rel=0.02)


def test_the_artists_own_data_comes_back_after_reopening(example):
    result = example[1]
    assert result["materials"] == ["Acrylic"]
    assert result["vertices_exported_again"] == result["vertices_restored"] == 8
    assert result["left"] == [4, 1, 0]


@pytest.mark.slow
def test_a_cancelled_design_is_kept_and_refined_within_its_frame(blender, tmp_path):
    result = blender("designing.cancel_and_refine", save(tmp_path / "f.png", letter_f()), tmp_path)
    assert result["untouched"] and result["shows_target"]
    assert result["previews"] == ["target", "caustic"]
    assert result["kept_vertices"] > 256**2
    assert result["refined_db"] > result["kept_db"] + 3
    assert result["modifiers"] == 1
    # The frame is 80 mm wide, 10 mm to the right, and turned a quarter clockwise.
    light = light_within(tmp_path / "solid.npz", [50, 305, 40], [0, 0, -80], [-80, 0, 0])
    assert correlation(light, letter_f()) > 0.99


@pytest.mark.slow
def test_a_slide_shows_its_picture_in_cycles_and_can_be_taken_back(blender, tmp_path):
    result = blender("designing.slide", save(tmp_path / "f.png", tricolor_f()), tmp_path)
    rendered, picture = np.load(tmp_path / "render.npy"), to_linear(tricolor_f() / 255)
    for channel in range(3):
        assert correlation(rendered[..., channel], picture[..., channel]) > 0.95
    assert (result["uv_maps"], result["packed"]) == (1, [True])
    assert [warning[:22] for warning in result["warnings"]] == ["The light's size blurs"]
    assert result["restored"] == ["Acrylic", 0]
    assert result["left"][0] == result["left"][1]


@pytest.mark.slow
def test_a_round_piece_is_shaped_within_its_vertex_group_and_tinted(blender, tmp_path):
    result = blender("designing.round_and_tinted", save(tmp_path / "f.png", tricolor_f()), tmp_path)
    assert '"Крышка" of "Cylinder" is empty' in result["empty"]
    assert result["score_db"] > 22
    assert min(result["start"][:2]) > 256
    assert result["shown"] == ["Acrylic colored", ["UVMap", "ResLRB"]]
    solid = trimesh.Trimesh(**np.load(tmp_path / "solid.npz"), process=False)
    assert solid.is_volume and solid.bounds[0, 1] == pytest.approx(-5, abs=1e-3)
    assert np.hypot(*solid.vertices[:, ::2].T).max() == pytest.approx(50, abs=0.02)


def test_a_second_result_replaces_the_first(blender):
    first, second = blender("designing.apply_twice")
    assert first == second
