"""A piece's outline from an SVG or a DXF file, as drawing programs save them."""

import numpy as np
import pytest
import shapely
import trimesh
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from drawings import CASES, dxf, polygon, region, svg
from reslrb_core import ReslrbError
from reslrb_core.geometry.polygons import area, prism
from reslrb_core.setups.outlines import described, read_outline

ELL = np.array([(0, 0), (60, 0), (60, 20), (20, 20), (20, 40), (0, 40)])


def centred(points):
    return shapely.Polygon(points - (points.min(axis=0) + points.max(axis=0)) / 2)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 999), st.integers(5, 30), st.sampled_from(["svg", "polyline", "lines"]))
def test_any_star_keeps_its_size_and_its_handedness_and_gives_a_solid(tmp_path, seed, count, kind):
    random = np.random.default_rng(seed)
    ways = random.uniform(10, 45, count) * np.exp(2j * np.pi * np.arange(count) / count)
    points = np.column_stack([ways.real, ways.imag])[:: random.choice([-1, 1])] + 50

    def loose_lines(space):
        for index in random.permutation(count):
            ends = points[[index - 1, index]] + random.normal(0, 1e-4, (2, 2))
            space.add_line(*random.permutation(ends).tolist())

    path = {
        "svg": lambda: svg(tmp_path, polygon(points)),
        "polyline": lambda: dxf(tmp_path, lambda s: s.add_lwpolyline(points.tolist(), close=True)),
        "lines": lambda: dxf(tmp_path, loose_lines),
    }[kind]()
    loops, warnings = read_outline(path, None, (100, 100))
    wanted, solid = centred(points), trimesh.Trimesh(**vars(prism(loops, 3)))
    assert not warnings and (shapely.Polygon(loops[0]) ^ wanted).area < 1e-3 * wanted.area
    assert solid.is_volume and solid.volume == pytest.approx(3 * wanted.area, rel=1e-3)


def test_holes_curves_transforms_and_units(tmp_path):
    ring = '<g transform="translate(50 50) scale(2)"><circle r="20"/><circle cx="8" r="3"/></g>'

    def in_inches(space):
        space.add_circle((0, 0), 40 / 25.4)
        space.add_circle((16 / 25.4, 0), 6 / 25.4)

    for path in (svg(tmp_path, ring), dxf(tmp_path, in_inches, units=1)):
        outer, hole = read_outline(path, None, (100, 100))[0]
        assert (area(outer), area(hole)) == pytest.approx((np.pi * 1600, -np.pi * 36), rel=1e-3)
        assert shapely.Polygon(hole).centroid.coords[0] == pytest.approx((16, 0), abs=0.01)


def test_a_size_scales_an_outline_and_never_stretches_it(tmp_path):
    path = svg(tmp_path, polygon(ELL))
    for size in ((30, 30), (30, None), (None, 20), (99, 20)):
        assert (region(path, size) ^ centred(ELL / 2)).area < 0.01


def test_a_drawing_without_a_unit_says_which_size_it_got(tmp_path):
    path = svg(tmp_path, polygon(ELL), 'viewBox="0 0 100 100"')
    assert "100 x 66.67 mm. --size" in read_outline(path, None, (100, 100))[1][0]


def nested_copies(levels):
    groups = "".join(
        f'<g id="g{n + 1}">' + f'<use xlink:href="#g{n}"/>' * 10 + "</g>" for n in range(levels)
    )
    return f'<circle id="g0" r="9"/>{groups}'


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<path d="M0 0H50V50" stroke="black" fill="none"/>', "is open .* Close it"),
        (polygon([(0, 0), (50, 50), (50, 0), (0, 50)]), "crosses or touches itself. Unite"),
        ('<circle cx="9" cy="9" r="9"/><circle cx="50" cy="9" r="9"/>', "2 separate shapes"),
        ("", "has no lines"),
        ('<text y="20">Anna</text>', "Convert that to paths"),
        ('<use xlink:href="other.svg#a"/>', "links to another file"),
        (nested_copies(9), "more than 100000 elements"),
        ("<g>" * 200 + "</g>" * 200, "nested more than"),
        ("<g>", "is damaged"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_no_outline_is_named_with_a_remedy(tmp_path, body, message):
    with pytest.raises(ReslrbError, match=f"outline.svg.*{message}"):
        region(svg(tmp_path, body))


def test_an_open_dxf_and_one_that_is_too_large(tmp_path):
    with pytest.raises(ReslrbError, match="is open"):
        region(dxf(tmp_path, lambda space: space.add_lwpolyline(ELL.tolist())))
    with open(tmp_path / "large.dxf", "wb") as stream:
        stream.truncate(21 * 10**6)
    with pytest.raises(ReslrbError, match="the limit is 20"):
        region(tmp_path / "large.dxf")


@pytest.mark.parametrize(
    ("name", "size", "wanted", "holes"),
    [
        ("widthonly.svg", (60, 40), 2400, 0),
        ("symbol-in-defs.svg", (60, 40), 2400, 0),
        ("z.svgz", (60, 40), 2400, 0),
        ("clipped-to-circle.svg", (40, 40), 400 * np.pi, 0),
        ("figma-mask.svg", (40, 40), 400 * np.pi, 0),
        ("white-background.svg", (60, 40), 600 * np.pi, 0),
        ("h80.svg", (100, 100), 10_000 - 80 * 9 * np.pi, 80),
        ("defpoints.dxf", (60, 40), 2400, 0),
        ("invisible.dxf", (60, 40), 2400, 0),
        ("deg1.dxf", (60, 40), 2400, 0),
        # A uniform cubic B-spline around a rectangle encloses 61 / 90 of it.
        ("periodic.dxf", (55, 110 / 3), 2400 * 61 / 90, 0),
    ],
)
def test_an_outline_is_what_the_drawing_shows(name, size, wanted, holes):
    found = region(CASES / name)
    assert np.multiply(found.bounds[2:], 2) == pytest.approx(size, abs=0.005)
    assert found.area == pytest.approx(wanted, rel=5e-4) and len(found.interiors) == holes


def test_the_border_of_a_sheet_is_named_and_can_be_confirmed_as_the_piece():
    with pytest.raises(ReslrbError, match=r"a4-border.* border of the size of A4.*--size 297x210"):
        region(CASES / "a4-border.dxf")
    assert region(CASES / "a4-border.dxf", (297, 210)).area == pytest.approx(297 * 210 - 2400)


def test_the_size_and_the_holes_are_told():
    plain, holed = (read_outline(CASES / n, None, (9, 9))[0] for n in ("deg1.dxf", "h80.svg"))
    assert described(plain) == "The outline is 60 x 40 mm, with no hole."
    assert described(holed[:2]) == "The outline is 100 x 100 mm, with 1 hole of 6 x 6 mm."
    assert "with 80 holes" in described(holed)


def test_no_warning_holds_the_folder(tmp_path):
    (folder := tmp_path / "Client Smith").mkdir()
    (warning,) = read_outline(svg(folder, polygon(ELL), 'viewBox="0 0 100 100"'), None, (9, 9))[1]
    assert '"outline.svg"' in warning and "Smith" not in warning
