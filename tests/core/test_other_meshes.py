"""Meshes from other tools give the solid of a clean one, or a message."""

import json

import numpy as np
import pytest
import trimesh
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import html
from trimesh.transformations import rotation_matrix

from reslrb_core import ReslrbError
from reslrb_core.cli import main
from reslrb_core.fabrication.three_mf import write_3mf
from reslrb_core.geometry.relief import Relief
from reslrb_core.setups.mesh_import import place

X, Y = np.meshgrid(*[np.linspace(-50, 50, 17)] * 2)
HEIGHTS = 10 + np.exp(-((X - 12.5) ** 2 + (Y - 25) ** 2) / 500)
SOLID = Relief((100, 100), HEIGHTS - HEIGHTS.min() + 10, np.eye(4)).solid()
LENS = trimesh.Trimesh(SOLID.vertices, SOLID.faces)
IS_FACE, IS_BACK = LENS.face_normals[:, 2] > 0.5, LENS.face_normals[:, 2] < -0.5
in_one_folder = settings(
    max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def saved(folder, mesh=LENS, name="lens.obj", kind=None):
    mesh.export(folder / name, kind)
    return folder / name


def with_faces(faces):
    return trimesh.Trimesh(LENS.vertices, faces, process=False)


def assert_is_the_lens(placed):
    points = placed.solid.vertices
    assert points[points[:, 2].argmax(), :2] == pytest.approx((12.5, 25), abs=1e-3)
    assert placed.solid.volumes().sum() == pytest.approx(LENS.volume, rel=1e-5)
    assert (*placed.size, placed.thickness) == pytest.approx((100, 100, 10), abs=1e-3)
    assert (
        placed.solid.area_vectors()[points[placed.solid.faces, 2].max(axis=1) < 1e-3, 2] < 0
    ).all()


@pytest.mark.parametrize("kind", ["obj", "stl", "stl_ascii", "ply", "3mf", "off"])
@pytest.mark.parametrize("way", [1, -1])
def test_each_format_right_side_out(tmp_path, kind, way):
    placed = place(saved(tmp_path, with_faces(LENS.faces[:, ::way]), f"lens.{kind[:3]}", kind))
    assert_is_the_lens(placed)
    assert not placed.warnings and "100 x 100 x 11 mm" in placed.reading


def test_stl_with_padding_or_in_capitals_with_a_latin_name(tmp_path):
    text = LENS.export(file_type="stl_ascii").upper().replace("SOLID", "SOLID Größe")
    for content in (LENS.export(file_type="stl") + bytes(2), text.encode("latin-1")):
        (tmp_path / "lens.stl").write_bytes(content)
        assert_is_the_lens(place(tmp_path / "lens.stl"))


def test_our_own_3mf(tmp_path):
    with open(tmp_path / "piece.3mf", "wb") as stream:
        write_3mf(SOLID, stream)
    assert_is_the_lens(place(tmp_path / "piece.3mf"))


@pytest.mark.parametrize("scale", [1, 0.001])
def test_gltf_in_its_own_metres_or_in_millimetres(tmp_path, scale):
    placed = place(saved(tmp_path, LENS.copy().apply_scale(scale), "lens.glb"))
    assert_is_the_lens(placed)
    assert ["--units" in each for each in placed.warnings] == [True] * (scale == 1)


def test_a_base_that_is_turned_inside_out(tmp_path):
    faces = np.where(IS_BACK[:, None], LENS.faces[:, ::-1], LENS.faces)
    assert_is_the_lens(place(saved(tmp_path, with_faces(faces))))


def test_t_junctions(tmp_path):
    split = LENS.subdivide(np.flatnonzero(IS_BACK))
    assert not split.is_watertight
    assert_is_the_lens(place(saved(tmp_path, split)))


@pytest.mark.parametrize(("degrees", "looks"), [(-90, "+y"), (180, "-z")])
def test_another_pose_is_turned_with_a_note(tmp_path, degrees, looks):
    turned = LENS.copy().apply_transform(rotation_matrix(np.radians(degrees), (1, 0, 0)))
    placed = place(path := saved(tmp_path, turned))
    assert_is_the_lens(placed)
    assert f"looks to {looks}" in placed.warnings[0] and "--face" in placed.warnings[0]
    assert not place(path, face=looks).warnings


def test_inches_and_metres_are_named_until_the_units_are_given(tmp_path):
    path = saved(tmp_path, LENS.copy().apply_scale(1 / 25.4 * 2))
    placed = place(path)
    assert "7.874 x 7.874" in placed.reading and "--units" in placed.warnings[0]
    assert place(path, units="in").size == pytest.approx((200, 200))
    with pytest.raises(ReslrbError, match=r"lens\.obj.*hardly millimetres.*--units"):
        place(path := saved(tmp_path, LENS.copy().apply_scale(0.001)))
    assert_is_the_lens(place(path, scale=1000))


def test_a_mere_face_gets_a_back_and_a_solid_with_a_hole_is_refused(tmp_path):
    placed = place(saved(tmp_path, with_faces(LENS.faces[IS_FACE])))
    assert_is_the_lens(placed)
    assert "--thickness" in placed.warnings[0]
    with pytest.raises(ReslrbError, match="is open along 3 edges"):
        place(saved(tmp_path, with_faces(LENS.faces[:-1])))


@in_one_folder
@given(st.sampled_from(["stl", "ply", "3mf", "glb"]), st.floats(0, 0.9), st.binary(max_size=8))
def test_a_damaged_mesh_is_named(tmp_path, kind, share, junk):
    content = (path := saved(tmp_path, name=f"lens.{kind}")).read_bytes()
    path.write_bytes(content[: int(share * len(content))] + junk)
    with pytest.raises(ReslrbError, match=f"lens.{kind}"):
        place(path)


def test_an_obj_may_have_quads_and_count_backwards(tmp_path):
    corners = ("0 0 0", "90 0 0", "90 90 0", "0 90 0", "0 0 9 # the tip")
    text = "".join(f"v {each}\r\n" for each in corners)
    text += "vn 0 0 1\nf 4//1 3//1 2//1 1//1\nf 1 2 -1\nf 2 3 -1\nf 3 4 -1\nf 4 1 -1"
    (tmp_path / "a.obj").write_text(text, "utf-8-sig")
    assert place(tmp_path / "a.obj").solid.volumes().sum() == pytest.approx(90 * 90 * 3)


@pytest.mark.slow
def test_a_preview_prints_what_it_read_and_its_sheet_has_the_traced_distance(tmp_path, capsys):
    out = tmp_path / "out"
    assert main(["preview", str(saved(tmp_path)), "--out", str(out), "--throw", "30cm"]) == 0
    assert "100 x 100 x 11 mm, and its shaped face looks to +z" in capsys.readouterr().out
    (target,) = json.loads((out / "job.json").read_text())["targets"]
    assert target["view"]["placement"]["centre"] == pytest.approx((0, 0, 310))
    (wall,) = html.parse(out / "sheet.html").xpath("//tr[th='Wall']/td/text()")
    assert wall == "310 mm from the middle of the piece's back, and parallel to it"
