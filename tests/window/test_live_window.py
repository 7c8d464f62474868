"""Live, as the screen shows it in Solid mode."""

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="module")
def seen(in_window):
    return in_window("dragging")


def table(seen, name):
    """In front of the glass."""
    return np.asarray(Image.open(seen["pictures"] / f"{name}.png").convert("L"), float)[
        520:740, 100:760
    ]


def middle_of_light(pixels):
    light = np.maximum(pixels - np.median(pixels) - 20, 0).sum(axis=0)
    return light @ np.arange(len(light)) / light.sum()


def test_the_caustic_lies_on_the_table_and_follows_a_dragged_lamp(seen):
    before, dragging, after = (table(seen, name) for name in ("before", "dragging", "after"))
    assert before.std() > 5 * table(seen, "off").std()
    assert seen["moved"] > 0.05 and seen["lights_in_drag"] >= 10
    assert middle_of_light(dragging) < middle_of_light(before) - 15
    assert middle_of_light(dragging) == pytest.approx(middle_of_light(after), abs=10)


def test_one_undo_takes_the_drag_back_and_the_caustic_with_it(seen):
    assert seen["moved_after_undo"] == 0 and seen["images"] == []
    assert np.abs(table(seen, "undone") - table(seen, "before")).mean() < 1


def test_the_picture_resolves_in_its_frame_during_a_fit(seen):
    fitting, fitted = (table(seen, name).ravel() for name in ("fitting", "fitted"))
    unshaped = np.corrcoef(table(seen, "before").ravel(), fitted)[0, 1]
    assert seen["frames"] == 1
    assert np.corrcoef(fitting, fitted)[0, 1] > (unshaped + 1) / 2


def test_a_scene_without_light_gets_a_line_and_no_error(seen):
    assert "No light reaches" in seen["message"]
    assert np.abs(table(seen, "dark") - table(seen, "off")).max() < 3
    assert "Traceback" not in seen["log"]
