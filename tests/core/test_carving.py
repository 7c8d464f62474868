"""Slabs with an outline: their solids, and the bodies that stand for them in the tracer."""

import io

import drjit as dr
import mitsuba as mi
import numpy as np
import pytest
import trimesh
from blanks import blank_of, piece_of
from hypothesis import given, settings
from hypothesis import strategies as st
from trimesh.transformations import euler_matrix

from examples.gallery import meshes
from reslrb_core import ReslrbError
from reslrb_core.fabrication.stl import write_stl
from reslrb_core.geometry.mesh import Mesh
from reslrb_core.job.description import VertexGroup
from reslrb_core.scene.meshes import scene_of, to_shape
from reslrb_core.storage.fitted import read_fitted, write_fitted
from reslrb_core.storage.meshes import InstancedMesh
from reslrb_core.tracer.scene import Scene
from reslrb_core.tracer.shapes.slab import HeightField


def mesh_of(shape):
    return Mesh(np.array(shape.vertices), np.array(shape.faces))


BLANKS = {
    "disc": lambda: Mesh(**meshes.prism(meshes.circle())),
    "star": lambda: Mesh(**meshes.prism(meshes.circle([60, 15], 10))),
    "ring": lambda: mesh_of(trimesh.creation.annulus(20, 50, 10)),
}


def rough_heights(piece, shape=(161, 150)):
    random = np.random.default_rng(0)
    return [face.heights(0.3 * random.random(shape)) for face in piece.faces]


def roughened(piece):
    return piece.shape(rough_heights(piece))


def as_read_from_stl(solid):
    stream = io.BytesIO()
    write_stl(solid, stream)
    stream.seek(0)
    return trimesh.load_mesh(stream, "stl")


@pytest.mark.parametrize("side", ["auto", "both"])
@pytest.mark.parametrize("name", BLANKS)
def test_the_solid_is_closed_and_is_what_the_tracer_meets(name, side):
    blank = BLANKS[name]()
    piece = piece_of(blank, side=side)
    solid = roughened(piece).solid()
    read = as_read_from_stl(solid)
    assert read.is_volume and read.euler_number == as_read_from_stl(blank).euler_number
    assert read.volume > as_read_from_stl(blank).volume

    random = np.random.default_rng(1)
    directions = dr.normalize(mi.Vector3f(random.normal(size=(3, 20_000))))
    ray = mi.Ray3f(mi.Point3f(random.uniform(-60, 60, (3, 20_000))), directions)
    expected = scene_of([to_shape(InstancedMesh(solid.vertices, solid.faces))]).ray_intersect(ray)
    far_off = mi.load_dict({"type": "sphere", "center": [1e4, 0, 0]})
    faces = [HeightField.of_facets(mi.TensorXf(each)) for each in rough_heights(piece)]
    scene = Scene(scene_of([far_off])).with_shapes(piece.form(faces).shapes)
    found = scene.intersect(ray, False, mi.Bool(True))
    agree = dr.select(expected.is_valid(), dr.abs(found.t - expected.t) < 0.01, ~found.is_valid())
    assert expected.is_valid().numpy().mean() > 0.03
    assert agree.numpy().mean() > 0.999

    # A surface that passed through itself would be met from inside first.
    from_afar = mi.Ray3f(ray.o - 300 * directions, directions)
    first = scene_of([to_shape(InstancedMesh(solid.vertices, solid.faces))]).ray_intersect(
        from_afar
    )
    assert (dr.dot(first.n, directions) > 0.01).numpy().sum() <= 1


@settings(max_examples=15)
@given(st.lists(st.floats(15, 60), min_size=3, max_size=12), st.tuples(*[st.floats(-3, 3)] * 3))
def test_any_outline_in_any_pose_keeps_its_rim(radii, angles):
    outline, pose = meshes.circle(radii, len(radii)), euler_matrix(*angles)
    arrays = meshes.prism(outline)
    arrays["vertices"][[0, -1], :2] = 0
    piece = piece_of(
        Mesh(**arrays).transformed(pose), onward=pose[:3, :3] @ (0.3, 0, 1), side="both"
    )
    solid = roughened(piece).solid().transformed(np.linalg.inv(pose))
    assert as_read_from_stl(solid).is_volume
    x, y = outline.T
    area = (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
    assert np.abs(solid.area_vectors()[:, 2]).sum() / 2 == pytest.approx(area, rel=0.005)


def test_only_the_vertex_group_moves():
    disc = mesh_of(trimesh.Trimesh(**meshes.prism(meshes.circle(count=16))).subdivide().subdivide())
    may_move = np.hypot(*(disc.vertices[:, :2] - (10, 0)).T) < 30
    solid = roughened(piece_of(disc, may_move, group=VertexGroup("Lid", ""))).solid()
    assert as_read_from_stl(solid).is_volume
    is_outside = np.hypot(*(solid.vertices[:, :2] - (10, 0)).T) >= 30.5
    kept = {tuple(each) for each in disc.vertices[~may_move].tolist()}
    assert {tuple(each) for each in solid.vertices[is_outside].tolist()} <= kept
    assert kept <= {tuple(each) for each in solid.vertices.tolist()}


def test_only_flat_closed_pieces_with_upright_sides_are_slabs():
    disc, rod = BLANKS["disc"](), Mesh(**meshes.prism(meshes.circle(), top=120))
    assert blank_of(rod) is not None and blank_of(rod, np.array([0.8, 0, 0.6])) is None
    dome = meshes.dome()
    for mesh in (Mesh(dome["vertices"], dome["faces"]), Mesh(disc.vertices, disc.faces[1:])):
        assert blank_of(mesh) is None


def test_a_sheet_of_mirror_becomes_a_solid():
    sheet = Mesh(**meshes.sheet((0, 0, 0), (100, 0, 0), (0, 70, 0)))
    assert as_read_from_stl(roughened(piece_of(sheet, is_mirror=True)).solid()).is_volume


def test_a_group_without_faces_is_named():
    disc = BLANKS["disc"]()
    with pytest.raises(ReslrbError, match='"Lid" of "Piece" holds no face'):
        piece_of(disc, np.arange(len(disc.vertices)) == 0, group=VertexGroup("Lid", ""))


def test_a_carving_read_back_gives_the_same_solid(tmp_path):
    carving = roughened(piece_of(BLANKS["ring"](), side="both"))
    write_fitted(tmp_path / "fitted.npz", [carving])
    (read,) = read_fitted(tmp_path / "fitted.npz")
    assert np.array_equal(read.solid().vertices, carving.solid().vertices)
