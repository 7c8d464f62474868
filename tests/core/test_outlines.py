"""A piece's outline from an SVG or a DXF file, as drawing programs save them."""

import ezdxf
import numpy as np
import pytest
import shapely
import trimesh
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reslrb_core import ReslrbError
from reslrb_core.geometry.polygons import area, prism
from reslrb_core.setups.outlines import read_outline

ELL = np.array([(0, 0), (60, 0), (60, 20), (20, 20), (20, 40), (0, 40)])


def svg(folder, body, head='width="100mm" height="100mm" viewBox="0 0 100 100"'):
    path = folder / "outline.svg"
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    path.write_text(f"<svg {namespaces} {head}>{body}</svg>")
    return path


def polygon(points):
    """SVG counts y downwards."""
    return f'<polygon points="{" ".join(f"{x},{100 - y}" for x, y in points)}"/>'


def dxf(folder, draw, units=4):
    document = ezdxf.new(units=units)
    draw(document.modelspace())
    document.saveas(folder / "outline.dxf")
    return folder / "outline.dxf"


def region(path, size=None):
    outer, *holes = read_outline(path, size, (100, 100))[0]
    return shapely.Polygon(outer, holes)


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
        ('<circle r="9"/><circle cx="50" r="9"/>', "2 separate shapes"),
        ("", "has no lines"),
        ("<text>Anna</text>", "Convert that to paths"),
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
