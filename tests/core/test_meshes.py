"""A job's meshes, on their way into Mitsuba."""

import mitsuba as mi
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from reslrb_core.geometry.mesh import Mesh, normalized
from reslrb_core.scene.meshes import to_shape
from reslrb_core.storage.meshes import InstancedMesh

BALL = trimesh.creation.icosphere(1)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 2**16), st.floats(0, 1), st.floats(0, 1), st.integers(1, len(BALL.faces)))
def test_each_corner_keeps_its_place_its_normal_and_its_uv(seed, creases, seams, count):
    random, faces = np.random.default_rng(seed), BALL.faces[:count]
    normals, uvs = BALL.vertex_normals[faces], BALL.vertices[faces][..., :2]
    for values, share in ((normals, creases), (uvs, seams)):
        values += random.random(values.shape) < share / 3
    normals = normalized(normals)
    held = mi.traverse(to_shape(InstancedMesh(BALL.vertices, faces, normals=normals, uvs=uvs)))
    corners = np.array(held["faces"]).reshape(-1, 3)
    wanted = {"positions": BALL.vertices[faces], "normals": normals, "texcoords": uvs}
    for name, values in wanted.items():
        found = np.array(held[f"vertex_{name}"]).reshape(-1, values.shape[2])[corners]
        assert found == pytest.approx(values, abs=1e-6)


def test_a_smooth_mesh_gains_no_vertices():
    smooth = InstancedMesh(BALL.vertices, BALL.faces, normals=BALL.vertex_normals[BALL.faces])
    assert to_shape(smooth).vertex_count() == len(BALL.vertices)


def test_area_vectors_are_the_normals_times_the_areas():
    found = Mesh(BALL.vertices, BALL.faces).area_vectors()
    assert found == pytest.approx(BALL.face_normals * BALL.area_faces[:, None])
