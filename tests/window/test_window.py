"""The panel's buttons, from an empty scene to a render."""

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="module")
def seen(in_window):
    return in_window("designing")


def test_the_button_refuses_an_empty_scene(seen):
    assert "piece is not set" in seen["error"]


def test_the_buttons_check_the_scene_and_add_a_reveal(seen):
    assert "of its contrast" in seen["check"]
    assert seen["reveal"] == [48, "Slab reveal"]


def test_progress_shows_the_time_left(seen):
    assert "left" in seen["progress"]


def test_escape_and_cancel_stop_the_run_and_the_best_shape_can_be_kept(seen):
    assert seen["after_escape"] == [] and seen["can_resume"]
    assert seen["after_keep"] == ["ResLRB caustic"]
    assert seen["after_cancel"] == [True, []]


def test_the_result_is_one_undo_step(seen):
    assert seen["outcome"].startswith("The picture is clear")
    assert seen["after_run"] == seen["after_redo"] == ["ResLRB caustic"]
    assert seen["after_undo"] == []


def test_eevee_shows_the_bake_as_cycles_does(seen):
    assert seen["after_bake"]
    cycles, eevee = (
        np.asarray(Image.open(seen["pictures"] / name).convert("L").reduce(4), float)[
            70:120, 85:155
        ]
        for name in ("cycles.png", "blender.png")
    )
    assert cycles.std() > 20
    # The rest of the room differs, since no wall hides the sky from it in Eevee.
    is_caustic = cycles > cycles.mean()
    assert np.abs(cycles - eevee)[is_caustic].mean() < 4


def test_a_bake_shows_under_the_scenes_lights_and_is_undone_without_a_trace(seen):
    assert seen["viewport"] == ["MATERIAL", True, True]
    assert seen["bake_undone"] == [False, True]
    assert "user decrement error" not in seen["log"]


def test_the_button_learns_a_material(seen):
    assert seen["learnt"] == ["", True]


def test_the_preferences_name_the_device(seen):
    assert seen["device"].startswith("Back end: ")
