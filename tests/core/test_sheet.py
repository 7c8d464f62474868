"""What the workshop sheet tells a miller and a printer, from facts that no fit had to find."""

import itertools
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from reslrb_core.geometry.measures import Measures
from reslrb_core.job.limits import NO_LIMITS
from reslrb_core.job.results import Report
from reslrb_core.sheet.facts import Facts, Part, Setting, Trial
from reslrb_core.sheet.machining import FinishingPass
from reslrb_core.sheet.page import Origin, page
from reslrb_core.sheet.shade import mask_size

GREY = np.full((4, 4, 1), 0.2)


def slab(name="slab", width=100, low=0, thickness=12):
    spans = (-width / 2, width / 2), (-width / 2, width / 2), (low, low + thickness)
    corners, measures = np.array(list(itertools.product(*spans))), Measures(2, 40, 12, 10, 12)
    return Part(name, "Glass", True, np.ptp(corners, axis=0), corners, measures, ())


def sheet(*parts, throw=300, light_distance=np.inf, scene=(), **changes):
    trials = Trial("As designed", GREY, 0), Trial("Index +0.03", GREY, -2.25)
    setting = Setting(
        *("f.png", GREY, GREY, 0.9, 0, "The sun", np.array([0, 0, 1]), light_distance),
        *(np.array([0, 0, throw]), np.diag([-1, 1, -1]), tuple(parts[0].size[:2]), trials),
    )
    facts = replace(Facts(parts, (replace(setting, **dict(scene)),), NO_LIMITS, 0.2, ()), **changes)
    costs = {"seconds": 1, "peak_memory_mb": 1, "backend": "llvm"}
    report = Report(score_db=32.6, scores_db=(32.6,), efficiency=0.9, relief_mm=2, **costs)
    origin = Origin("job", ["shape.stl"], "standard", date(2026, 1, 1))
    return html.fromstring(page(facts, report, origin))


def rows_of(document):
    return {row.findtext("th"): row.findtext("td") for row in document.iter("tr")}


@given(st.floats(0.25, 500), st.floats(0.1, 2))
def test_the_cutter_fits_the_hollow_and_its_scallop_is_fine(hollow, polish):
    cut = FinishingPass.of(hollow, None, polish, 60)
    assert min(hollow / 2, 6) <= cut.radius <= hollow and cut.step_over <= polish + 1e-6
    assert cut.scallop == pytest.approx(cut.step_over**2 / 8 / cut.radius, rel=0.02)
    assert cut.scallop < 0.0021 and FinishingPass.of(0.2, None, polish, 60) is None


@given(st.floats(10, 3000), st.floats(3.175, 500), st.floats(0.02, 2))
def test_the_step_over_suits_the_pieces_size(width, hollow, polish):
    cut = FinishingPass.of(hollow, 3.175, polish, width)
    assert width / (cut.step_over - 1e-7) > 249 and width / (cut.step_over + 0.01) < 1001
    assert 3.175 <= cut.radius <= hollow


def test_a_pane_of_two_metres_gets_a_large_cutter_and_is_told_of_its_ridges():
    rows = rows_of(sheet(slab(width=2000)))
    assert "25 mm in diameter" in rows["Cutter"] and rows["Step-over"].startswith("2 mm")
    assert "2000 m of tool path" in rows["Step-over"] and "with a block" in rows["Step-over"]
    assert "with a block" not in rows_of(sheet(slab()))["Step-over"]


def test_a_printed_piece_gets_a_printers_sheet():
    document = sheet(slab(), layer_height=0.05)
    rows = rows_of(document)
    assert rows["Layer height"] == "0.05 mm, or less"
    assert "45 degrees" in rows["Orientation"] and "0.092 mm" in rows["Orientation"]
    assert not any(word in document.text_content() for word in ("ball nose", "scallop", "Stock"))


@pytest.mark.parametrize(("low", "place"), [(60, "60 mm in front of"), (-60, "48 mm behind")])
def test_two_lenses_have_their_gap(low, place):
    rows = rows_of(sheet(slab(), slab("second", low=low)))
    assert rows["Gap"].startswith("48 mm") and place in rows["Place"]
    assert "Gap" not in rows_of(sheet(slab()))


def test_a_design_has_one_score():
    document = sheet(slab())
    assert document.xpath("//figcaption/text()")[1:] == [
        "Prediction: 32.6 dB",
        "As designed",
        "Index +0.03: -2.2 dB",
    ]


def test_the_sheet_gives_the_accuracy_the_edges_and_the_models_of_errors():
    scene = {"as_made": (Trial("Tool marks", GREY, -1.04),)}
    document = sheet(slab(), scene=scene, accuracy=2.4, waviness=0.5, has_dark_edges=True)
    rows = rows_of(document)
    assert "2.4 microns RMS costs the picture 3 dB" in rows["Accuracy"] and "Sawn" in rows["Edges"]
    assert "Tool marks: -1.0 dB" in document.xpath("//figcaption/text()")
    assert "These are models" in document.text_content()
    assert not {"Accuracy", "Edges", "Mask", "Shade"} & rows_of(sheet(slab())).keys()


def test_a_mask_is_named_first_and_drawn():
    document = sheet(slab(), mask=(150, 170))
    assert "must sit in a mask" in document.xpath("//h1/following-sibling::*[1]")[0].text
    assert "150 x 170 mm" in rows_of(document)["Mask"]
    assert len(document.xpath("//line[@class='screen']")) == 2


def test_a_mirrors_shade_is_named_first_and_drawn_between_the_sun_and_the_wall():
    axes = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])
    scene = {"onward": np.array([0, 1, -1]) / 2**0.5, "centre": np.array([0, 200, 210])}
    document = sheet(slab(), scene=scene | {"axes": axes}, needs_shade=True)
    assert "must lie in shade" in document.xpath("//h1/following-sibling::*[1]")[0].text
    ray, _, wall, screen = (
        np.array([[float(each.get(f"{k}{n}")) for k in "xy"] for n in (1, 2)])
        for each in list(document.iter("line"))[:4]
    )
    across = np.diff(ray, axis=0)[0] @ [(0, 1), (-1, 0)]
    low, high = np.sort(screen @ across)
    assert np.all((low < wall @ across) & (wall @ across < high))
    assert not low < ray[1] @ across < high


@pytest.mark.parametrize(("distance", "shade"), [(np.inf, 1), (300, 2)])
def test_a_mask_shades_all_of_a_picture_that_is_larger_than_the_piece(distance, shade):
    setting = Setting(
        *("f.png", GREY, GREY, 0.9, 0, "A light", np.array([0, 0, 1]), distance),
        *(np.array([40, 0, 300]), np.diag([-1, 1, -1]), (400, 300)),
    )
    spare = np.multiply(mask_size(slab(), [setting]), shade) - (480, 300)
    assert np.all((spare > 10) & (spare < 60))


@given(st.floats(5, 2000), st.floats(30, 5000), st.sampled_from([np.inf, 20, 300]))
def test_the_sketchs_labels_are_in_view_and_cover_nothing(width, throw, light_distance):
    parts = slab("a long name for a signet", width), slab("second", width, low=15)
    mask = (1.5 * width, 1.5 * width)
    (sketch,) = sheet(*parts, throw=throw, light_distance=light_distance, mask=mask).iter("svg")
    left, top, across, down = map(float, sketch.get("viewbox").split())
    boxes = []
    for text in sketch.iter("text"):
        x, y, half = float(text.get("x")), float(text.get("y")), 4 * len(text.text)
        boxes.append(np.array([(x - half, y - 12), (x + half, y + 3)]))
    assert np.all(np.array(boxes) >= (left, top))
    assert np.all(np.array(boxes) <= (left + across, top + down))
    solids = [
        np.sort([[float(each.get(f"{k}{n}")) for k in "xy"] for n in (1, 2)], axis=0)
        for each in sketch.xpath("line[@class='screen']")
    ] + [
        np.cumsum([[float(each.get(k)) for k in keys] for keys in ("xy", ("width", "height"))], 0)
        for each in sketch.iter("rect")
    ]
    assert len(solids) == 4
    for a, b in (*itertools.combinations(boxes, 2), *itertools.product(boxes, solids)):
        assert np.any(a[1] < b[0]) or np.any(b[1] < a[0])
