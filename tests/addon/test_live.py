"""Live without a window. tests/window looks at what it draws."""

import math
import sys
import time
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and /proc")

# A sun of 1 W/m^2 through a slab of 100 x 100 mm.
WATTS = 0.01 * 2 * 1.49 / (1.49**2 + 1)


def test_the_light_follows_the_scene_and_a_drag_sends_no_job(blender):
    seen, rise = blender("watching.following"), math.tan(math.radians(5))
    low, high = 302 * rise, 502 * rise
    expected = {
        "at first": (0, 0, 1),
        "piece": (20, 0, 1),
        "lamp": (20, low, 1),
        "receiver": (20, high, 1),
        "strength": (20, high, 3),
        "keyed": (20, high, 3),
        "timeline": (-30, high, 3),
        "scale": (-30, high, 1.5),
        "material": (-30, high, 1.5 / 4),
        "card": (-55, high, 1.5 / 8),
        "hidden card": (-30, high, 1.5 / 4),
        "mesh": (-30, high, 1.5 / 8),
        "collection": (-30, high, 1.5 / 8),
        "member": (-30, low, 1.5 / 8),
    }
    for name, (x, z, share) in expected.items():
        assert seen[name]["middle"] == pytest.approx([x, z], abs=1.5), name
        assert seen[name]["watts"] == pytest.approx(share * WATTS, rel=0.05), name
    scenes = [each["scene"] for each in seen.values()]
    assert len(set(scenes[:5])) == 1 and scenes[5] == scenes[6] < scenes[7]


def test_it_leaves_nothing_behind(blender, tmp_path):
    seen = blender("watching.leaving", tmp_path)
    assert seen["left"] == {"loading": [], "undoing": [], "turning off": []}
    assert seen["is_file_untouched"] and seen["is_scene_untouched"]
    assert not seen["is_on_after_undo"] and not Path(seen["mailbox"]).exists()
    worker, mailbox = seen["last"]

    def is_left():
        command = Path(f"/proc/{worker}/cmdline")
        return Path(mailbox).exists() or (command.exists() and command.read_bytes())

    for _ in range(100):
        time.sleep(0.1 * bool(is_left()))
    assert not is_left()


def test_a_fault_gets_one_line_and_live_goes_on_once_it_is_mended(blender):
    seen = blender("watching.mending")
    expected = {
        "dark": 'No light reaches "Wall" by way of "Slab"',
        "hidden lamp": "No light reaches",
        "no receiver": "receiver is not set",
        "hidden piece": '"Slab" is hidden',
        "flattened": '"Slab" has a scale of zero',
        "no glass": "Nothing casts a caustic",
        "glass wall": '"Wall" is glass or metal',
        "wall aside": "No light reaches",
        "edit mode": '"Slab" is in Edit Mode',
    }
    for name, words in expected.items():
        spoilt, mended = seen["lines"][name]
        assert words in spoilt and mended == "", name
    first, second, left, switched = seen["deaths"]
    assert (first, left, switched) == ("", [], "") and "was killed" in second
    assert seen["is_untouched"]


@pytest.mark.slow
def test_runs_share_its_worker_and_the_frame_is_the_fits(blender):
    seen = blender("watching.sharing")
    assert seen["workers"][0] == seen["workers"][1]
    assert seen["idle_seconds"] < 0.03
    assert np.abs(np.subtract(*seen["frames"])).max() < 1e-3
    assert seen["watts"] == pytest.approx([WATTS] * 2, rel=0.05)


@pytest.mark.slow
def test_a_hidden_relief_is_traced_and_stays_hidden(blender):
    blend = Path(__file__).parents[1] / "stored/vessel-0.2.0.blend"
    seen = blender("watching.hiding_the_relief", blend)
    assert seen["shown"][0] == seen["hidden"][0] != seen["restored"][0]
    assert (seen["shown"][1], seen["hidden"][1]) == ([True], [False])
