"""DXF outlines as CAD programs write them."""

import ezdxf
import numpy as np
import pytest
import shapely
from ezdxf.xclip import XClip
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import BSpline, CubicSpline

from drawings import CASES, dxf, region, warnings_of
from reslrb_core import ReslrbError

CORNERS = [(0, 0), (60, 0), (60, 40), (0, 40)]


def plate(space, **attributes):
    return space.add_lwpolyline(CORNERS, close=True, dxfattribs=attributes)


def hole(space, **attributes):
    return space.add_circle((20, 20), 5, dxfattribs=attributes)


def hole_in_a_block(space, **attributes):
    hole(space.doc.blocks.new("hole"))
    return space.add_blockref("hole", (0, 0), dxfattribs=attributes)


def with_a_plate(folder, draw):
    return dxf(folder, lambda space: (plate(space), draw(space)))


UNPRINTED = {
    "a layer that is off": lambda s: (s.doc.layers.add("Aid").off(), hole(s, layer="AID")),
    "a frozen layer": lambda s: (s.doc.layers.add("Aid").freeze(), hole(s, layer="Aid")),
    "a layer that does not plot": lambda s: (s.doc.layers.add("A", plot=False), hole(s, layer="A")),
    "a block on Defpoints": lambda s: hole_in_a_block(s, layer="DEFPOINTS"),
    "an invisible block": lambda s: hole_in_a_block(s, invisible=1),
    "paper space": lambda s: hole(s.doc.paperspace()),
    "construction lines": lambda s: (s.add_xline((0, 9), (1, 0)), s.add_point((5, 5))),
    "a hatch of the piece": lambda s: s.add_hatch().paths.add_polyline_path(CORNERS[::-1]),
    "an empty text": lambda s: s.add_text(" "),
}


@pytest.mark.parametrize("name", UNPRINTED)
def test_what_adds_no_printed_line_is_no_hole(tmp_path, name):
    assert region(with_a_plate(tmp_path, UNPRINTED[name])).area == pytest.approx(2400)


@pytest.mark.parametrize(
    "draw",
    [
        lambda space: space.add_linear_dim((0, 50), (0, 40), (60, 40)).render(),
        lambda space: hole(space, linetype="CENTER2"),
    ],
)
def test_dimensions_and_centre_lines_are_left_out_with_a_warning(tmp_path, draw):
    path = with_a_plate(tmp_path, draw)
    assert region(path).area == pytest.approx(2400) and "left out" in warnings_of(path)


def test_a_border_inside_the_margins_of_a_sheet_is_named(tmp_path):
    border = [(-50, -50), (217, -50), (217, 140), (-50, 140)]
    on_its_layer = {"close": True, "dxfattribs": {"layer": "Border"}}
    said = warnings_of(with_a_plate(tmp_path, lambda s: s.add_lwpolyline(border, **on_its_layer)))
    assert 'layer "Border"' in said and "plate with a hole" in said


def test_a_piece_that_is_only_a_hatch(tmp_path):
    def draw(space):
        space.add_hatch().paths.add_polyline_path(CORNERS)
        hole(space)

    assert region(dxf(tmp_path, draw)).area == pytest.approx(2400 - 25 * np.pi, rel=1e-4)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda s: s.add_mtext("Anna"), "holds text"),
        (lambda s: hole_in_a_block(s).add_attrib("NAME", "Anna"), "holds text"),
        (lambda s: s.add_3dface(CORNERS), "holds a 3DFACE"),
        (lambda s: s.add_polyface().append_face(CORNERS), "holds a POLYLINE"),
        (lambda s: XClip(hole_in_a_block(s)).set_block_clipping_path(CORNERS), "clipped"),
        (lambda s: hole_in_a_block(s).grid((999, 999), (1, 1)), "more than 10000 lines"),
        (lambda s: s.add_lwpolyline(np.ones((31_000, 2)).tolist()), "more than 30000 points"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(tmp_path, draw, message):
    with pytest.raises(ReslrbError, match=message):
        region(with_a_plate(tmp_path, draw))


def test_text_is_refused():
    with pytest.raises(ReslrbError, match=r"text\.dxf.* holds text"):
        region(CASES / "text.dxf")


@pytest.mark.parametrize(("version", "kind"), [("R12", "asc"), ("R2018", "bin")])
def test_old_and_binary_files_with_bulges(tmp_path, version, kind):
    document = ezdxf.new(version, units=4)
    slot = [(0, 0, 0), (40, 0, 1), (40, 20, 0), (0, 20, 1)]
    document.modelspace().add_polyline2d(slot, "xyb", close=True)
    document.saveas(tmp_path / "a.dxf", fmt=kind)
    assert region(tmp_path / "a.dxf").area == pytest.approx(800 + 100 * np.pi, rel=2e-4)


def around(random, count):
    ways = random.uniform(30, 45, count) * np.exp(2j * np.pi * np.arange(count) / count)
    return np.column_stack([ways.real, ways.imag])


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 5), st.booleans(), st.booleans())
def test_any_spline_against_scipy(tmp_path_factory, seed, degree, is_periodic, is_rational):
    random, count = np.random.default_rng(seed), 8
    order = np.arange(count + (degree if is_periodic else 1)) % count
    points = around(random, count)[order]
    weights = random.uniform(0.5, 2, count)[order] if is_rational else np.ones(len(order))
    if is_periodic:
        knots = 7 + np.cumsum(np.resize(random.uniform(0.5, 2, count), len(order) + degree + 1))
    else:
        knots = np.pad(np.cumsum(random.uniform(0.5, 2, len(order) - degree + 1)), degree, "edge")

    def draw(space):
        spline = space.add_spline(degree=degree)
        spline.control_points, spline.knots, spline.closed = points.tolist(), knots, is_periodic
        spline.weights = weights if is_rational else []

    curve = BSpline(knots, np.column_stack([points * weights[:, None], weights]), degree)
    on_it = curve(np.linspace(knots[degree], knots[-degree - 1], 20_000))
    wanted = shapely.Polygon(on_it[:, :2] / on_it[:, 2:]).area
    assert region(dxf(tmp_path_factory.mktemp("d"), draw)).area == pytest.approx(wanted, rel=5e-4)


def test_a_closed_spline_through_points_is_smooth_all_round(tmp_path):
    points = around(np.random.default_rng(0), 5)

    def draw(space):
        space.add_spline(points.tolist()).closed = True

    loop = np.vstack([points, points[:1]])
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(loop, axis=0), axis=1)))
    wanted = CubicSpline(along, loop, bc_type="periodic")(np.linspace(0, along[-1], 5000))
    assert region(dxf(tmp_path, draw)).area == pytest.approx(shapely.Polygon(wanted).area, rel=5e-4)


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([(1, 25.4), (4, 1), (5, 10), (6, 1000)]))
def test_the_area_is_true_under_any_units_and_nested_blocks(tmp_path_factory, seed, units):
    random, (code, millimetres) = np.random.default_rng(seed), units
    scales = random.uniform(0.7, 1.5, (random.integers(1, 4), 2))
    scales *= random.choice([-1, 1], scales.shape)
    scales[-1] /= millimetres

    def draw(space):
        block = space.doc.blocks.new("part")
        plate(block), hole(block), block.add_ellipse((45, 20), (0, 8), 0.5)
        for level, (x, y) in enumerate(scales):
            outer = space if level == len(scales) - 1 else space.doc.blocks.new(f"b{level}")
            pose = {"xscale": x, "yscale": y, "rotation": random.uniform(0, 360)}
            outer.add_blockref(block.name, random.uniform(-9, 9, 2).tolist(), pose)
            block = outer

    wanted = (2400 - 57 * np.pi) * abs(scales.prod()) * millimetres**2
    path = dxf(tmp_path_factory.mktemp("d"), draw, code)
    assert region(path).area == pytest.approx(wanted, rel=5e-4)


def test_padded_lines_and_a_layer_name_in_a_code_page(tmp_path):
    content = (CASES / "invisible.dxf").read_bytes().replace(b"Defpoints", b"Ma\xdfe")
    (tmp_path / "a.dxf").write_bytes(b"  \r\n".join(content.splitlines()))
    assert region(tmp_path / "a.dxf").area == pytest.approx(2400)
