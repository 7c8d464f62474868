"""One scene, traced in many states."""

import gc
from dataclasses import replace

import drjit as dr
import numpy as np
import pytest
from fits import grey_f, light_of, posed
from jobs import ACRYLIC, Job, frame, sun
from trimesh.transformations import euler_matrix, translation_matrix

from examples.gallery import meshes
from reslrb_core import ReslrbError
from reslrb_core.image.files import resized
from reslrb_core.plan.raster import Raster
from reslrb_core.scene import bodies
from reslrb_core.scene.dispersion import Index
from scenes import relative_error

LAMP = {"kind": "lamp", "name": "light", "position": (0, 0, -300), "intensity": [9e4] * 3}


def dome(**more):
    return Job(meshes.dome(), lights=[LAMP], **more).paints(grey_f, frame(width=200))


@pytest.mark.parametrize("is_shaped", [True, False], ids=["shaped", "as modelled"])
def test_moving_the_piece_the_lamp_and_the_wall_compiles_and_builds_nothing(
    tmp_path, monkeypatch, is_shaped
):
    problem, _ = posed(dome(), tmp_path)
    (painting,), scene, random = problem.paintings, problem.bench.scene, np.random.default_rng(0)
    sensor, images = painting.frame.sensor(Raster(painting.frame.shape, 0, 16), 1), []

    def trace():
        state = scene.state
        if is_shaped:
            faces = [face.tilted(random.normal(0, 0.01, 2)) for face in problem.bench.faces()]
            state = problem.bench.reshaped(problem.bench.state, faces)
        for name in ("piece", "wall-1"):
            motion = translation_matrix(random.normal(0, 3, 3)) @ euler_matrix(
                *random.normal(0, 0.02, 3)
            )
            state = scene.moved(state, name, motion)
        position = tuple(LAMP["position"] + random.normal(0, 3, 3))
        state = state.lit(replace(state.lights["light"], position=position))
        state = replace(state, indices={"piece": Index.of(random.uniform(1.4, 1.6), 0)})
        aim = painting.rig.aim(state)
        # How many faces of its box the light meets is structure, as the number of lights is.
        source = aim.source(portal=max(aim.portals, key=lambda each: each.power))
        images.append(painting.rig.render(state, sensor, 2**12, 0, source)[0])

    gc.collect()  # kernels hold every BSDF that exists, so they change when one is freed
    trace()
    monkeypatch.setattr(bodies, "scene_of", pytest.fail)
    with dr.scoped_set_flag(dr.JitFlag.KernelHistory):
        for _ in range(50):
            trace()
        kernels = dr.kernel_history([dr.KernelType.JIT])
    assert kernels and all(each["cache_hit"] and not each["cache_disk"] for each in kernels)
    assert len({each.tobytes() for each in images}) == 51


def test_a_moved_piece_casts_the_light_of_one_that_was_modelled_there(tmp_path):
    motion = translation_matrix((12, -5, 30)) @ euler_matrix(0.15, -0.1, 0.4)
    there = dome()
    there.piece = there.piece | {"poses": motion[None]}
    lights = []
    for name, job in {"moved": dome(), "there": there}.items():
        (painting,) = posed(job, tmp_path / name)[0].paintings
        scene = painting.rig.scene
        state = scene.moved(scene.state, "piece", motion) if name == "moved" else scene.state
        lights.append(resized(light_of(painting, state, 2**18)[0], 16, 16))
    assert relative_error(*lights) < 0.02


@pytest.mark.parametrize("kind", ["shape", "nothing"])
def test_glass_absorbs_by_the_length_of_the_path_within_it(tmp_path, kind):
    absorption, lights = np.array([0.2, 0.01, 0.05]), []
    for name, each in {"clear": 0 * absorption, "green": absorption}.items():
        job = Job(
            material=ACRYLIC | {"absorption": list(each)}, free=[{"kind": kind, "object": "piece"}]
        )
        problem, _ = posed(job.paints(grey_f), tmp_path / name)
        lights.append(
            light_of(problem.paintings[0], problem.bench.state, 2**12, 3)[0].sum(axis=(0, 1))
        )
    assert lights[1] / lights[0] == pytest.approx(np.exp(-10 * absorption), rel=1e-3)


def test_thin_glass_bends_no_light(tmp_path):
    pane = meshes.sheet((0, 0, 150), (400, 0, 300), (0, 400, 0)), ACRYLIC | {"is_thin": True}
    problem, _ = posed(Job(objects={"pane": pane}).paints(grey_f), tmp_path)
    landings = problem.paintings[0].survey.sharp
    assert np.abs(landings.patch()[:, :2]).max() == pytest.approx(50, abs=0.01)
    assert 0.8 < landings.flux.sum() / landings.received < 0.87


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (Job(material=ACRYLIC | {"absorption": [0.8] * 3}), "passes on only 0.03% .* paler"),
        (Job(lights=[sun(angle=8)]), '"light" is so large .* Light size for the caustic'),
    ],
)
def test_a_scene_that_can_show_no_picture_is_refused_before_the_fit(tmp_path, job, message):
    with pytest.raises(ReslrbError, match=message):
        posed(job.paints(grey_f), tmp_path)


@pytest.mark.parametrize("outline", [meshes.rectangle(), meshes.circle()], ids=["box", "disc"])
def test_dark_edges_pass_on_no_light(tmp_path, outline):
    routes = []
    for is_dark in (False, True):
        job = Job(meshes.prism(outline), lights=[LAMP], settings={"dark_edges": is_dark})
        landings = posed(job.paints(grey_f), tmp_path / str(is_dark))[0].paintings[0].survey.sharp
        routes.append(np.bincount(landings.depths, landings.flux, 6))
    assert routes[0][4] > 0.03 * routes[0][3] and not routes[1][4:].any()
    assert routes[1][3] == pytest.approx(routes[0][3], rel=1e-3)
