import io

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from reslrb_core.fabrication.stl import write_stl
from reslrb_core.geometry.relief import Relief


@given(st.integers(2, 9), st.integers(2, 9), st.integers(0, 99), st.booleans())
def test_any_relief_is_a_closed_solid_of_the_right_volume(rows, columns, seed, mirrored):
    heights = np.random.default_rng(seed).uniform(0.1, 20, (rows, columns))
    solid = Relief((30, 20), heights, np.eye(4)).solid()
    stream = io.BytesIO()
    write_stl(solid.transformed(np.diag([-1 if mirrored else 1, 1, 1, 1])), stream)
    stream.seek(0)
    mesh = trimesh.load_mesh(stream, "stl")

    on_diagonal, off = heights[:-1, :-1] + heights[1:, 1:], heights[1:, :-1] + heights[:-1, 1:]
    assert mesh.is_volume and mesh.area_faces.min() > 0
    assert mesh.volume == pytest.approx(600 * np.mean(2 * on_diagonal + off) / 6, rel=1e-5)
    # A side that folded over itself would have more area than its outline encloses.
    is_front = mesh.triangles_center[:, 1] < -10 + 1e-4
    outline = 30 * np.mean(heights[0, 1:] + heights[0, :-1]) / 2
    assert mesh.area_faces[is_front].sum() == pytest.approx(outline, rel=1e-5)
