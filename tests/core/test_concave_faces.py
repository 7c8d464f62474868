"""A face of many corners covers what it covers in the program that wrote it."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from drawings import CASES
from reslrb_core import ReslrbError
from reslrb_core.io.mesh_files import read_mesh


def written(folder, kind, points, faces):
    rows = [" ".join(map(str, each)) for each in np.asarray(points, float).tolist()]
    counted = [" ".join(map(str, [len(face), *face])) for face in faces]
    ply = (
        f"ply\nformat {'ascii' if kind == 'ply' else 'binary_little_endian'} 1.0\n"
        f"element vertex {len(rows)}\n{''.join(f'property double {a}{chr(10)}' for a in 'xyz')}"
        f"element face {len(faces)}\nproperty list int int vertex_indices\nend_header"
    )
    lines = {
        "obj": [f"v {row}" for row in rows]
        + [f"f {' '.join(str(n + 1) for n in f)}" for f in faces],
        "off": ["OFF", f"{len(rows)} {len(faces)} 0", *rows, *counted],
        "ply": [ply, *rows, *counted],
        "binary.ply": [ply],
    }[kind]
    content = "\n".join([*lines, ""]).encode()
    if kind == "binary.ply":
        content += np.array(points, "<f8").tobytes()
        content += b"".join(np.array([len(face), *face], "<i4").tobytes() for face in faces)
    (path := folder / f"face.{kind}").write_bytes(content)
    return path


def surface(path):
    return np.linalg.norm(read_mesh(path)[0].area_vectors(), axis=1).sum()


def test_the_notch_of_a_u_stays_open():
    assert surface(CASES / "u-ngon.obj") == pytest.approx(surface(CASES / "u-tris.obj"))
    assert read_mesh(CASES / "u-ngon.obj")[0].volumes().sum() == pytest.approx(28_000)


@given(
    st.integers(0, 999), st.integers(4, 12), st.sampled_from(["obj", "off", "ply", "binary.ply"])
)
def test_any_polygon_in_any_plane_keeps_its_area(tmp_path_factory, seed, count, kind):
    random, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("face")
    angles = 2 * np.pi * (np.arange(count) + random.uniform(0, 0.9, count)) / count
    plan = random.choice([1, 9], (count, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    points = Rotation.random(random_state=seed).apply(np.pad(plan, ((0, 0), (0, 1))))
    unit = surface(written(folder, "obj", np.eye(3) * (1, 2, 0), [range(3)]))
    found = surface(written(folder, kind, points, [range(count)])) / unit
    assert found == pytest.approx(shapely.Polygon(plan).area)


@pytest.mark.parametrize("kind", ["obj", "off", "ply"])
def test_a_face_with_a_bridge_to_its_hole_beside_a_triangle(tmp_path, kind):
    square = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    points = np.vstack([9 * square, np.add(3 * square, (3, 3, 0)), np.add(square[:3], (0, 0, 5))])
    faces = [[8, 9, 10], [0, 1, 2, 3, 0, 4, 7, 6, 5, 4]]
    triangle = surface(written(tmp_path, kind, points, faces[:1]))
    assert surface(written(tmp_path, kind, points, faces)) == pytest.approx(145 * triangle)


def test_a_face_that_crosses_itself_is_refused(tmp_path):
    points = [(0, 0, 0), (9, 0, 0), (2, 5, 0), (4, 7, 0), (7, 5, 0)]
    with pytest.raises(ReslrbError, match="face that crosses itself"):
        read_mesh(written(tmp_path, "obj", points, [range(5)]))
