"""Finding the face to shape, the lights to shape it for and the picture's place, in any pose."""

import numpy as np
import pytest
import trimesh
from blanks import blank_of
from hypothesis import given
from hypothesis import strategies as st
from trimesh.transformations import euler_matrix, translation_matrix

from reslrb_core import ReslrbError
from reslrb_core.geometry.mesh import Mesh, moved
from reslrb_core.job import description as d
from reslrb_core.job.lights import AreaLight, Lamp, Sky, Sun
from reslrb_core.job.materials import Diffuse, Glass, Metal
from reslrb_core.optim.losses.sobolev import distance_to_light
from reslrb_core.pieces.start import start_heights
from reslrb_core.plan.bench import Bench
from reslrb_core.plan.frame import on_receiver
from reslrb_core.plan.placement import find_placement
from reslrb_core.plan.survey import Survey
from reslrb_core.storage.folder import JobFolder
from reslrb_core.storage.meshes import InstancedMesh

GLASS = Glass(1.5)
SUN = Sun("Sun", (0, 0, 1), (2, 2, 2))


def box(sides, pose):
    shape = trimesh.creation.box(sides)
    return InstancedMesh(np.array(shape.vertices), np.array(shape.faces), pose[None])


def bench_of(path, pose=None, lights=(SUN,), screen_at=None, material=GLASS, warn=pytest.fail):
    """In the frame `pose`: a slab, and a thin wall 200 mm along +z."""
    pose = np.eye(4) if pose is None else pose
    meshes = {"Slab": box((100, 80, 10), pose)}
    for name, z in (("Wall", 205.5), ("Screen", screen_at)):
        if z is not None:
            meshes[name] = box((600, 600, 1), pose @ translation_matrix((0, 0, z)))
    target = d.Target(d.Picture("", ""), d.OnReceiver("Wall"), tuple(e.name for e in lights))
    job = d.DesignJob(
        objects=tuple(
            d.SceneObject(n, n, (material if n == "Slab" else Diffuse(),)) for n in meshes
        ),
        lights=lights,
        free=(d.FreeShape("Slab"),),
        targets=(target,),
    )
    folder = JobFolder(path)
    folder.create(job, {name: mesh.pack() for name, mesh in meshes.items()})
    return Bench.load(job, folder, warn)


def face_of(bench):
    return bench.faces()[0].frame


def landings_of(bench):
    return bench.rigs[0].landings(bench.state)


def frame_of(bench, placement=None, warn=pytest.fail):
    survey = Survey.of(bench, bench.rigs[0])
    placement = placement or find_placement(bench, survey, np.ones((256, 256, 1)))
    return on_receiver(survey.rig, survey.sharp, placement, (256, 256), warn)


def pixel_at(bench, frame, point):
    return frame.pixels_of(moved(np.array([point]), bench.scene.from_job))[0]


@given(st.tuples(*[st.floats(-3, 3)] * 3), st.sampled_from([1, -1]))
def test_the_shaped_face_is_the_broad_one_that_light_leaves_by(angles, way):
    pose = translation_matrix((5e4, 3, -7)) @ euler_matrix(*angles)
    blank = blank_of(box((10, 100, 80), pose).mesh(), pose[:3, :3] @ (0.6 * way, 0.8, 0))
    assert sorted(blank.size) == pytest.approx([80, 100])
    assert blank.heights == pytest.approx(10)
    assert blank.to_world[:3, 2] == pytest.approx(way * pose[:3, 0], abs=1e-6)
    assert blank.to_world[:3, 3] == pytest.approx((pose @ (-5 * way, 0, 0, 1))[:3])
    assert np.linalg.det(blank.to_world) == pytest.approx(1)


def test_a_mirror_is_shaped_on_the_face_that_light_falls_on(tmp_path):
    bench = bench_of(tmp_path, lights=(Lamp("Lamp", (0, 0, 150), (1, 1, 1)),), material=Metal())
    assert face_of(bench).to_world[:3, 2] == pytest.approx([0, 0, 1])
    assert landings_of(bench).flux.sum() == pytest.approx(landings_of(bench).received, rel=1e-3)


def test_degenerate_faces_do_not_spoil_a_slab():
    slab = box((10, 100, 80), np.eye(4))
    mesh = Mesh(slab.vertices, np.vstack([[(0, 0, 0), (0, 1, 1)], slab.faces]))
    assert sorted(blank_of(mesh, np.eye(3)[0]).size) == pytest.approx([80, 100])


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
    bench = bench_of(tmp_path, pose, (Sun("Sun", tuple(pose[:3, 2]), angle=0.5),))
    frame = frame_of(bench)
    top_right = (pose @ (0, 0, 205, 1))[:3] + 40 * np.array(right) + 40 * np.array(up)
    assert pixel_at(bench, frame, top_right) == pytest.approx([256, 0], abs=0.05)


def test_a_frame_that_faces_away_does_not_mirror_the_picture(tmp_path):
    bench, warnings = bench_of(tmp_path), []
    placement = d.Placement((0, 0, 205), (50, 0, 0), (0, 1, 0))
    frame = frame_of(bench, placement, warnings.append)
    assert pixel_at(bench, frame, (-25, 25, 205)) == pytest.approx([256, 0], abs=0.05)
    assert len(warnings) == 1


def test_light_received_leverage_and_blur_follow_the_optics(tmp_path):
    bench = bench_of(tmp_path, lights=(Sun("Sun", (0, 0, 1), (2, 2, 2), angle=1),))
    assert landings_of(bench).received == pytest.approx(2 * 100 * 80, rel=1e-3)
    frame = frame_of(bench)
    survey = Survey.of(bench, bench.rigs[0])
    pixels = survey.responses[0].leverage(frame.pixels_of)
    assert pixels * frame.pixel_mm == pytest.approx((1.5 - 1) * 200, rel=0.01)
    spot = survey.blur(frame.pixels_of).width * frame.pixel_mm
    assert spot == pytest.approx(np.radians(1) * (200 + 10 / 1.5), rel=0.02)


def test_oblique_light_meets_the_sides_too(tmp_path):
    bench = bench_of(tmp_path, lights=(Sun("Sun", (0.6, 0, 0.8), (2, 2, 2)),))
    assert landings_of(bench).received == pytest.approx(2 * 80 * (100 * 0.8 + 10 * 0.6), rel=5e-3)


def test_a_lamp_sends_the_piece_its_solid_angle(tmp_path):
    bench = bench_of(tmp_path, lights=(Lamp("Lamp", (0, 0, -105), (3, 3, 3)),))
    solid_angle = 4 * np.arctan(50 * 40 / (100 * np.linalg.norm([50, 40, 100])))
    assert landings_of(bench).received == pytest.approx(3 * solid_angle, rel=2e-3)


def test_the_fit_takes_the_lights_that_paint_one_picture_and_names_those_that_spoil_it(tmp_path):
    lights = (
        Lamp("Elsewhere", (0, 500, 100), (1e7, 1e7, 1e7)),
        AreaLight("Softbox", (0, 0, -300), (0, 400, 0), (400, 0, 0), (9, 9, 9)),
        SUN,
        Sun("Twin", (0.001, 0, 1)),
        Sky("World", (0.05, 0.05, 0.05)),
    )
    warnings = []
    bench = bench_of(tmp_path, lights=lights, warn=warnings.append)
    assert landings_of(bench).received == pytest.approx(3 * 100 * 80, rel=2e-3)
    assert [warning.split('"')[1] for warning in warnings] == ["Softbox"]


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        ({"screen_at": -900}, 'No light reaches "Slab"'),
        ({"lights": (Sun("Sun", (0, 0, -1)),)}, 'No light reaches "Slab"'),
        ({"lights": (Sun("Sun", (0, 0, 1), (0, 0, 0)),)}, 'No light reaches "Slab"'),
        ({"lights": (Sky("World", (1, 1, 1)),)}, "Add a sun or a lamp"),
        ({"screen_at": 50}, 'No light goes on from "Slab" to "Wall"'),
        ({"lights": (Sun("Sun", (1, 0, 0)),)}, 'No light goes on from "Slab" to "Wall"'),
        ({"material": Diffuse()}, '"Slab" is neither glass nor a mirror'),
    ],
)
def test_scenes_that_cannot_work_are_named(tmp_path, scene, message):
    with pytest.raises(ReslrbError, match=message):
        landings_of(bench_of(tmp_path, **scene))


def test_a_start_is_read_in_any_order_but_must_be_the_face_to_shape(tmp_path):
    bench = bench_of(tmp_path)
    x, y = np.meshgrid(np.linspace(-50, 50, 5), np.linspace(-40, 40, 4))
    points = np.dstack([x, y, 7 + x / 50 + y / 80])
    for shuffled in (points, points[::-1], points[:, ::-1].swapaxes(0, 1)):
        assert start_heights("Slab", face_of(bench), shuffled) == pytest.approx(points[..., 2] + 5)
    for wrong in (points * (1, 1, -1), points * (1.2, 1, 1)):
        with pytest.raises(ReslrbError, match="no longer fits"):
            start_heights("Slab", face_of(bench), wrong)


def test_distance_to_light_is_euclidean():
    target = np.zeros((6, 9))
    target[1, 2] = 0.5
    rows, columns = np.indices(target.shape)
    assert distance_to_light(target) == pytest.approx(np.hypot(rows - 1, columns - 2))
