"""Pieces that are no slab: what may move, where their picture goes, and what is said of it."""

import json

import numpy as np
import pytest
import shapely
import trimesh
from fits import gradient_error, grey_f, posed, short_fit
from jobs import ACRYLIC, MATTE, Job, sun
from marks import slow
from scipy.spatial import KDTree
from vessels import BOWL, TUMBLER, VASE, on_table, pool, vessel

import reslrb_core
from examples.gallery import meshes
from pictures import correlation
from reslrb_core import ReslrbError
from reslrb_core.geometry.displacement import Displacement
from reslrb_core.image.files import resized
from reslrb_core.optim.beam_image import BeamImage
from reslrb_core.optim.schedule import Variation, detail
from reslrb_core.optim.variables import Variables
from reslrb_core.plan.raster import Raster
from reslrb_core.report.prediction import Evaluation
from reslrb_core.report.verdict import verdict_on
from reslrb_core.storage.fitted import read_fitted, write_fitted
from scenes import relative_error


def shaken(problem):
    """Far beyond any limit."""
    surfaces = (s.disturbed(np.random.default_rng(0), 1000) for s in problem.start.surfaces)
    return Variables(tuple(surfaces))


@pytest.mark.parametrize("profile", [VASE, *slow(BOWL)], ids=["vase", "bowl"])
def test_a_vessel_stays_closed_within_its_limit_and_on_its_foot(tmp_path, profile):
    arrays = vessel(profile)
    problem, _ = posed(on_table(arrays, limits={"max_relief": 2}), tmp_path)
    (shape,) = problem.fitted(shaken(problem))
    solid, rest = shape.solid(), shape.rest()
    assert trimesh.Trimesh(**vars(solid), process=False).is_volume
    assert np.array_equal(solid.faces, rest.faces)

    moved = solid.vertices[(solid.vertices != rest.vertices).any(axis=1)]
    old = trimesh.Trimesh(arrays["vertices"], arrays["faces"])
    samples = trimesh.sample.sample_surface(old, 10**6, seed=0)[0]
    assert 1.5 < KDTree(samples).query(moved[::7])[0].max() < 2.05
    assert moved[:, 2].min() > 0.5
    # The wall keeps about half of its thickness.
    inner = [(radius - 3, max(z, 3)) for radius, z in profile]
    places = shapely.points(np.hypot(*moved.T[:2]), moved[:, 2])
    outer = shapely.LineString(profile).distance(shapely.LineString(inner))
    assert shapely.LineString(inner).distance(places).min() > 0.4 * outer


def test_the_gradient_of_a_displacement_matches_finite_differences(tmp_path):
    problem, _ = posed(on_table(vessel(TUMBLER), limits={"max_relief": 6}), tmp_path)
    stage = detail(1, 16, 4, 0, 1e-7, Variation(160))
    assert gradient_error(problem, stage, disturbance=1, pixels=0.04) < 0.03


def test_a_step_traces_only_the_light_that_moves_and_only_from_the_face_on(tmp_path):
    problem, _ = posed(on_table(vessel(TUMBLER)), tmp_path)
    (painting,), bench = problem.paintings, problem.bench
    image = BeamImage(
        bench, painting, bench.state, problem.start.surfaces, 128, painting.film(4), 1
    )
    assert image.moving.depth == 2 and image.moving.nodes.skipped.numpy().max() >= 3
    beams = image.moving_light(bench.state) + image.fixed_light(bench.state)
    paths, _ = painting.rig.render(bench.state, image.sensor, 2**20, 0)
    assert relative_error(*(resized(each[2:-2, 2:-2], 12, 12) for each in (beams, paths))) < 0.06


def test_the_frame_lies_in_the_shadow_and_other_light_is_counted(tmp_path):
    lights = [sun(direction=(0, -1, -0.8)), {"kind": "sky", "name": "sky", "radiance": [0.1] * 3}]
    job = on_table(vessel(TUMBLER), lights, counts_other_light=True)
    (target,) = posed(job, tmp_path)[0].paintings
    (x, y, z), width = target.frame.placement.centre, target.frame.placement.right[0]
    assert abs(x) + width / 2 < 42 and y - width / 2 > -160 and y + width / 2 < -34
    assert width > 40 and z == pytest.approx(0, abs=0.01)
    irradiance = np.median(target.other_light.within) / target.frame.unit
    assert irradiance == pytest.approx(0.1 * np.pi, rel=0.1)
    assert 0.5 < target.contrast.by_other_light < 0.9


def test_the_light_around_a_shadow_does_not_leak_into_a_frame_that_fills_it(tmp_path):
    (target,) = posed(Job(settings={"counts_other_light": True}).paints(grey_f), tmp_path)[
        0
    ].paintings
    other = target.other_light_on(Raster((256, 256), 32), 1)
    assert other[:24].min() > 0 and other[32:-32, 32:-32].max() < 1e-9 * other.max()


def test_a_box_of_water_is_shaped_on_top_for_the_floor_inside_it(tmp_path):
    problem, _ = posed(pool(meshes.prism(meshes.rectangle(410, 410), -310, 0)), tmp_path)
    (shape,) = problem.fitted(shaken(problem))
    moved = shape.solid().vertices[(shape.solid().vertices != shape.rest().vertices).any(axis=1)]
    assert np.abs(moved[:, 2]).max() < 0.031 * 410 and np.abs(moved[:, :2]).max() < 200
    assert problem.paintings[0].frame.placement.centre[2] == pytest.approx(-300, abs=0.01)


@pytest.mark.slow
def test_a_sheet_of_water_that_faces_down_paints_with_low_waves(tmp_path):
    water = meshes.sheet((0, 0, 0), (0, 410, 0), (410, 0, 0))
    stages = [detail(35, 64, 4)]
    result = short_fit(pool(water, polish=0), tmp_path, stages)
    (shape,) = result.fitted
    assert np.ptp(shape.solid().vertices[:, 2]) < 0.031 * 410
    seen, wanted = (resized(each, 16, 16) for each in (result.worst.caustic, result.worst.picture))
    assert correlation(seen, wanted) > 0.9

    write_fitted(tmp_path / "fitted.npz", [shape])
    (read,) = read_fitted(tmp_path / "fitted.npz")
    assert np.array_equal(read.rest().vertices, shape.rest().vertices)
    assert np.array_equal(read.solid().vertices, shape.solid().vertices)


@pytest.mark.slow
def test_a_displacement_is_refined_from_its_own_heights(tmp_path):
    problem, _ = posed(on_table(vessel(TUMBLER)), tmp_path)
    (start,) = problem.start.surfaces
    earlier = start.disturbed(np.random.default_rng(0), 2)
    rise = earlier.heights() - start.heights()
    again = start.through(earlier.heights()).heights() - start.heights()
    assert np.std(again - rise) < 0.05 * np.std(rise)


@pytest.mark.slow
def test_only_the_main_material_moves(tmp_path):
    arrays = vessel(TUMBLER)
    is_rim = arrays["vertices"][arrays["faces"], 2].min(axis=1) >= 50
    on_table(arrays | {"material_indices": 1 - is_rim.astype(int)}).write(tmp_path / "job", "draft")
    job = json.loads((tmp_path / "job/job.json").read_text())
    job["objects"][0]["materials"] = [MATTE, ACRYLIC]
    (tmp_path / "job/job.json").write_text(json.dumps(job))
    problem, _ = posed(None, tmp_path)
    (shape,) = problem.fitted(shaken(problem))
    assert isinstance(shape, Displacement)
    moved = shape.solid().vertices[(shape.solid().vertices != shape.rest().vertices).any(axis=1)]
    assert 40 < moved[:, 2].max() < 50


@pytest.mark.slow
def test_faults_matter_only_where_the_piece_is_shaped(tmp_path):
    def with_flipped_face(y):
        arrays = vessel(TUMBLER)
        centres = arrays["vertices"][arrays["faces"]].mean(axis=1)
        face = np.argmin(np.linalg.norm(centres - (0, y, 65), axis=1))
        arrays["faces"][face] = arrays["faces"][face, ::-1]
        return on_table(arrays)

    assert posed(with_flipped_face(45), tmp_path / "behind")[0].start.surfaces
    with pytest.raises(ReslrbError, match=r'"piece" has 3 faulty edges\. One is .* at .* mm'):
        posed(with_flipped_face(-45), tmp_path / "in front")


def test_a_piece_that_sends_no_light_to_the_receiver_is_refused(tmp_path):
    job = on_table(vessel(TUMBLER))
    job.objects["table"] = meshes.sheet((0, 900, 0), (100, 0, 0), (0, 100, 0)), MATTE
    with pytest.raises(ReslrbError, match='No light goes on from "piece" to "table"'):
        posed(job, tmp_path)


def test_a_check_tells_what_a_tight_limit_leaves(tmp_path):
    job = Job(settings={"kind": "check", "limits": {"max_relief": 0.5}}).paints("text.png")
    job.write(tmp_path / "job", "draft")
    report = reslrb_core.run_job(tmp_path / "job")
    assert 0.05 < report.contrast < 0.3 and "greatest relief, 0.5 mm" in report.advice
    assert report.frames[0].right == pytest.approx((-100, 0, 0), abs=1e-6)
    assert report.finest_detail_mm == pytest.approx(0.47, abs=0.01)


@pytest.mark.parametrize(
    ("light", "verdict"),
    [
        (lambda picture: picture, "clear"),
        (lambda picture: picture + 0.4, "soft"),
        (lambda picture: picture + 3, "barely visible"),
        (np.zeros_like, "failed"),
        (np.ones_like, "failed"),
        (np.fliplr, "failed"),
    ],
)
def test_the_verdict_cannot_be_won_by_a_black_or_an_even_patch(light, verdict):
    assert verdict_on(Evaluation.of(light(grey_f()), grey_f())) == verdict
