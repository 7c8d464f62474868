"""The "reslrb" integrator as a researcher meets it."""

import gc
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path

import drjit as dr
import mitsuba as mi
import numpy as np
import pytest

from benchmarks.figures import peak_of_arrays_mb
from examples import find_lamp
from reslrb_core import ReslrbError
from reslrb_core.image.files import resized
from scenes import (
    GLASS,
    Case,
    Experiment,
    adjoint_image,
    bitmap,
    camera,
    integrator,
    lens,
    place,
    relative_error,
    rgb,
    room,
    uneven,
)

FLOOR = "floor.bsdf.reflectance.value"
FOG = {"type": "cube", "bsdf": {"type": "null"}, "interior": {"type": "homogeneous"}}
INK = {"type": "homogeneous", "albedo": 0.0}
PROJECTOR = {"type": "projector", "irradiance": bitmap(np.eye(2)[..., None] * np.ones(3))}
HALF_MIRROR = {
    "type": "blendbsdf",
    "weight": 0.4,
    "a": {"type": "diffuse"},
    "b": {"type": "conductor"},
}
# ptracer darkens the border of a film that has a wider filter.
BOX = {"rfilter": {"type": "box"}}
CROP = {"crop_offset_x": 4, "crop_offset_y": 12, "crop_width": 24, "crop_height": 16}


def room_with_a_lamp_in_view():
    eye = camera((0, 0.3, 0.9), (0, -0.5, -1), fov=80, film=BOX)
    lamp = {"type": "sphere", "radius": 0.25, "emitter": {"type": "area"}}
    return room() | {"light": lamp, "camera": eye}


def coarse(image):
    rows, columns, _ = image.shape
    return resized(image.numpy(), columns // 8, rows // 8)


@pytest.mark.parametrize(
    ("build", "settings"),
    [
        (partial(lens, "tilted beam", "disk"), {"max_depth": 4}),
        (lambda: lens("constant", "sphere", camera=camera(film=BOX)), {"max_depth": 4}),
        (lambda: lens(camera=camera(film=CROP | BOX)), {"max_depth": 4}),
        (room_with_a_lamp_in_view, {"rr_depth": 3}),
        (room_with_a_lamp_in_view, {"max_depth": 1}),
        (room_with_a_lamp_in_view, {"max_depth": 2, "hide_emitters": True}),
    ],
    ids=["caustic", "sky", "crop", "room", "lamp alone", "lamp hidden"],
)
def test_the_image_agrees_with_ptracers(build, settings):
    scene = mi.load_dict(build())
    ours, theirs = (
        coarse(mi.render(scene, integrator=integrator(kind, **settings), spp=1024))
        for kind in ("reslrb", "ptracer")
    )
    assert relative_error(ours, theirs) < 0.03


def test_the_same_call_gives_the_same_gradient_on_several_threads():
    threads = dr.thread_count()
    dr.set_thread_count(6)
    try:
        for case in (Case(room, FLOOR, spp=64), Case(lens, "entry.vertex_positions", spp=64)):
            experiment = Experiment(case)
            first, *others = (experiment.gradient() for _ in range(12))
            assert max(relative_error(each, first) for each in others) < 1e-3
            assert relative_error(first, experiment.finite_differences()) < 0.05
    finally:
        dr.set_thread_count(threads)


def test_gradients_of_two_renders_add_up():
    experiment = Experiment(Case(room, FLOOR, spp=64))
    value = experiment.params[FLOOR]
    dr.enable_grad(value)
    totals = []
    for _ in range(2):
        dr.backward(dr.sum(experiment.render(), axis=None))
        totals.append(dr.grad(value).numpy().copy())
    assert totals[1] == pytest.approx(2 * totals[0], rel=1e-3)


def test_parameters_that_are_free_together_get_the_gradients_they_get_alone():
    keys = ["entry.vertex_positions", "exit.bsdf.specular_transmittance.value"]
    keys += ["wall.bsdf.reflectance.value", "light.emitter.radiance.value"]
    tinted = GLASS | {"specular_transmittance": rgb(0.9, 0.8, 0.7)}

    def gradients(free, renders):
        own = {"integrator": {"type": "reslrb", "max_depth": 4}}
        scene = mi.load_dict(lens("tilted beam", bsdf=tinted, **own))
        params = mi.traverse(scene)
        for _ in range(renders):
            for key in free:
                dr.enable_grad(params[key])
                params.set_dirty(key)
            params.update()
            image = mi.render(scene, params, spp=16)
            dr.backward(dr.sum(image * mi.TensorXf(adjoint_image(image.shape)), axis=None))
        return [dr.grad(params[key]).numpy() / renders for key in free]

    integrator()
    # The second render finds gradients on the parameters, which must not leak into its tangents.
    for key, together in zip(keys, gradients(keys, renders=2), strict=True):
        assert relative_error(together, gradients([key], renders=1)[0]) < 1e-3, key


def test_kernels_are_compiled_once():
    experiment = Experiment(Case(lens, "exit.vertex_positions", spp=16))
    gc.collect()  # kernels hold every BSDF that exists, so they change when one is freed
    experiment.gradient(seed=1)
    experiment.gradient(seed=2)
    experiment.case.spp = 64
    with dr.scoped_set_flag(dr.JitFlag.KernelHistory):
        experiment.gradient(seed=3)
        history = dr.kernel_history()
    per_path = [kernel for kernel in history if kernel["size"] >= 64 * 32**2]
    assert len(per_path) == 2
    assert all(kernel["cache_hit"] for kernel in per_path)


def test_memory_grows_with_neither_depth_nor_paths():
    def peak(depth, spp):
        experiment = Experiment(
            Case(room, FLOOR, spp=spp, settings={"max_depth": depth, "rr_depth": 999})
        )
        peak_of_arrays_mb()
        experiment.gradient()
        return peak_of_arrays_mb()

    least = peak(4, 32)
    assert least > 0
    assert peak(64, 32) <= 1.05 * least and peak(4, 1024) <= 1.1 * least


@pytest.mark.parametrize("color", [(0.7, 0, 0), (0, 0, 0)])
def test_a_black_channel_still_has_a_gradient(color):
    depth = 5 if any(color) else 2
    black, dark = (
        Experiment(Case(partial(room, rgb(*each)), FLOOR, settings={"max_depth": depth})).gradient()
        for each in (color, np.add(color, 0.001))
    )
    assert relative_error(black, dark) < 0.02


def test_non_finite_paths_are_counted_and_add_nothing():
    texels = np.full((4, 4, 3), 0.5)
    texels[0, 0] = np.nan
    floor = bitmap(texels) | {"filter_type": "nearest"}
    experiment = Experiment(Case(partial(room, floor), "left.bsdf.reflectance.value", spp=16))
    assert np.isfinite(experiment.render().numpy()).all()
    assert np.isfinite(experiment.gradient()).all() and experiment.gradient().min() > 0
    assert 0 < experiment.integrator.non_finite_paths < 0.05 * 16 * 32**2


@pytest.mark.parametrize(
    ("build", "key"),
    [
        (lambda: lens(light=PROJECTOR), "light.irradiance.data"),
        (lambda: lens(fog=FOG | {"interior": INK}), "fog.interior_medium.albedo.value.value"),
        (lens, "light.to_world"),
        (lens, "camera.to_world"),
        (partial(lens, bsdf=HALF_MIRROR), "exit.bsdf.weight.value"),
    ],
)
def test_a_gradient_that_would_be_wrong_is_warned_of(build, key):
    experiment = Experiment(Case(build, key, spp=1))
    dr.enable_grad(experiment.params[key])
    with pytest.warns(UserWarning, match=key):
        dr.backward(dr.sum(experiment.render(), axis=None))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"camera": {"type": "orthographic"}}, "OrthographicCamera"),
        ({"camera": {"type": "batch", "first": camera()}}, "BatchSensor"),
        ({"fog": FOG}, '"fog".* scatters'),
        ({"camera": camera(medium={"type": "homogeneous"})}, '"camera".* scatters'),
        ({"fog": FOG | {"interior": INK | {"type": "heterogeneous"}}}, '"fog".* not homogeneous'),
    ],
)
def test_scenes_that_cannot_be_traced_are_named(change, named):
    scene = mi.load_dict(lens(**change), optimize=False)
    with pytest.raises(ReslrbError, match=named):
        mi.render(scene, integrator=integrator())


BALL = {"type": "sphere", "radius": 0.2}


@pytest.mark.parametrize(
    ("build", "key", "expected"),
    [
        (lambda: room() | {"ball": BALL | {"bsdf": GLASS}}, FLOOR, ['refracted in "ball"']),
        (lambda: room() | {"ball": BALL}, "ball.to_world", ['"ball" (Sphere) moves']),
        (lambda: room() | {"ball": BALL}, "light.position", ['"light" (PointLight) moves']),
        (partial(lens, "point"), "exit.vertex_positions", ['"exit" (Mesh) moves']),
        (lens, "exit.vertex_positions", []),
        (room, "light.position", []),
    ],
    ids=["glass", "silhouette", "lamp and shadow", "shadow", "no edge in the beam", "no shadow"],
)
def test_what_is_left_out_is_warned_of_once_and_only_where_it_shows(build, key, expected):
    experiment = Experiment(Case(build, key, spp=1, settings={"max_depth": 2}))
    dr.enable_grad(experiment.params[key])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            dr.backward(dr.sum(experiment.render(), axis=None))
    assert len(caught) == len(expected), [str(each.message) for each in caught]
    assert all(text in str(each.message) for text, each in zip(expected, caught, strict=True))


def test_it_takes_the_place_of_ptracer():
    scene, tracer = mi.load_dict(room(), optimize=False), integrator(max_depth=4)
    assert isinstance(tracer, mi.AdjointIntegrator)

    def image(**sampler):
        eye = mi.load_dict(room()["camera"] | {"sampler": {"type": "independent"} | sampler})
        return tracer.render(scene, eye, spp=4).numpy()

    assert relative_error(image(), image()) < 1e-5 and relative_error(image(seed=7), image()) > 0.01
    assert tracer.render(scene, spp=4, develop=False).shape == ()
    assert relative_error(scene.sensors()[0].film().develop().numpy(), image()) < 1e-5

    experiment = Experiment(Case(room, FLOOR, spp=16))
    expected = experiment.gradient()
    experiment.render = lambda seed: experiment.integrator.render(experiment.scene, 0, seed, 16)
    assert relative_error(experiment.gradient(), expected) < 1e-3


def test_forward_mode_follows_one_of_two_free_parameters_after_a_backward_pass():
    gc.collect()
    scene = mi.load_dict(room(bitmap(np.full((2, 2, 3), 0.5))), optimize=False)
    params, tracer = mi.traverse(scene), integrator(max_depth=2)
    keys = "floor.bsdf.reflectance.data", "light.intensity.value"
    for key in keys:
        dr.enable_grad(params[key])
        params.set_dirty(key)
    params.update()
    dr.backward(dr.sum(mi.render(scene, params, integrator=tracer, spp=4, seed_grad=1).array))
    expected = [dr.grad(params[key]).numpy().sum() for key in keys]
    for free, total in zip(keys, expected, strict=True):
        for key in keys:
            dr.set_grad(params[key], float(key == free))
        change = tracer.render_forward(scene, params, spp=4, seed=1)
        assert change.numpy().sum() == pytest.approx(total, rel=1e-3)


def test_a_crop_window_changes_no_pixel():
    def image(film):
        scene = lens("constant", "sphere", camera=camera(film=film | {"sample_border": True}))
        return mi.render(mi.load_dict(scene), integrator=integrator(max_depth=4), spp=4).numpy()

    assert relative_error(image(CROP), image({})[12:28, 4:28]) < 1e-3


@pytest.mark.slow
def test_a_thin_lens_and_a_shifted_one_see_what_a_path_tracer_sees():
    floor = bitmap(0.5 + 0.5 * np.sign(uneven((8, 8, 3))))
    for more in (
        {"type": "thinlens", "aperture_radius": 0.3, "focus_distance": 0.7},
        {"principal_point_offset_x": 0.2, "principal_point_offset_y": 0.1},
    ):
        content = room(floor)
        scene = mi.load_dict(content | {"camera": content["camera"] | more})
        ours, theirs = (
            mi.render(scene, integrator=integrator(kind, max_depth=2), spp=2048).numpy()
            for kind in ("reslrb", "path")
        )
        assert relative_error(ours, theirs) < 0.03


def test_forward_mode_gives_the_derivative_image_of_a_caustic():
    gc.collect()
    experiment = Experiment(Case(partial(lens, "tilted beam"), "entry.vertex_positions", spp=512))
    way, t = experiment.directions[1], dr.opaque(mi.Float, 0)
    dr.enable_grad(t)

    def image(step):
        experiment.params["entry.vertex_positions"] = (
            mi.Float(experiment.value) + mi.Float(way) * step
        )
        experiment.params.update()
        return experiment.render()

    attached = image(t)
    dr.forward(t)
    expected = (image(0.02).numpy() - image(-0.02).numpy()) / 0.04
    assert relative_error(dr.grad(attached).numpy(), expected) < 0.05

    # A tangent that is set on the positions alone turns the normals too.
    positions = mi.Float(experiment.value)
    dr.enable_grad(positions)
    dr.set_grad(positions, mi.Float(way))
    experiment.params.update({"entry.vertex_positions": positions})
    change = experiment.integrator.render_forward(experiment.scene, experiment.params, spp=512)
    assert relative_error(change.numpy(), expected) < 0.05


@pytest.mark.slow
def test_the_example_finds_its_lamp():
    gc.collect()
    scene = find_lamp.load_scene()
    *_, (position, _) = find_lamp.find_lamp(scene, find_lamp.take_photograph(scene))
    assert np.linalg.norm(find_lamp.START - find_lamp.LAMP) == pytest.approx(20)
    assert np.linalg.norm(position - find_lamp.LAMP) < 1


def test_a_scene_without_emitters_is_black():
    scene = mi.load_dict({"type": "scene", "camera": camera(), "ball": {"type": "sphere"}})
    assert not mi.render(scene, integrator=integrator(), spp=1).numpy().any()


def test_shapes_inside_an_instance_have_gradients():
    def build():
        scene = lens()
        group = {"type": "shapegroup", "wall": scene.pop("wall")}
        link = {"type": "ref", "id": "group"}
        return scene | {
            "group": group,
            "copy": {"type": "instance", "to_world": place(), "of": link},
        }

    experiment = Experiment(Case(build, "group.wall.bsdf.reflectance.value", spp=16))
    assert relative_error(experiment.gradient(), experiment.finite_differences()) < 0.05


def test_register_follows_a_change_of_variant():
    script = """
import mitsuba as mi, pytest, reslrb_core
from scenes import Case, Experiment, lens, relative_error
mi.set_variant("scalar_rgb")
with pytest.raises(reslrb_core.ReslrbError, match="scalar_rgb"):
    reslrb_core.register()
for color in ("rgb", "mono", "spectral", "rgb"):
    mi.set_variant(f"BACKEND_ad_{color}")
    experiment = Experiment(Case(lens, "entry.vertex_positions", spp=32))
    assert relative_error(experiment.gradient(), experiment.finite_differences()) < 0.05, color
""".replace("BACKEND", mi.variant().partition("_")[0])
    support = Path(__file__).parents[2] / "support"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=support, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
