"""Scenes beyond the window, with short fits that run in this process."""

import drjit as dr
import mitsuba as mi
import numpy as np
import pytest
import trimesh

from examples.gallery import meshes, room
from examples.gallery.jobs import MATTE, Job, frame, sun
from examples.gallery.rows import COLOR, ROWS
from pictures import binned, cast_through_facets, correlation, letter_f, tricolor_f
from reslrb_core import ReslrbError, setups
from reslrb_core.design import caustic, stages
from reslrb_core.design.texels import Texels
from reslrb_core.image.color import to_linear
from reslrb_core.image.files import resized
from reslrb_core.storage.folder import JobFolder
from reslrb_core.tracer.light_tracer import LightTracer
from scenes import adjoint_image, relative_error, uneven

Z = np.array([0, 0, 1.0])


def grey_f():
    return np.dstack([to_linear(letter_f() / 255)] * 3)


def colored_f():
    return to_linear(tricolor_f() / 255)


def even():
    return np.ones((8, 8, 3))


def dot():
    return np.pad(np.ones((1, 1, 3)), ((40, 23), (12, 51), (0, 0)))


@pytest.fixture
def written(tmp_path):
    def write(job, **inputs):
        job.write(tmp_path / "job", "draft")
        for name, arrays in inputs.items():
            np.savez(tmp_path / "job" / name, **arrays)
        folder = JobFolder(tmp_path / "job")
        return folder.read_job(), folder

    return write


@pytest.fixture
def goals(written):
    def make(job):
        warnings = []
        return *caustic._goals(*written(job), warnings.append), warnings

    return make


@pytest.fixture
def fitted(written, monkeypatch):
    short = (stages._gather(30, 256), stages._detail(10, 256))
    monkeypatch.setitem(stages._SHAPE_STAGES, "draft", short)
    monkeypatch.setattr(caustic, "_PREDICTION_PATHS", 1024**2)

    def fit(job, **inputs):
        description, folder = written(job, **inputs)
        return caustic.design(description, folder, folder.checkpoints(), lambda *_: None)

    return fit


def test_a_round_slab_paints_a_square_picture(fitted):
    (shape,) = fitted(Job(meshes.prism(meshes.circle())).paints(grey_f)).fitted
    solid, wall = shape.solid(), np.array([50, 50, 310])
    points, weights = cast_through_facets(solid.vertices[solid.faces], Z, 1.49, wall, Z)
    light = binned(points, weights, wall, [-100, 0, 0], [0, -100, 0], 32)
    assert correlation(light, letter_f(32)) > 0.98


def test_each_of_two_lights_paints_its_own_picture(fitted):
    job = ROWS["two-lights"]()
    job.targets[0]["picture"], job.targets[1]["picture"] = grey_f, "horse.png"
    for verdict in fitted(job).verdicts:
        assert correlation(verdict.caustic, verdict.picture) > 0.8


def test_dense_glass_has_no_light_to_spare_outside_the_frame(goals):
    goal, _ = goals(Job(material={"kind": "glass", "ior": 1.8}).paints(grey_f))
    assert goal.spare == 0


def test_a_single_dot_gives_a_finite_closed_solid(fitted):
    design = fitted(Job().paints(dot))
    solid = trimesh.Trimesh(**vars(design.fitted[0].solid()), process=False)
    assert np.isfinite(solid.vertices).all() and solid.is_volume
    assert design.fitted[0].heights.min() == pytest.approx(10)
    brightest = np.unravel_index(design.verdicts[0].caustic.argmax(), (256, 256))
    assert brightest == pytest.approx((162, 50), abs=3)


def test_a_piece_that_casts_its_target_already_is_left_alone(fitted):
    design = fitted(Job().paints(even))
    assert design.measures.relief == 0
    assert design.verdicts[0].score_db > 50
    assert "left as it was" in design.facts.warnings[0]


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
def test_limits_are_obeyed_and_their_cost_is_told(fitted, limits):
    design = fitted(Job(settings={"limits": limits}).paints("text.png"))
    (relief,) = design.fitted
    heights = relief.heights.astype(float)
    normals = trimesh.Trimesh(**vars(relief.solid()), process=False).face_normals[:, 2]
    assert np.degrees(np.arccos(normals[normals > 0.1].min())) <= limits.get("max_slope", 90)
    assert np.ptp(heights) <= limits.get("max_relief", np.inf)
    assert heights.max() <= limits.get("max_thickness", np.inf)
    assert heights.min() == pytest.approx(limits.get("min_thickness", 10))
    for stride in (1, 5):
        hollow = tightest_hollow(heights[::stride, ::stride], stride * 100 / 256)
        assert hollow >= 0.94 * limits.get("cutter_radius", 0)
    assert correlation(design.verdicts[0].caustic, design.verdicts[0].picture) > 0.4
    assert "costs much of the picture's quality" in design.facts.warnings[0]


def test_a_mirrors_reflectance_makes_the_colours(fitted):
    job = ROWS["mirror"]()
    job.free, job.targets[0]["picture"] = [COLOR], colored_f
    design = fitted(job)
    assert 0 <= design.fitted[0].rgb.min() <= design.fitted[0].rgb.max() <= 1
    assert design.verdicts[0].score_db > 22


def test_stray_light_does_not_hide_on_a_walls_dark_bands(fitted):
    job = ROWS["camera"]()
    wall, _ = job.objects["wall"]
    wall["uvs"] = wall["vertices"][wall["faces"], :2] / 40
    job.objects["wall"] = wall, MATTE | {"texture": {"file": "bands.npz"}}
    bands = 0.5 + 0.2 * np.sin(np.linspace(0, 2 * np.pi, 32, endpoint=False))
    (verdict,) = fitted(job, bands={"rgb": np.tile(bands[:, None], (2, 1, 3))}).verdicts
    seen, wanted = (resized(each, 16, 16) for each in (verdict.caustic, verdict.picture))
    assert relative_error(seen, wanted) < 0.2


def test_a_camera_sees_a_room_as_mitsubas_path_tracer_does(goals):
    goal, warnings = goals(room.floor())
    texels = np.dstack([room.albedo()[::-1]] * 3)
    goal.rig.work.tints["piece"].set_texels(mi.TensorXf(texels))
    seen, photographed = (
        resized(each, 8, 8) for each in (goal.light(2**19, 0) * goal.exposure(0), goal.picture)
    )
    assert relative_error(seen, photographed) < 0.03
    assert warnings == []


def assert_gradient_is_right(goal, values, install, step, paths=2**18):
    detector = goal.canvas.counting(3)
    adjoint = adjoint_image((detector.film.height, detector.film.width, 3))

    def tracer(at):
        install(at)
        return LightTracer(goal.rig.transport(), detector)

    attached = mi.TensorXf(values)
    dr.enable_grad(attached)
    tracer(attached).backward(mi.TensorXf(adjoint), paths, 0)
    found, expected = [], []
    for phase in (1, 2, 3):
        way = uneven(np.atleast_3d(values).shape, phase).reshape(values.shape)
        up, down = (tracer(mi.TensorXf(values + s * way)).render(paths, 0) for s in (step, -step))
        expected.append(np.sum(np.array(up - down) * adjoint, dtype=float) / (2 * step))
        found.append(np.sum(np.array(dr.grad(attached)) * way))
    assert relative_error(np.array(found), expected) < 0.05


@pytest.mark.parametrize("row", ["dome", "curved-wall", "camera"])
def test_the_gradient_of_a_shape_matches_finite_differences(goals, row):
    goal, _ = goals(ROWS[row]())
    if row == "dome":  # Its own light would mostly leave the canvas, which has no derivative.
        heights = np.full((65, 65), 22.0)
    else:
        heights = 12 + 0.4 * np.add.outer(*[np.cos(np.linspace(-1.5, 1.5, 65))] * 2)
    piece = goal.rig.work.pieces["piece"]
    assert_gradient_is_right(goal, heights, lambda at: piece.set_heights([at]), 0.02)


@pytest.mark.parametrize("row", ["color", "slide"])
def test_the_gradient_of_a_tint_matches_finite_differences(goals, row):
    goal, _ = goals(ROWS[row]())
    texels = 0.6 + 0.2 * uneven((8, 8, 3))
    assert_gradient_is_right(goal, texels, goal.rig.work.tints["piece"].set_texels, 0.05)


def test_a_tint_has_the_proportions_of_its_object(goals):
    goal, _ = goals(Job(meshes.prism(meshes.rectangle(50, 200)), free=[COLOR]).paints(grey_f))
    texels = Texels(goal.rig.work.tints["piece"], goal.rig.work.job.objects[0].materials[0])
    texels.refine(20)
    assert texels.values.shape == (40, 10, 3)


def test_lengths_hold_along_a_curved_wall(goals):
    goal, _ = goals(ROWS["curved-wall"]())
    angles = np.array([-0.8, 0, 0.5])
    on_wall = np.stack([-70 * np.sin(angles), [30] * 3, 240 + 70 * np.cos(angles)], axis=1)
    millimetres = (goal.canvas.pixels_of(on_wall) - 128) * 120 / 256
    assert millimetres == pytest.approx(np.stack([70 * angles, [-30] * 3], axis=1), abs=0.3)


@pytest.mark.parametrize(
    ("job", "warning"),
    [
        (Job(lights=[sun(angle=0.53)]).paints(grey_f), "blurs detail of 2.8 mm"),
        (Job().paints(colored_f), "has colour, and nothing here can make it"),
        (Job().paints(grey_f, frame(width=500)), "needs light bent by 37 degrees"),
    ],
)
def test_what_cannot_work_well_is_said_before_the_fit(goals, job, warning):
    (said,) = goals(job)[-1]
    assert warning in said


def test_coloured_lights_paint_in_colour(goals):
    goal, warnings = goals(ROWS["three-lamps"]())
    assert (len(goal.rig.lights), goal.picture.shape[2], warnings) == (3, 3, [])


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
def test_a_target_that_no_light_can_reach_is_named(goals, job, message):
    with pytest.raises(ReslrbError, match=message):
        goals(job)


@pytest.mark.parametrize(
    ("name", "centre", "right"),
    [
        ("sun", (0, 0, 310), (-100, 0, 0)),
        ("torch", (0, 0, 310), (-200, 0, 0)),
        ("mirror", (0, 200, 210), (100, 0, 0)),
    ],
)
def test_each_setup_lights_its_frame(tmp_path, name, centre, right):
    picture = room.PICTURES / "text.png"
    job, inputs = setups.design_job(picture, name, setups.setup_named(name), "draft", 0)
    placement, folder = job.targets[0].view.placement, JobFolder(tmp_path)
    assert (placement.centre, placement.right) == (centre, right)
    folder.create(job, inputs)
    assert caustic._goals(job, folder, lambda _: None)[0].efficiency() > 0.85
