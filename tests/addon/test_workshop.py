import zipfile

import pytest
import trimesh
from open_cascade import StepSolid


def test_a_turned_piece_is_exported_square_in_the_format_of_its_name(blender, tmp_path):
    assert "contradicts the format heightmap" in blender("workshop.turned_pendant", tmp_path)
    assert zipfile.is_zipfile(tmp_path / "b.3mf") and not (tmp_path / "x.step").exists()
    piece, mould = (trimesh.load_mesh(tmp_path / name) for name in ("b.3mf", "mould.stl"))
    assert piece.is_volume and piece.extents == pytest.approx((70, 64.5, 6), abs=0.3)
    solid = StepSolid(tmp_path / "b.step")
    assert solid.is_valid() and solid.volume() == pytest.approx(piece.volume, rel=5e-3)
    assert mould.is_volume
    mask, outline = ((tmp_path / name).read_text() for name in ("mask.dxf", "b.dxf"))
    assert mask.count("VERTEX") == outline.count("VERTEX") + 4
    assert (mould.extents.prod() - mould.volume) * 0.98**3 == pytest.approx(piece.volume, rel=1e-3)


def test_made_for_gives_the_real_sun_dispersion_and_dark_edges(blender):
    assert blender("workshop.made_for") == {
        "PRINTED_RESIN": [0.53, 50, True, True],
        "RENDERING": [0.53, 0, False, True],
    }
