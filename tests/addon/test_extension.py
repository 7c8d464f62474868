import numpy as np
import pytest
import trimesh

from pictures import binned, cast_through_facets, correlation, letter_f, save
from reslrb_core.picture.color import to_srgb
from reslrb_core.picture.files import read_luminance


def test_the_zip_is_valid_and_named_for_its_platform(blender, extension_zip):
    assert blender("validate", extension_zip) == 0
    assert any(system in extension_zip.name for system in ("linux", "macos", "windows"))


def test_the_example_designs_an_upright_caustic(blender, tmp_path):
    result = blender("design", save(tmp_path / "Ф 'f'.png", letter_f()), tmp_path)
    assert "dB" in result.pop("outcome")
    assert result == {
        "materials": ["Acrylic"],
        "own_vertices": 8,
        "vertices_exported_again": 8,
        "loaded": [],
    }

    solid = trimesh.Trimesh(**np.load(tmp_path / "solid.npz"), process=False)
    assert solid.is_volume
    assert solid.bounds[0] == pytest.approx([-50, -5, -50], abs=1e-3)
    # From the slab, looking along +Y at the wall, right is +X and up is +Z.
    y, top_left = np.array([0, 1.0, 0]), np.array([-50, 305, 50])
    points, weights = cast_through_facets(solid.triangles, y, 1.49, top_left, y)
    light = binned(points, weights, top_left, [100, 0, 0], [0, 0, -100], 64)
    assert correlation(light, letter_f()) > 0.995


def test_a_second_result_replaces_the_first(blender):
    first, second = blender("apply_twice")
    assert first == second


def test_the_export_is_what_a_render_would_see(blender):
    export = blender("export_of_a_busy_scene")
    assert export["objects"] == ["Slab", "Wall", "Text"]
    assert export["slab"] == pytest.approx([26, 10, 1, 10])
    assert export["sun"] == pytest.approx([0, 1, 0], abs=1e-6)
    assert sorted(warning.split('"')[1] for warning in export["warnings"]) == ["Point", "Sun"]


def test_a_picture_travels_as_its_file_until_it_is_painted_on(blender, tmp_path):
    assert blender("exported_pictures", save(tmp_path / "f.png", letter_f())) == [True, True, False]
    painted = to_srgb(read_luminance(tmp_path / "f.npz", "f"))
    assert painted[:-1] == pytest.approx(letter_f()[:-1] / 255, abs=1e-3)


def test_bad_input_is_the_operators_error_and_shows_in_the_panel(blender, tmp_path):
    expected = {
        "no shaper": "shaper is not set",
        "no receiver": "receiver is not set",
        "no target": "target is not set",
        "one object": '"Slab" is both',
        "missing file": "gone.png",
        "black": '"Grey" is all black',
        "no sun": 'No light reaches "Slab"',
        "wall in front": 'No light reaches "Slab"',
        "wall aside": 'No light goes on from "Slab" to "Wall"',
        "not glass": '"Slab" is not glass',
        "flattened": '"Slab" is not a closed rectangular slab',
    }
    answers = blender("refusals", tmp_path)
    assert answers.keys() == expected.keys()
    for name, answer in answers.items():
        assert expected[name] in answer["panel"]
        assert answer["raised"].strip() == f"Error: {answer['panel']}"
        assert not answer["changed"]
