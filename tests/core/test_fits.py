"""Scenes beyond the window, with short fits that run in this process."""

import re
from dataclasses import replace

import drjit as dr
import fits
import mitsuba as mi
import numpy as np
import pytest
import trimesh
from fits import gradient_error, grey_f, light_of
from jobs import COLOR, MATTE, Job, frame, sun
from marks import slow

from examples.gallery import meshes, room
from examples.gallery.rows import ROWS, beam
from pictures import binned, cast_through_facets, correlation, letter_f, save, tricolor_f
from reslrb_core import ReslrbError
from reslrb_core.design import design, problem_of
from reslrb_core.geometry.measures import Measures
from reslrb_core.image.color import to_linear
from reslrb_core.image.files import resized
from reslrb_core.optim.objective import Objective
from reslrb_core.optim.schedule import Needs, Variation, detail, gather, schedule
from reslrb_core.optim.terms.color import exposure_of
from reslrb_core.optim.variables import Variables
from reslrb_core.plan.raster import Raster
from reslrb_core.report.advice import advice_after
from reslrb_core.report.prediction import Prediction
from reslrb_core.report.warnings import on_making
from reslrb_core.scene.tint import Tint
from reslrb_core.setups.options import DesignOptions
from reslrb_core.setups.pictures import of_file
from reslrb_core.setups.settings import DesignSettings
from reslrb_core.storage.folder import JobFolder
from reslrb_core.tracer.light_tracer import LightTracer
from scenes import adjoint_image, relative_error, uneven

Z = np.array([0, 0, 1.0])
SHORT = gather(40, 32, 64, (0, 0.5)), gather(40, 64, 96, (0.5, 1)), detail(30, 96, 4)


def colored_f():
    return to_linear(tricolor_f() / 255)


def even():
    return np.ones((8, 8, 3))


def dot():
    return np.pad(np.ones((1, 1, 3)), ((40, 23), (12, 51), (0, 0)))


@pytest.fixture
def posed(tmp_path):
    return lambda job: fits.posed(job, tmp_path)


@pytest.fixture
def fitted(tmp_path):
    return lambda job, stages=SHORT, **inputs: fits.short_fit(job, tmp_path, stages, **inputs)


@pytest.mark.slow
def test_each_of_two_lights_paints_its_own_picture(fitted):
    beams = [beam(-50) | {"name": "left"}, beam(50) | {"name": "right"}]
    job = Job(meshes.prism(meshes.rectangle(200, 100)), lights=beams)
    job.paints(grey_f, frame(510), lights=["left"])
    job.paints("horse.png", frame(510), lights=["right"])
    for found in fitted(job).evaluations:
        seen, wanted = (resized(each, 64, 64) for each in (found.caustic, found.picture))
        assert correlation(seen, wanted) > 0.95


@pytest.mark.slow
def test_dense_glass_keeps_its_light_in_the_frame(fitted):
    result = fitted(Job(material={"kind": "glass", "ior": 1.8}).paints(grey_f))
    assert result.facts.scenes[0].efficiency > 0.95 * (1 - (0.8 / 2.8) ** 2) ** 2


@pytest.mark.slow
def test_a_single_dot_gives_a_finite_closed_solid(fitted):
    result = fitted(Job().paints(dot))
    solid = trimesh.Trimesh(**vars(result.fitted[0].solid()), process=False)
    assert np.isfinite(solid.vertices).all() and solid.is_volume
    assert result.fitted[0].heights.min() == pytest.approx(10)
    brightest = np.unravel_index(result.evaluations[0].caustic.argmax(), (256, 256))
    assert brightest == pytest.approx((162, 50), abs=3)


def test_a_piece_that_casts_its_target_already_is_left_alone(fitted):
    with pytest.raises(ReslrbError, match=r"nothing better.*left as it was\. The picture is even"):
        fitted(Job().paints(even))


def faint_f():
    return to_linear(np.where(letter_f() > 128, 206, 200)[..., None] * np.ones(3) / 255)


@pytest.mark.slow
def test_faint_letters_are_painted_although_a_flat_slab_comes_close(fitted):
    seen = fitted(Job().paints(faint_f), stages=None).worst
    light, wanted = (resized(each, 32, 32) for each in (seen.caustic, seen.picture))
    assert correlation(light, wanted) > 0.95 and np.ptp(light) > 0.8 * np.ptp(wanted)


@pytest.mark.slow
def test_a_round_slab_fills_its_stock_and_paints_a_square_picture(tmp_path):
    options = DesignOptions.from_settings(
        DesignSettings(
            quality="draft", stock=12, outline="round", size=50, setup="window", abbe=0, mask=True
        )
    )
    job, inputs = options.job_for(of_file(save(tmp_path / "f.png", letter_f())))
    (folder := JobFolder(tmp_path / "job")).create(job, inputs)
    result = design(job, folder, folder.checkpoints(), lambda *_: None, SHORT, 2**20)
    solid, wall = result.fitted[0].solid(), np.array([25, 25, 312])
    assert (
        solid.vertices[:, 2].max() == pytest.approx(12, abs=0.01) and result.measures.thinnest > 9
    )
    points, weights = cast_through_facets(solid.vertices[solid.faces], Z, 1.49, wall, Z)
    light = binned(points, weights, wall, [-50, 0, 0], [0, -50, 0], 32)
    assert correlation(light, letter_f(32)) > 0.98


@pytest.mark.parametrize(
    ("polish", "hollow", "slope", "count"), [(0.2, 0.03, 78, 1), (0.2, 2, 15, 0), (0, 0.03, 78, 0)]
)
def test_a_piece_that_nobody_can_make_is_warned_of(posed, polish, hollow, slope, count):
    problem, _ = posed(Job(settings={"polish": polish}).paints(grey_f))
    warnings = []
    on_making(problem.bench.job, Measures(20, hollow, slope, 10, 30), warnings.append)
    assert ["78 degrees and hollows of 0.03 mm" in each for each in warnings] == [True] * count


def tightest_hollow(heights, spacing):
    """By the eigenvalues of the second differences."""
    xx, yy = np.diff(heights, 2, axis=1)[1:-1], np.diff(heights, 2, axis=0)[:, 1:-1]
    xy = (heights[2:, 2:] + heights[:-2, :-2] - heights[2:, :-2] - heights[:-2, 2:]) / 4
    return spacing**2 / np.max((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy))


@pytest.mark.parametrize(
    "limits",
    [
        {"cutter_radius": 50},
        {"max_relief": 1.5, "max_slope": 8, "min_thickness": 12},
        {"cutter_radius": 10, "max_thickness": 13},
    ],
)
@pytest.mark.slow
def test_limits_are_obeyed_and_their_cost_is_told(fitted, limits):
    result = fitted(Job(settings={"limits": limits}).paints("text.png"), stages=None)
    (relief,) = result.fitted
    heights = relief.heights.astype(float)
    normals = trimesh.Trimesh(**vars(relief.solid()), process=False).face_normals[:, 2]
    assert np.degrees(np.arccos(normals[normals > 0.1].min())) <= limits.get("max_slope", 90)
    assert np.ptp(heights) <= limits.get("max_relief", np.inf)
    assert heights.max() <= limits.get("max_thickness", np.inf)
    assert heights.min() == pytest.approx(limits.get("min_thickness", 10))
    for stride in (1, 5):
        hollow = tightest_hollow(heights[::stride, ::stride], stride * 100 / (len(heights) - 1))
        assert hollow >= 0.94 * limits.get("cutter_radius", 0)
    seen, wanted = (resized(each, 32, 32) for each in (result.worst.caustic, result.worst.picture))
    assert correlation(seen, wanted) > 0.85
    assert "of the picture's contrast" in result.advice


@pytest.mark.slow
def test_a_mirrors_reflectance_makes_the_colours(fitted):
    job = Job(material={"kind": "metal"}, lights=[sun(direction=(0, 1, -1))], free=[COLOR])
    job.paints(colored_f, {"centre": (0, 200, 210), "right": (100, 0, 0), "up": (0, 0, 1)})
    result = fitted(job, schedule("draft", Needs(has_shape=False, has_color=True)))
    assert 0 <= result.fitted[0].rgb.min() <= result.fitted[0].rgb.max() <= 1
    assert result.evaluations[0].score_db > 22


@pytest.mark.slow
def test_stray_light_does_not_hide_on_a_walls_dark_bands(fitted):
    window = frame() | {"right": (-64, 0, 48)}
    view = {"kind": "camera", "position": (-240, 0, -10), "placement": window}
    job, wall = (
        Job().shows("camera.png", view),
        meshes.sheet((0, 0, 310), (-2e3, 0, 0), (0, 2e3, 0)),
    )
    wall["uvs"] = wall["vertices"][wall["faces"], :2] / 40
    job.objects["wall"] = wall, MATTE | {"texture": {"file": "bands.npz"}}
    bands = 0.5 + 0.2 * np.sin(np.linspace(0, 2 * np.pi, 32, endpoint=False))
    (found,) = fitted(job, bands={"rgb": np.tile(bands[:, None], (2, 1, 3))}).evaluations
    seen, wanted = (resized(each, 16, 16) for each in (found.caustic, found.picture))
    assert relative_error(seen, wanted) < 0.2


@pytest.mark.slow
def test_a_camera_sees_a_room_as_mitsubas_path_tracer_does(posed):
    problem, warnings = posed(room.floor())
    (target,), texels = problem.paintings, mi.TensorXf(np.dstack([room.albedo()[::-1]] * 3))
    (texture,), white = problem.start.textures, problem.bench.state
    state = replace(white, tints={texture.name: Tint(texels, texture.from_scene)})
    light = light_of(target, state, 2**19, channels=3)[0] * exposure_of(target, white)
    seen, photographed = (resized(each, 8, 8) for each in (light, target.picture))
    assert relative_error(seen, photographed) < 0.03
    assert warnings == []


@pytest.mark.parametrize(
    "row", ["sun", *slow("round", "curved-wall", "camera", "both-faces", "torch")]
)
def test_the_gradient_of_a_step_matches_finite_differences(posed, row):
    stage = detail(1, 16, 4, 0.05, 1e-7, Variation(96))
    assert gradient_error(posed(ROWS[row]())[0], stage) < 0.05


def test_the_gradient_of_the_penalties_matches_finite_differences(posed):
    limits = {"cutter_radius": 60, "max_relief": 1, "max_slope": 3}
    problem, _ = posed(Job(settings={"limits": limits}).paints(grey_f))
    stage = detail(1, 16, 4, 10, 0.01, Variation(96))
    assert gradient_error(problem, stage, disturbance=20) < 0.05


@pytest.mark.slow
def test_the_gradient_of_two_faces_does_not_depend_on_the_seed(posed):
    problem, _ = posed(ROWS["both-faces"]())
    start, gradients = Variables(tuple(each.refined(16) for each in problem.start.surfaces)), []
    for seed in (0, 1):
        bench = replace(problem.bench, job=replace(problem.bench.job, seed=seed))
        stage = detail(1, 16, 4, 0.01, 1e-7, Variation(96))
        objective = Objective(replace(problem, bench=bench), stage, start)
        gradients.append(np.array(objective([s.values for s in start.surfaces], 0, 0).gradient))
    assert relative_error(*gradients) < 1e-4


@pytest.mark.parametrize("row", [*slow("color"), "slide"])
def test_the_gradient_of_a_tint_matches_finite_differences(posed, row):
    problem, _ = posed(ROWS[row]())
    (target,), (texture,), white = problem.paintings, problem.start.textures, problem.bench.state
    sensor, paths, step = target.frame.sensor(Raster(target.frame.shape, 32), 3), 2**18, 0.05

    def tinted(colors):
        return replace(white, tints={"piece": Tint(colors, texture.from_scene)})

    adjoint = adjoint_image((sensor.film.height, sensor.film.width, 3))
    texels = mi.TensorXf(0.6 + 0.2 * uneven((8, 8, 3)))

    def loss(colors):
        image, _ = target.rig.render(tinted(colors), sensor, paths, 0)
        return np.sum(image * adjoint, dtype=float)

    ways = [mi.TensorXf(uneven((8, 8, 3), phase)) for phase in (1, 2, 3)]
    expected = [(loss(texels + step * w) - loss(texels - step * w)) / (2 * step) for w in ways]
    dr.enable_grad(texels)
    with target.rig.transport(tinted(texels), target.rig.aim(white).source()) as transport:
        tracer = LightTracer(transport, sensor)
        tracer.backward(mi.TensorXf(adjoint), paths, 0)
    found = [np.vdot(dr.grad(texels).numpy(), way.numpy()) for way in ways]
    assert relative_error(np.array(found), expected) < 0.05


def test_a_hollow_that_is_too_tight_is_rounded_off_and_the_focus_is_kept(posed):
    problem, _ = posed(Job(settings={"limits": {"cutter_radius": 3}}).paints(grey_f))
    surface = problem.start.surfaces[0].refined(384)
    amplitudes = np.zeros(surface.values.shape)
    # A broad dome, and a ripple of 0.005 mm that is 0.63 mm long.
    amplitudes[0, [2, 358]] = np.array([-2, 0.005]) / surface.unit_mm
    start = Variables((surface.at(mi.TensorXf(amplitudes)),))
    (before,), (after,) = problem.fitted(start), problem.fitted(problem.projected(start))
    hollows = [
        tightest_hollow(each.heights.astype(float), each.cell()[0]) for each in (before, after)
    ]
    assert hollows[0] < 2.8 and hollows[1] > 2.97
    assert np.ptp(after.heights) == pytest.approx(np.ptp(before.heights), rel=0.005)


def test_a_tint_has_the_proportions_of_its_object(posed):
    problem, _ = posed(Job(meshes.prism(meshes.rectangle(50, 200)), free=[COLOR]).paints(grey_f))
    assert problem.start.textures[0].refined(20).values.shape == (40, 10, 3)


def test_lengths_hold_along_a_curved_wall(posed):
    (target,) = posed(ROWS["curved-wall"]())[0].paintings
    angles = np.array([-0.8, 0, 0.5])
    on_wall = np.stack([-70 * np.sin(angles), [30] * 3, 240 + 70 * np.cos(angles)], axis=1)
    millimetres = (
        (target.frame.pixels_of(on_wall + target.rig.scene.from_job[:3, 3]) - 128) * 120 / 256
    )
    assert millimetres == pytest.approx(np.stack([70 * angles, [-30] * 3], axis=1), abs=0.3)


@pytest.mark.parametrize(
    ("job", "warning"),
    [
        (Job(lights=[sun(angle=1.06)]).paints(grey_f), r"blurs detail of 5\.[678] mm"),
        (Job().paints(colored_f), "has colour, and nothing here can make it"),
        (Job().paints(grey_f, frame(width=500)), "needs light bent by 36 degrees"),
        (Job(settings={"polish": 2}).paints(grey_f), "rounds off detail of less than 4.71 mm"),
    ],
)
def test_what_cannot_work_well_is_said_before_the_fit(posed, job, warning):
    (said,) = posed(job)[-1]
    assert re.search(warning, said)


def test_the_usual_sun_is_no_fault_of_a_piece_that_is_made(posed):
    assert not posed(Job(lights=[sun(angle=0.53)]).paints(grey_f))[-1]


def test_a_frame_that_needs_too_much_bending_is_what_a_failure_blames(posed):
    problem, *_ = posed(Job().paints(grey_f, frame(width=500)))
    assert "needs light bent by" in advice_after(
        problem.bench, problem.paintings[0], (), "failed", 0
    )


@pytest.mark.slow
def test_coloured_lights_paint_in_colour(posed):
    problem, warnings = posed(ROWS["three-lamps"]())
    (target,) = problem.paintings
    assert (len(target.rig.lights), target.picture.shape[2], warnings) == (3, 3, [])


def screened():
    screen = meshes.sheet((150, 0, 250), (190, 0, 0), (0, 300, 0))
    job = Job(objects={"screen": (screen, MATTE)}).paints(grey_f)
    return job.paints("horse.png", frame() | {"centre": (190, 0, 310)})


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (screened(), 'For "horse.png": No light from "piece" can reach'),
        (Job().paints("horse.png", frame() | {"centre": (900, 0, 310)}), '"horse.png" needs'),
        (Job(free=[COLOR]).paints("horse.png", frame() | {"centre": (200, 0, 310)}), "horse.png"),
    ],
)
def test_a_target_that_no_light_can_reach_is_named(posed, job, message):
    with pytest.raises(ReslrbError, match=message):
        posed(job)


@pytest.mark.parametrize(
    ("name", "centre", "right"),
    [
        ("sun", (0, 0, 310), (-100, 0, 0)),
        ("torch", (0, 0, 310), (-200, 0, 0)),
        ("mirror", (0, 200, 210), (100, 0, 0)),
    ],
)
@pytest.mark.slow
def test_each_setup_lights_its_frame(tmp_path, name, centre, right):
    picture = room.PICTURES / "text.png"
    options = DesignOptions.from_settings(DesignSettings(setup=name, quality="draft"))
    job, inputs = options.job_for(of_file(picture))
    placement, folder = job.targets[0].view.placement, JobFolder(tmp_path)
    assert (placement.centre, placement.right) == (centre, right)
    folder.create(job, inputs)
    problem = problem_of(job, folder, lambda _: None)
    assert Prediction(problem.paintings[0], problem.bench.state, 2**10).efficiency > 0.85
