"""Finding the face to shape and the picture's place, in scenes of any pose."""

import mitsuba as mi
import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from trimesh.transformations import euler_matrix, translation_matrix

from reslrb_core import ReslrbError
from reslrb_core.design.canvas import lay_out
from reslrb_core.design.losses import distance_to_light
from reslrb_core.design.survey import leverage, survey
from reslrb_core.fabricate.mesh import Mesh
from reslrb_core.job import description as d
from reslrb_core.job.folder import JobFolder, pack_mesh
from reslrb_core.scene.blank import find_blank
from reslrb_core.scene.rig import Rig

GLASS = d.Glass(1.5)


def box(sides, pose=None):
    shape = trimesh.creation.box(sides)
    mesh = Mesh(np.array(shape.vertices), np.array(shape.faces))
    return mesh if pose is None else mesh.transformed(pose)


def rig_of(path, pose=None, sun=(0, 0, 1), screen_at=None, material=GLASS):
    """In the frame `pose`: a slab, and a thin wall 200 mm along +z."""
    pose = np.eye(4) if pose is None else pose
    meshes = {"Slab": box((100, 80, 10), pose)}
    for name, z in (("Wall", 205.5), ("Screen", screen_at)):
        if z is not None:
            meshes[name] = box((600, 600, 1), pose @ translation_matrix((0, 0, z)))
    job = d.Job(
        objects=tuple(
            d.SceneObject(n, n, material if n == "Slab" else d.Diffuse()) for n in meshes
        ),
        lights=(d.Sun("Sun", tuple(pose[:3, :3] @ sun), (2, 2, 2)),),
        free=(d.FreeShape("Slab"),),
        targets=(d.Target(d.Picture("", ""), d.OnReceiver("Wall"), ("Sun",)),),
    )
    folder = JobFolder(path)
    folder.create(job, {name: pack_mesh(mesh) for name, mesh in meshes.items()})
    return Rig(job, folder, "Slab", job.targets[0])


@given(st.tuples(*[st.floats(-3, 3)] * 3), st.sampled_from([1, -1]))
def test_the_shaped_face_is_the_broad_one_that_light_leaves_by(angles, way):
    pose = translation_matrix((5e4, 3, -7)) @ euler_matrix(*angles)
    blank = find_blank("Slab", box((10, 100, 80), pose), pose[:3, :3] @ (0.6 * way, 0.8, 0))
    assert sorted(blank.size) == pytest.approx([80, 100])
    assert blank.heights == pytest.approx(10)
    assert blank.to_world[:3, 2] == pytest.approx(way * pose[:3, 0], abs=1e-6)
    assert blank.to_world[:3, 3] == pytest.approx((pose @ (-5 * way, 0, 0, 1))[:3])
    assert np.linalg.det(blank.to_world) == pytest.approx(1)


@pytest.mark.parametrize("shape", [trimesh.creation.icosphere(), trimesh.creation.cylinder(5, 1)])
def test_a_piece_that_is_no_slab_is_named(shape):
    with pytest.raises(ReslrbError, match='"Ball" is not a closed rectangular slab'):
        find_blank("Ball", Mesh(shape.vertices, shape.faces), np.array([0, 0, 1]))


@pytest.mark.parametrize(
    ("angles", "right", "up"),
    [
        ((-np.pi / 2, 0, 0), (1, 0, 0), (0, 0, 1)),
        ((np.pi / 2, 0, 0), (-1, 0, 0), (0, 0, 1)),
        ((np.pi, 0, 0), (1, 0, 0), (0, 1, 0)),
        ((0, 0, 0), (-1, 0, 0), (0, 1, 0)),
    ],
    ids=["towards +y", "towards -y", "on the floor", "on the ceiling"],
)
def test_the_picture_fills_the_patch_upright_and_unmirrored(tmp_path, angles, right, up):
    pose = translation_matrix((5e4, 0, 0)) @ euler_matrix(*angles)
    rig = rig_of(tmp_path, pose)
    canvas = lay_out(rig, survey(rig, rig.blank.heights), np.ones((10, 10)), None)

    top_right = (pose @ (0, 0, 205, 1))[:3] + 40 * np.array(right) + 40 * np.array(up)
    local = mi.Point3f((rig.from_world @ (*top_right, 1))[:3].tolist())
    (top, _), (left, _) = canvas.margins
    pixel = (canvas.detector.to_pixels @ local).numpy()[:2, 0]
    assert pixel == pytest.approx([left + 256, top], abs=0.05)
    assert left - top == 32


def test_light_received_and_leverage_follow_the_optics(tmp_path):
    rig = rig_of(tmp_path)
    flat = survey(rig, rig.blank.heights)
    assert flat.received == pytest.approx(2 * 100 * 80, rel=1e-3)
    assert leverage(rig, flat) == pytest.approx((1.5 - 1) * 200, rel=0.01)


def test_oblique_light_meets_the_sides_too(tmp_path):
    rig = rig_of(tmp_path, sun=(0.6, 0, 0.8))
    seen = 80 * (100 * 0.8 + 10 * 0.6)
    assert survey(rig, rig.blank.heights).received == pytest.approx(2 * seen, rel=5e-3)


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        ({"screen_at": -900}, 'No light reaches "Slab"'),
        ({"sun": (0, 0, -1)}, 'No light reaches "Slab"'),
        ({"screen_at": 50}, 'No light goes on from "Slab" to "Wall"'),
        ({"sun": (1, 0, 0)}, 'No light goes on from "Slab" to "Wall"'),
        ({"material": d.Diffuse()}, '"Slab" is not glass'),
    ],
)
def test_scenes_that_cannot_work_are_named(tmp_path, scene, message):
    with pytest.raises(ReslrbError, match=message):
        rig = rig_of(tmp_path, **scene)
        survey(rig, rig.blank.heights)


def test_distance_to_light_is_euclidean():
    target = np.zeros((6, 9))
    target[1, 2] = 0.5
    rows, columns = np.indices(target.shape)
    assert distance_to_light(target) == pytest.approx(np.hypot(rows - 1, columns - 2))
