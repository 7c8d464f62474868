"""Scripts and files from earlier releases keep working. See tests/stored/README.md."""

from pathlib import Path

import numpy as np
import pytest
import trimesh

STORED = Path(__file__).parents[1] / "stored"
THEN = np.load(STORED / "results-format-1.npz")
# Each has its upgrade step in the changelog.
CHANGED = {"scene.reslrb.polish: FLOAT 0.20000000298023224"}


@pytest.fixture(scope="module")
def results(blender, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    return blender("stored.results", STORED / "results-format-1.blend", out) | {"out": out}


def test_the_operators_and_properties_are_all_still_there(blender):
    lists = STORED.glob("public-blender-*.txt")
    released = {line for path in lists for line in path.read_text().splitlines()}
    gone = released - set(blender("public_surface.facts")) - CHANGED
    # A file browser may come to list more kinds of file.
    assert not [each for each in gone if ".filter_glob:" not in each]


def test_a_displaced_piece_and_its_bake_open_whole_and_are_removed(blender, tmp_path):
    then = np.load(STORED / "vessel-0.2.0.npz")
    answer = blender("stored.vessel", STORED / "vessel-0.2.0.blend", tmp_path)
    assert np.array(answer["solid"]["vertices"]) == pytest.approx(then["vertices"], abs=1e-3)
    assert answer["polish"] == pytest.approx(0.2)
    assert np.array(answer["table"]) == pytest.approx(then["table"], abs=0.02)
    exported = trimesh.load_mesh(tmp_path / "piece.stl")
    shown = trimesh.Trimesh(then["vertices"], then["faces"])
    assert exported.is_volume and exported.volume == pytest.approx(shown.volume, rel=1e-3)
    assert np.array(answer["unbaked"]) == pytest.approx(then["unbaked"], abs=0.02)
    assert answer["left"] == [then["unshaped_vertices"], 0]


def test_stored_settings_open_whole(blender):
    answer = blender("stored.opened", STORED / "scene-format-1.blend")
    assert answer["job"] == ["final", 3, 3.175, True, ["shape", "color"], "learnt"]
    assert answer["heights"] == [[0.01, 0.011], [0.012, 0.013]]


def test_a_stored_shape_has_the_same_vertices_in_the_scene_and_in_its_export(results):
    assert np.array(results["solid"]["vertices"]) == pytest.approx(THEN["vertices"], abs=1e-4)
    exported = trimesh.load_mesh(results["out"] / "piece.stl")
    shown = trimesh.Trimesh(THEN["vertices"], THEN["faces"])
    assert exported.is_volume and exported.volume == pytest.approx(shown.volume, rel=1e-5)


@pytest.mark.parametrize("name", ["wall", "wall_baked_again"])
def test_a_stored_bake_and_a_new_one_are_as_bright_as_the_releases(results, name):
    assert np.array(results[name]) == pytest.approx(THEN[name], abs=0.02)
    assert np.mean(results[name]) == pytest.approx(THEN[name].mean(), rel=0.01)


def test_a_stored_learnt_material_is_traced(results):
    assert results["tile"] == "learnt"


def test_a_stored_shape_is_refined(results):
    assert results["refined_db"] > 25


def test_stored_results_are_removed_without_a_trace(results):
    assert results["left"] == {
        "vertices": 8,
        "modifiers": 0,
        "materials": ["Acrylic", "Red paint"],
        "node groups": 0,
        "learnt": False,
    }
