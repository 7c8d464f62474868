"""Each format, read back by a library that shares nothing with ours."""

import numpy as np
import pytest
import trimesh
from blanks import blank_of
from hypothesis import given
from hypothesis import strategies as st
from OCP.BRep import BRep_Tool
from OCP.BRepCheck import BRepCheck_Analyzer
from OCP.BRepGProp import BRepGProp
from OCP.GProp import GProp_GProps
from OCP.STEPControl import STEPControl_Reader
from OCP.TopAbs import TopAbs_FACE, TopAbs_SOLID
from OCP.TopExp import TopExp_Explorer
from OCP.TopoDS import TopoDS
from PIL import Image
from trimesh.transformations import euler_matrix

from examples.gallery import meshes
from reslrb_core import ReslrbError
from reslrb_core.fabrication.exports import export_shapes
from reslrb_core.geometry.measures import Measures
from reslrb_core.geometry.mesh import Mesh
from reslrb_core.geometry.relief import Relief


def height_at(x, y):
    return 8 + np.sin(x / 9) + 0.5 * np.cos(y / 7 + x / 30) + y / 40


X, Y = np.meshgrid(np.linspace(-50, 50, 121), np.linspace(-35, 35, 81))
RELIEF = Relief((100, 70), height_at(X, Y), euler_matrix(0.3, 1, 2))
TOP, VOLUME = RELIEF.heights.max(), 100 * 70 * RELIEF.heights.mean()


def exported(folder, kind, shape=RELIEF, name="Slab", negative=False):
    (result,) = export_shapes({name: shape}, kind, folder / f"piece.{kind}", negative, False)
    return result


def carved(arrays, **free):
    return blank_of(Mesh(**arrays), **free).with_heights(0, np.full((65, 65), 12.0))


@pytest.mark.parametrize("kind", ["stl", "3mf", "obj"])
def test_a_mesh_is_a_closed_solid_of_true_size_that_lies_on_its_back(tmp_path, kind):
    solid = trimesh.load_mesh(exported(tmp_path, kind).path)
    assert solid.is_volume and solid.volume == pytest.approx(VOLUME, rel=1e-3)
    assert solid.bounds == pytest.approx(np.array([(-50, -35, 0), (50, 35, TOP)]), abs=1e-4)
    face = solid.triangles[solid.face_normals[:, 2] > 0.1]
    assert face[..., 2] == pytest.approx(height_at(face[..., 0], face[..., 1]), abs=1e-4)


def parts_of(shape, kind):
    explorer = TopExp_Explorer(shape, kind)
    while explorer.More():
        yield explorer.Current()
        explorer.Next()


@pytest.mark.parametrize("name", ["Slab", "Ф'); #1=EVIL(\n\\X2\\ 😀"])
def test_step_is_one_valid_smooth_solid(tmp_path, name):
    reader, path = STEPControl_Reader(), exported(tmp_path, "step", name=name).path
    reader.ReadFile(str(path))
    reader.TransferRoots()
    (solid,) = parts_of(reader.OneShape(), TopAbs_SOLID)
    assert BRepCheck_Analyzer(solid).IsValid()
    properties = GProp_GProps()
    BRepGProp.VolumeProperties_s(solid, properties)
    assert properties.Mass() == pytest.approx(VOLUME, rel=2e-3)

    surfaces = [BRep_Tool.Surface_s(TopoDS.Face(each)) for each in parts_of(solid, TopAbs_FACE)]
    (face,) = (each for each in surfaces if each.DynamicType().Name() == "Geom_BSplineSurface")
    assert len(surfaces) == 6
    for u, v in np.random.default_rng(0).random((20, 2)):
        x, y, z = face.Value(u, v).Coord()
        assert (x, y, z) == pytest.approx((100 * u - 50, 70 * v - 35, height_at(x, y)), abs=1e-4)
    assert path.read_text("ascii").count("#1=") == 1


def test_step_says_what_its_smooth_face_loses(tmp_path):
    (blacks,) = exported(tmp_path, "step").notes
    assert "true blacks" in blacks
    (tmp_path / "piece.step").unlink()
    grain = np.random.default_rng(0).normal(0, 0.01, X.shape)
    rough = Relief((100, 70), RELIEF.heights + grain, np.eye(4))
    assert "cutter radius" in exported(tmp_path, "step", rough).notes[-1]


def test_a_height_map_has_16_bits_and_states_its_scale(tmp_path):
    result = exported(tmp_path, "heightmap")
    image = Image.open(result.path)
    low, high = (float(word) for word in image.text["Description"].split()[2:8:4])
    assert image.mode == "I;16" and result.notes == (image.text["Description"],)
    heights = low + np.array(image) / 65535 * (high - low)
    assert heights == pytest.approx(height_at(X, Y)[::-1], abs=1e-4)


def test_the_piece_fits_into_its_mould(tmp_path):
    mould = trimesh.load_mesh(exported(tmp_path, "stl", negative=True).path)
    x, y, z = mould.triangles[mould.face_normals[:, 2] > 0.1].reshape(-1, 3).T
    assert mould.is_volume
    assert z + height_at(-x, y) == pytest.approx(TOP + RELIEF.heights.min(), abs=1e-4)


def test_the_mould_of_a_round_piece_has_walls(tmp_path):
    disc = carved(meshes.prism(meshes.circle()))
    mould = trimesh.load_mesh(exported(tmp_path, "stl", disc, negative=True).path)
    assert mould.bounding_box.volume - mould.volume == pytest.approx(np.pi * 50**2 * 12, rel=0.02)


@pytest.mark.parametrize("kind", ["step", "heightmap"])
def test_a_free_form_is_offered_the_mesh_formats_and_leaves_no_file(tmp_path, kind):
    with pytest.raises(ReslrbError, match=r'"Ball" is not\. Export it as stl, 3mf or obj'):
        exported(
            tmp_path,
            kind,
            carved(meshes.prism(meshes.circle()), side="both"),
            "Ball",
        )
    assert not any(tmp_path.iterdir())


def test_no_file_is_replaced_unasked(tmp_path):
    (tmp_path / "piece.stl").write_text("mine")
    with pytest.raises(ReslrbError, match=r"piece\.stl.* exists"):
        exported(tmp_path, "stl")
    assert (tmp_path / "piece.stl").read_text() == "mine"
    export_shapes({"Slab": RELIEF}, "stl", tmp_path / "piece.stl", False, True)
    assert trimesh.load_mesh(tmp_path / "piece.stl").is_volume


@given(st.floats(2, 500), st.floats(0, np.pi))
def test_the_tightest_hollow_of_a_trough_in_any_direction(radius, angle):
    trough = 10 + (X * np.cos(angle) + Y * np.sin(angle)) ** 2 / (2 * radius)
    hollow = Measures.of(Relief((100, 70), trough, np.eye(4))).tightest_hollow
    assert radius <= hollow < 1.02 * radius
    assert Measures.of(Relief((100, 70), 2e3 - trough, np.eye(4))).tightest_hollow > 1e4
