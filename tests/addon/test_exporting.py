from pathlib import Path

import numpy as np
import pytest

from pictures import letter_f, save
from reslrb_core.image.color import to_srgb
from reslrb_core.image.reading import read_picture


def test_the_export_is_what_a_render_would_see(blender):
    export = blender("exporting.busy_scene")
    assert export["objects"] == ["Icosphere", "Slab", "Text", "Wall", 'Только "render"']
    assert export["slab"] == pytest.approx([26, 10, 1, 10])
    assert export["balls"] == pytest.approx([1000, 2000, 3000])
    assert export["warnings"] == [] and export["untouched"]


def test_shaders_are_found_through_groups_reroutes_and_muted_nodes(blender):
    material, warnings = blender("exporting.material_behind_groups")
    assert (material["kind"], material["color"], warnings) == ("metal", [1, 0.5, 0.25], [])


def test_each_thing_left_out_gets_one_warning_that_names_it(blender):
    for name, warnings in blender("exporting.warnings").items():
        assert len(warnings) == 1 and name in warnings[0], (name, warnings)


def test_a_picture_travels_as_its_file_until_it_is_painted_on(blender, tmp_path):
    assert blender("exporting.pictures", save(tmp_path / "f.png", letter_f())) == [
        True,
        True,
        False,
    ]
    painted = to_srgb(read_picture(tmp_path / "f.npz", "f", 64)[..., 0])
    assert painted[:-1] == pytest.approx(letter_f()[:-1] / 255, abs=1e-3)


def test_the_setup_has_its_true_size_and_stands_clear_of_the_default_cube(blender):
    setup = blender("exporting.setup_beside_the_default_cube")
    assert setup["size"] == pytest.approx([0.2, 0.02, 0.2])
    assert setup["height"] == pytest.approx(1.4)


def test_more_shapers_and_targets_and_a_camera_reach_the_job(blender):
    job = blender("exporting.several_entries")
    assert [(f["object"], f["side"]) for f in job["free"]] == [("Slab", "auto"), ("Cube", "both")]
    on_wall, seen = (target["view"] for target in job["targets"])
    assert (on_wall["object"], seen["object"]) == ("Wall", None)
    assert seen["position"] == pytest.approx([0, -1000, 0])
    # A square picture in a 16:9 view that is half as wide as it is far, and shifted by a quarter.
    way = np.subtract(seen["placement"]["centre"], seen["position"])
    assert way / way[1] == pytest.approx([0.125, 1, 0], abs=1e-5)
    assert np.divide(seen["placement"]["right"], way[1]) == pytest.approx([9 / 32, 0, 0], abs=1e-5)


def test_made_for_sets_the_polish_the_limits_and_the_index(blender):
    assert blender("exporting.made_for") == {
        "at first": ["A polish of 0 mm", 0, None, 2, 1.49],
        "CAST_RESIN": ["Cast resin", 0.2, 3.175, None, 1.53],
        "PRINTED_RESIN": ["Printed resin", 0.5, 1, None, 1.52],
        "RENDERING": ["Rendering", 0, None, None, 1.52],
        "edited": ["A polish of 0.35 mm", 0.35, None, None, 1.52],
        "before the shaper": ["Polished metal", 0.3, 6, None, 1.52],
    }


def test_a_new_file_is_made_for_rendering_and_a_stored_one_keeps_its_polish(blender, tmp_path):
    stored = Path(__file__).parents[1] / "stored/scene-format-1.blend"
    assert blender("exporting.polishes", stored, tmp_path / "new.blend") == {
        "new": ["Rendering", 0],
        "saved and opened": ["Rendering", 0],
        "stored": [0.2, 0.2],
    }


def test_the_strength_and_the_shots_camera_reach_the_job(blender):
    """A keyed strength is fitted for its greatest value."""
    jobs = blender("exporting.shots")
    assert [each["strength"] for each in jobs.values()] == [1, 0.5, 0.5, 0.5]
    assert jobs["no camera"]["camera"] is None
    for kind, width, distance in (("PERSP", 0.5, 1), ("ORTHO", 0.01, 1)):
        camera = jobs[kind]["camera"]
        way = np.subtract(camera["placement"]["centre"], camera["position"])
        assert way / way[1] == pytest.approx([0, distance, 0], abs=1e-5)
        right = np.divide(camera["placement"]["right"], way[1])
        assert right == pytest.approx([width, 0, 0], abs=1e-5)
        assert camera["aspect"] == pytest.approx(9 / 16)
    assert jobs["PERSP"]["camera"]["position"] == pytest.approx([0, -1000, 0])


def test_a_smaller_light_for_the_caustic_gives_the_piece_the_same_light(blender):
    found = blender("exporting.light_sizes")
    full, small = (found[key] for key in ("full", "small"))
    assert small["Sun"]["angle"] == pytest.approx(full["Sun"]["angle"] / 10)
    assert small["Point"] == full["Point"] | {"radius": pytest.approx(10)}
    assert np.multiply(small["Area"]["right"], 10) == pytest.approx(full["Area"]["right"])
    assert np.divide(small["Area"]["radiance"], 100) == pytest.approx(full["Area"]["radiance"])
    assert small["Beam"] == full["Beam"] | {"spread": pytest.approx(full["Beam"]["spread"] / 10)}
    # A plane of 0.2 m and a radiance of 3, two metres away.
    lamp = small["Softbox's glow"]
    distance = np.linalg.norm(lamp["position"])
    assert lamp["intensity"][0] / distance**2 == pytest.approx(3 * 0.01, rel=0.01)
    assert lamp["radius"] < 12 and 1900 < distance < 2000
    assert found["warnings"] == []


def test_a_hidden_relief_is_traced_and_exported_and_the_camera_sees_the_artists_mesh(blender):
    found = blender("exporting.hidden_relief")
    shaped = found["shown"]["seen"]
    assert shaped > 1000 and found["shown"] == {"seen": shaped, "rendered": True, "traced": shaped}
    assert (
        found["hidden"] == found["fitted again"] == {"seen": 8, "rendered": False, "traced": shaped}
    )
    assert found["shown again"] == found["shown"]
    assert found["kept its place"]
