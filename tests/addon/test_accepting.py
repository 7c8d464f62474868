import math

import numpy as np
import pytest


def test_curves_texts_sheets_and_empty_slots_are_taken_as_pieces(blender):
    found = blender("accepting.pieces")
    assert found.pop("objects") == ["Heart", "Table", "Text"]
    assert {name: [kind for kind, _ in faces] for name, faces in found.items()} == {
        "pendant": ["glass"],
        "ring": ["metal", "diffuse"],
        "pool": ["glass"],
        "text": ["glass"],
    }
    assert found["ring"][1][1] == 2 * 48 * 12


def irradiance(lights, rgb, normal):
    rows, columns, _ = rgb.shape
    down = (np.arange(rows)[:, None] + 0.5) / rows * math.pi
    around = (0.5 - (np.arange(columns) + 0.5) / columns) * math.tau
    ways = np.broadcast_arrays(
        np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)
    )
    weights = np.maximum(np.stack(ways, -1) @ normal, 0) * np.sin(down) * (math.pi / rows) ** 2
    sky, *suns = lights
    from_suns = [
        np.multiply(s["irradiance"], max(-np.dot(s["direction"], normal), 0)) for s in suns
    ]
    return np.tensordot(weights, rgb, 2) * sky["radiance"] + sum(from_suns)


@pytest.mark.parametrize(("model", "kinds"), [("default", ["sky", "sun"]), ("PREETHAM", ["sky"])])
@pytest.mark.slow
def test_a_sky_texture_lights_as_it_does_in_cycles(blender, model, kinds):
    found = blender("accepting.sky", model)
    assert found["untouched"] and found["warnings"] == []
    assert [light["kind"] for light in found["lights"]] == kinds
    for normal, in_cycles in found["cards"]:
        ours = irradiance(found["lights"], np.array(found["rgb"]), normal)
        assert ours == pytest.approx(in_cycles, rel=0.03), normal


def test_a_collection_becomes_one_receiver(blender):
    found = blender("accepting.collection")
    assert 'The collection "Floor" has no surface' in found["empty"]
    assert found["objects"] == ["Floor (collection)", "Pane", "Vase"]
    assert found["faces"] == [["plastic", 2], ["diffuse", 12]]
    assert np.array(found["bounds"]) == pytest.approx(
        np.array([[-4000, -4000, -1400], [4000, 4000, 600]]), abs=0.01
    )
    assert '"Wall" receives two pictures' in found["twice"]


def test_a_deleted_frame_leaves_the_place_to_the_fit(blender):
    assert blender("accepting.deleted_frame") == [True, False]


@pytest.mark.slow
def test_the_check_and_the_frame_go_by_where_the_light_really_lands(blender):
    found = blender("accepting.check_and_frame")
    assert found["untouched"] and found["shown"] == ["caustic", "target"]
    assert f"will be {found['width']:.3g} mm wide" in found["said"] and "minute" in found["said"]
    # The face is 28 mm up, and turns the torch's light 31 degrees below the level.
    assert found["frame"] == pytest.approx([0.058, 0, 0], abs=0.01)
    assert 'from "Ring" to "Paper"' in found["refused"]


@pytest.mark.slow
def test_the_check_refuses_a_softbox_and_its_remedy_works(blender):
    refused, then = blender("accepting.softbox")
    assert '"Key" is so large' in refused and "Light size for the caustic" in refused
    assert then is None
