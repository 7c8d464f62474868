"""A shaped piece keeps its look, in a scene that goes on changing."""

import numpy as np
import pytest


def test_applying_a_transform_or_setting_the_origin_changes_nothing_visible(blender):
    for name, found in blender("changing.moves").items():
        assert found.pop("distance") < 0.005, name
        whole = {"more vertices": 0, "more open edges": 0, "is outward": True, "notices": []}
        assert found == whole, name


@pytest.mark.parametrize(
    ("name", "axis", "slots"), [("dented_flacon", 1, ["Glass"]), ("ring", 0, ["Gold", None])]
)
def test_faces_that_did_not_move_keep_their_shading_uvs_and_material(blender, name, axis, slots):
    found = blender("changing.looks", name)
    assert found["slots"] == slots
    before, after = (
        np.array([[*place, *normal, *uv, slots.index(slot)] for place, normal, uv, slot in corners])
        for corners in (found["before"], found["after"])
    )
    unmoved = after[after[:, axis] < before[:, axis].max() - 0.01]
    assert len(unmoved) > 1000
    misses = [np.abs(before - corner).max(axis=1).min() for corner in unmoved[::5]]
    # The bottle's inner wall passes through itself at its corners, where no face is the nearest.
    assert np.quantile(misses, 0.99) < 0.01


def test_a_relief_is_smooth_within_a_sharp_rim_and_has_the_uvs_below_it(blender):
    found = blender("changing.looks", "pane")
    before, after = (
        np.array([[*c[0], *c[1], *c[2]] for c in found[k]]) for k in ("before", "after")
    )
    face, relief = before[before[:, 3] > 0.9], after[after[:, 3] > 0.9]
    assert len(np.unique(relief[:, :6].round(5), axis=0)) == 41**2
    assert np.sort(np.abs(after[after[:, 3] < 0.9, 3:6]))[:, :2].max() < 1e-3
    to_uv = np.linalg.lstsq(np.c_[face[:, 1:3], np.ones(4)], face[:, 6:], rcond=None)[0]
    assert relief[:, 1:3] @ to_uv[:2] + to_uv[2] == pytest.approx(relief[:, 6:], abs=1e-4)


def test_attributes_and_vertex_groups_survive(blender):
    found = blender("changing.attributes")
    places = np.array(found["places"])
    assert found["red"] == pytest.approx(places[:, 0] + 0.5, abs=1e-4)
    assert found["weights"] == pytest.approx(places[:, 2] + 0.5, abs=1e-4)
    assert found["numbers"] == [0, 1, 2, 3, 4, 5]
    assert found["chosen"] == ["Paint", "Label"]


def test_a_new_material_shows(blender):
    assert blender("changing.materials") == {
        "band": ["Gold", "Silver"],
        "pane": ["Amber"],
        "linked to the object": ["Own"],
    }


def test_the_panel_says_when_a_shape_is_out_of_date_or_has_another_size(blender):
    found = blender("changing.edits")
    assert found.pop("moved")["notices"] == []
    assert "at 1 x 0.013 x 1 m, and is now 2 x 0.026 x 2 m" in found.pop("scaled")["notices"][0]
    assert "39.4 x 0.512 x 39.4 in, and is now 1 x 0.013 x 1 in" in found.pop("units")["notices"][0]
    assert found["vertex"]["size"] == pytest.approx([13, 1000, 1000], abs=0.01)
    for name, answer in found.items():
        assert ["is out of date" in notice for notice in answer["notices"]] == [True], name


def test_an_export_has_the_designed_size_and_outlasts_an_applied_modifier(blender, tmp_path):
    found = blender("changing.exports", tmp_path)
    assert len({(tmp_path / f"{n}.stl").read_bytes() for n in ("fitted", "scaled", "applied")}) == 1
    assert "is now 2 x 0.026 x 2 m" in found["scaled"][0] and found["applied"] == []
    assert found["stretch"] == pytest.approx([2, 2, 2], rel=1e-4)
    assert "cannot be refined" in found["refined"] and "no shape to export" in found["deleted"]


def test_a_preset_changes_only_the_piece(blender):
    found = blender("changing.preset")
    assert found["indices"] == [1.49, 1.52, 1.52]
    assert found["counts"][0] == found["counts"][1] and found["shown"] == ["Glass.001"]


def test_a_relief_takes_little_room_in_the_file(blender, tmp_path):
    assert blender("changing.size_of_file", tmp_path) < 20


def test_a_fitted_colour_stays_in_place_when_a_transform_is_applied(blender):
    found = blender("changing.tint")
    before, after = np.array(found["uvs"])
    assert [before.min(), before.max()] == pytest.approx([0, 1], abs=1e-4)
    assert after == pytest.approx(before, abs=1e-4) and found["notices"] == []
