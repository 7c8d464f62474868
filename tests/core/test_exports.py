"""Each format, read back by a library that shares nothing with ours."""

import re
from dataclasses import replace

import ezdxf
import numpy as np
import pytest
import shapely
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from open_cascade import StepSolid
from PIL import Image
from scipy.interpolate import BSpline
from trimesh.transformations import euler_matrix, translation_matrix

from reslrb_core import ReslrbError
from reslrb_core.fabrication.exports import Piece, export_pieces
from reslrb_core.fabrication.formats import FORMATS, chosen_format
from reslrb_core.fabrication.options import ExportOptions
from reslrb_core.geometry.carving import Carving
from reslrb_core.geometry.displacement import Displacement
from reslrb_core.geometry.measures import Measures
from reslrb_core.geometry.mesh import Mesh, moved
from reslrb_core.geometry.polygons import prism, rectangle
from reslrb_core.geometry.pose import placed
from reslrb_core.geometry.relief import Relief
from reslrb_core.geometry.spline import basis_at, knots_for
from reslrb_core.setups.outlines import ellipse

ANYWHERE = translation_matrix((40, -7, 300)) @ euler_matrix(0.3, 1, 2)


def height_at(x, y):
    return 8 + np.sin(x / 9) + 0.5 * np.cos(y / 7 + x / 30) + y / 40


def relief_over(size, points, to_world):
    """Its heights follow the plan, however its grid is turned."""
    flat = Relief(size, np.zeros(points), to_world)
    x, y, _ = np.moveaxis(moved(flat.points(), to_world), -1, 0)
    return replace(flat, heights=height_at(x, y))


X, Y = np.meshgrid(np.linspace(-50, 50, 121), np.linspace(-35, 35, 81))
RELIEF = Relief((100, 70), height_at(X, Y), ANYWHERE)
TOP, VOLUME = RELIEF.heights.max(), 100 * 70 * RELIEF.heights.mean()

OUTLINES = {
    "round": [ellipse((70, 70))],
    "oval with holes": [
        ellipse((80, 50)),
        ellipse((9, 9))[::-1] + np.array([20, 5]),
        rectangle((12, 8))[::-1] - np.array([15, 0]),
    ],
    "ell": [np.array([(-30, -30), (30, -30), (30, 0), (0, 0), (0, 30), (-30, 30.0)])],
}


def plate(name, is_two_sided=False):
    blank = prism(OUTLINES[name], 4)
    rises = blank.area_vectors()[:, 2]
    patches = np.where(rises > 0, 0, np.where((rises < 0) & is_two_sided, 1, -1))
    poses = [euler_matrix(0, 0, 0.4), translation_matrix((0, 0, 4)) @ euler_matrix(np.pi, 0, 0)]
    reliefs = [relief_over((100, 100), (101, 101), each) for each in poses[: 1 + is_two_sided]]
    return Carving(blank, patches, tuple(reliefs))


def exported(folder, kind, shape=RELIEF, name="Slab", polish=0, own_axes=None, **options):
    def no_scene():
        raise ReslrbError("There is no scene.")

    out, piece = folder / f"piece{FORMATS[kind].suffixes[0]}", Piece(name, shape, polish, own_axes)
    (result,) = export_pieces([piece], out, ExportOptions(kind, **options), no_scene)
    return result


def mesh_of(*arguments, **options):
    return trimesh.load_mesh(exported(*arguments, **options).path)


def face_of(solid):
    is_face = (solid.face_normals[:, 2] > 0.5) & (solid.triangles[..., 2].min(axis=1) > 5)
    return solid.triangles[is_face].reshape(-1, 3).T


@pytest.mark.parametrize("kind", ["stl", "3mf", "obj"])
def test_a_mesh_is_a_closed_solid_of_true_size_that_lies_on_its_back(tmp_path, kind):
    solid = mesh_of(tmp_path, kind)
    assert solid.is_volume and solid.volume == pytest.approx(VOLUME, rel=1e-3)
    assert solid.bounds == pytest.approx(np.array([(-50, -35, 0), (50, 35, TOP)]), abs=1e-4)
    x, y, z = face_of(solid)
    assert z == pytest.approx(height_at(x, y), abs=1e-4)


def test_a_plate_lies_square_to_the_axes_that_it_was_modelled_along(tmp_path):
    solid = mesh_of(tmp_path, "stl", placed(plate("ell"), ANYWHERE), own_axes=ANYWHERE[:3, :3].T)
    x, y, z = face_of(solid)
    assert z == pytest.approx(height_at(x, y), abs=5e-3)


def tumbler():
    """With a patch on its leaning wall."""
    profile = [(0, 0), (30, 0), (32, 18), (38, 72), (40, 90), (37, 90), (28, 8), (0, 8)]
    glass = trimesh.creation.revolve(np.array(profile, float), sections=48)
    blank = Mesh(np.array(glass.vertices), np.array(glass.faces))
    is_patch = (glass.face_normals[:, 0] > 0.9) & (glass.triangles_center[:, 0] > 0)
    is_patch &= np.abs(glass.triangles[..., 2] - 45).max(axis=1) < 28
    to_world = translation_matrix((0, 0, 45)) @ euler_matrix(0, np.pi / 2 + 0.11, 0)
    relief = Relief((120, 60), np.full((97, 49), 37.0), to_world)
    return Carving(blank, np.where(is_patch, 0, -1), (relief,))


@pytest.mark.parametrize("own_axes", [ANYWHERE[:3, :3].T, None])
def test_a_vessel_stands_on_its_foot_even_once_its_rotation_is_applied(tmp_path, own_axes):
    solid = mesh_of(tmp_path, "stl", placed(tumbler(), ANYWHERE), own_axes=own_axes)
    foot = solid.vertices[solid.vertices[:, 2] < 1e-3]
    assert np.ptp(foot, axis=0) == pytest.approx((60, 60, 0), abs=0.2)
    assert solid.bounds[0, 2] == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("name", ["Slab", "Ф'); #1=EVIL(\n\\X2\\ 😀"])
def test_a_slabs_step_is_one_valid_solid_with_the_designed_surface(tmp_path, name):
    path = exported(tmp_path, "step", name=name).path
    solid = StepSolid(path)
    assert solid.is_valid() and solid.volume() == pytest.approx(VOLUME, rel=2e-3)
    (face,) = solid.surfaces("BSpline")
    assert len(solid.surfaces()) == 6
    for u, v in np.random.default_rng(0).random((20, 2)):
        x, y, z = face.Value(u, v).Coord()
        assert (x, y, z) == pytest.approx((100 * u - 50, 70 * v - 35, height_at(x, y)), abs=1e-4)
    assert path.read_text("ascii").count("#1=") == 1


@pytest.mark.parametrize("is_two_sided", [False, True])
@pytest.mark.parametrize(("name", "sides"), [("round", 2), ("oval with holes", 8), ("ell", 6)])
def test_step_holds_any_outline_with_smooth_sides(tmp_path, name, sides, is_two_sided):
    shape = plate(name, is_two_sided)
    solid, mesh = StepSolid(exported(tmp_path, "step", shape).path), mesh_of(tmp_path, "stl", shape)
    assert solid.is_valid() and solid.volume() == pytest.approx(mesh.volume, rel=3e-3)
    assert len(solid.surfaces()) == sides + 2 and len(solid.surfaces("BSpline")) == 1 + is_two_sided
    assert len(solid.surfaces("Cylindrical")) == 2 * (name != "ell")
    again = solid.meshed(tmp_path / "again.stl", 0.05, 20)
    assert again.is_volume and again.bounds == pytest.approx(mesh.bounds, abs=0.1)


def bevelled(kind):
    """A disc whose flat top is shaped, within a chamfer."""
    profile = [(0, 0), (30, 0), (30, 5), (28, 7), (0, 7)]
    disc = trimesh.creation.revolve(np.array(profile, float), sections=24)
    blank, patches = (
        Mesh(np.array(disc.vertices), np.array(disc.faces)),
        (disc.face_normals[:, 2] > 0.9) - 1,
    )
    flat = Relief((60, 60), np.full((33, 33), 7.0), np.eye(4))
    bump = np.exp(-np.sum(flat.points()[..., :2] ** 2, axis=2) / 150)
    if kind is Displacement:
        return kind(
            blank, patches, (replace(flat, heights=7 + bump),), rest_heights=(flat.heights,)
        )
    return kind(blank, patches, (replace(flat, heights=8 + bump),))


@pytest.mark.parametrize("kind", [Carving, Displacement])
def test_step_and_dxf_hold_a_flat_backed_piece_whose_sides_are_not_upright(tmp_path, kind):
    shape = bevelled(kind)
    solid, mesh = StepSolid(exported(tmp_path, "step", shape).path), mesh_of(tmp_path, "stl", shape)
    assert solid.is_valid() and solid.volume() == pytest.approx(mesh.volume, rel=3e-3)
    (face,) = solid.surfaces("BSpline")
    assert face.Value(0.5, 0.5).Z() == pytest.approx(mesh.bounds[1, 2], abs=1e-3)
    assert "60 x 60 mm" in exported(tmp_path, "dxf", shape).notes[0]


def test_a_height_map_has_16_bits_and_states_its_scale(tmp_path):
    result = exported(tmp_path, "heightmap")
    image = Image.open(result.path)
    assert image.mode == "I;16" and result.notes == (image.text["Description"],)
    assert heights_in(image) == pytest.approx(height_at(X, Y), abs=1e-4)


def heights_in(image):
    low, high = (float(word) for word in image.text["Description"].split()[2:8:4])
    return low + np.array(image)[::-1] / 65535 * (high - low)


def test_a_plates_height_map_is_square_to_it_and_black_around_it(tmp_path):
    heights = heights_in(Image.open(exported(tmp_path, "heightmap", plate("ell")).path))
    x, y = np.meshgrid(*(np.linspace(-30, 30, count) for count in heights.shape[::-1]))
    assert not heights[np.minimum(x, y) > 0.5].any()
    is_inside = (np.minimum(x, y) < -0.5) & (np.maximum(abs(x), abs(y)) < 29.5)
    assert heights[is_inside] == pytest.approx(height_at(x, y)[is_inside], abs=1e-3)


@pytest.mark.parametrize("name", OUTLINES)
def test_dxf_is_the_outline_in_millimetres(tmp_path, name):
    drawing = ezdxf.readfile(exported(tmp_path, "dxf", plate(name)).path)
    assert drawing.header["$INSUNITS"] == ezdxf.units.MM and not drawing.audit().has_errors
    paths = map(ezdxf.path.make_path, drawing.modelspace())
    rings = [shapely.LineString([p.vec2 for p in each.flattening(0.001)]) for each in paths]
    assert all(each.is_closed for each in rings)
    wanted = shapely.Polygon(OUTLINES[name][0], OUTLINES[name][1:])
    found = shapely.build_area(shapely.MultiLineString(rings))
    assert (found ^ wanted).area < 1e-3 * wanted.area


def test_the_piece_fits_into_its_mould(tmp_path):
    mould = mesh_of(tmp_path, "stl", negative=True)
    x, y, z = face_of(mould)
    assert mould.is_volume
    assert z + height_at(-x, y) == pytest.approx(TOP + RELIEF.heights.min(), abs=1e-4)


@pytest.mark.parametrize("name", ["slab", *OUTLINES])
def test_a_mould_with_walls_holds_the_piece_and_its_shrinkage(tmp_path, name):
    shape = RELIEF if name == "slab" else plate(name)
    piece, options = mesh_of(tmp_path, "obj", shape), {"negative": True, "walls": 6, "shrinkage": 4}
    mould = mesh_of(tmp_path, "stl", shape, **options)
    assert mould.is_volume and mould.extents[:2] == pytest.approx(
        piece.extents[:2] / 0.96 + 12, 1e-3
    )
    hollow = mould.extents.prod() - mould.volume
    assert hollow * 0.96**3 == pytest.approx(piece.volume, rel=1e-4)
    solid = StepSolid(exported(tmp_path, "step", shape, **options).path)
    assert solid.is_valid() and solid.volume() == pytest.approx(mould.volume, rel=2e-3)
    heights = heights_in(Image.open(exported(tmp_path, "heightmap", shape, **options).path))
    assert heights.mean() * mould.extents[:2].prod() == pytest.approx(mould.volume, rel=0.02)


def test_the_mould_of_a_round_piece_always_has_walls(tmp_path):
    assert mesh_of(tmp_path, "stl", plate("round"), negative=True).extents[0] == pytest.approx(80)


@pytest.mark.parametrize("kind", ["step", "heightmap", "dxf"])
def test_a_vessel_is_offered_the_mesh_formats_and_leaves_no_file(tmp_path, kind):
    with pytest.raises(ReslrbError, match=r'flat back.*"Cup" does not.*stl, 3mf or obj'):
        exported(tmp_path, kind, tumbler(), "Cup")
    assert not any(tmp_path.iterdir())


def test_a_mesh_has_only_the_triangles_that_its_polish_and_its_ripples_need(tmp_path):
    def triangles(shape, polish):
        return len(mesh_of(tmp_path, "stl", shape, polish=polish, overwrite=True).faces)

    rippled = replace(RELIEF, heights=RELIEF.heights + 0.3 * np.sin(1.1 * X))
    assert triangles(RELIEF, 0) == len(RELIEF.solid().faces)
    assert triangles(RELIEF, 2.5) < 0.16 * triangles(RELIEF, 0)
    assert triangles(rippled, 2.5) > 1.5 * triangles(RELIEF, 2.5)


@pytest.mark.parametrize("shape", [RELIEF, plate("round")])
def test_a_mesh_comes_close_under_its_limit_on_triangles(tmp_path, shape):
    solid = mesh_of(tmp_path, "stl", shape, max_triangles=6000)
    assert solid.is_volume and 5000 < len(solid.faces) <= 6000
    x, y, z = face_of(solid)
    assert z == pytest.approx(height_at(x, y), abs=0.01)


@pytest.mark.parametrize(
    ("kind", "most"), [("stl", 0.4), ("3mf", 0.1), ("obj", 0.3), ("step", 0.3)]
)
def test_a_file_comes_close_under_its_limit_on_size(tmp_path, kind, most):
    result = exported(tmp_path, kind, max_mb=most)
    assert 0.8 * most < result.path.stat().st_size / 1e6 <= most
    assert "could not be traced. There is no scene." in result.notes[-1]


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("stl", {"max_triangles": 100}, r"within --max-triangles 100, .* takes [\d,]+ triangles"),
        ("step", {"max_mb": 0.001}, "within --max-mb 0.001, .* Raise the limit"),
        ("step", {"max_triangles": 9000}, "holds no triangles"),
        ("stl", {"max_mb": float("nan")}, "--max-mb is nan"),
        ("stl", {"walls": 3}, "--negative"),
        ("stl", {"shrinkage": 100}, "--shrinkage is 100"),
    ],
)
def test_what_cannot_be_met_is_named_and_leaves_no_file(tmp_path, kind, options, message):
    with pytest.raises(ReslrbError, match=message):
        exported(tmp_path, kind, **options)
    assert not any(tmp_path.iterdir())


def test_the_name_gives_the_format_and_may_not_contradict_it(tmp_path):
    assert chosen_format(None, tmp_path / "b.3MF") == "3mf"
    assert (
        chosen_format(None, tmp_path / "b.stp")
        == chosen_format("step", tmp_path / "v1.2")
        == "step"
    )
    for kind, name in (("heightmap", "x.step"), ("stl", "x.ply"), (None, "x.txt")):
        with pytest.raises(ReslrbError, match=f"{re.escape(name)}.*--format"):
            chosen_format(kind, tmp_path / name)


def test_no_file_is_replaced_unasked(tmp_path):
    (tmp_path / "piece.stl").write_text("mine")
    with pytest.raises(ReslrbError, match=r"piece\.stl.* exists.*--overwrite"):
        exported(tmp_path, "stl")
    assert (tmp_path / "piece.stl").read_text() == "mine"
    assert mesh_of(tmp_path, "stl", overwrite=True).is_volume


@given(st.integers(4, 40), st.lists(st.floats(0, 1), min_size=1, max_size=9))
def test_the_splines_basis_is_scipys(count, places):
    wanted = BSpline.design_matrix(places, knots_for(count), 3).toarray()
    assert basis_at(np.array(places), count) == pytest.approx(wanted, abs=1e-9)


@given(st.floats(2, 500), st.floats(0, np.pi))
def test_the_tightest_hollow_of_a_trough_in_any_direction(radius, angle):
    trough = 10 + (X * np.cos(angle) + Y * np.sin(angle)) ** 2 / (2 * radius)
    hollow = Measures.of(Relief((100, 70), trough, np.eye(4))).tightest_hollow
    assert radius <= hollow < 1.02 * radius
    assert Measures.of(Relief((100, 70), 2e3 - trough, np.eye(4))).tightest_hollow > 1e4
