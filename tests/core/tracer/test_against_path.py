"""The image and both modes of its derivative, against Mitsuba's path tracers.

Each case changes one parameter by t, and weighs the image with a window that fades at its border.
"""

import gc
from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np
import pytest
from marks import slow

from scenes import GLASS, bitmap, camera, integrator, place, rgb, sheet, sky, uneven

PIXELS = 24
MATTE, ROUGH_METAL = {"type": "diffuse"}, {"type": "roughconductor", "alpha": 0.3}
ASKEW = bitmap(np.full((2, 2, 3), (0.5, 0.62, 0.98)))
CHECKS = np.kron(np.eye(2), np.ones((4, 4)))[..., None] * np.ones(3)


def aimed(origin=(0.3, 1.5, 2.5)):
    return place().look_at(origin, [0, 0, 0], [0, 0, 1])


def lamp(radiance=20.0):
    emitter = {"type": "area", "radiance": radiance}
    return {"type": "rectangle", "to_world": aimed().scale(0.5), "emitter": emitter}


def stage(floor=MATTE, film=None, **more):
    film = {"width": PIXELS, "height": PIXELS, "rfilter": {"type": "box"}} | (film or {})
    return {
        "type": "scene",
        "camera": camera(fov=40, film=film, to_world=aimed((0, -2.5, 3))),
        "floor": {"type": "rectangle", "to_world": place().scale(4), "bsdf": floor},
        "light": lamp(),
    } | more


def pane(bsdf, pose=None):
    pose = pose or place().translate([0, 0, 0.5]).scale(0.8)
    return {"type": "rectangle", "to_world": pose, "bsdf": bsdf}


def mask(opacity):
    return {"type": "mask", "opacity": opacity, "inner": MATTE | {"reflectance": 0.25}}


def bumpy(inner):
    heights = 0.5 + 0.1 * np.sin(np.linspace(0, 12, 32))[:, None, None] * np.ones((32, 32, 1))
    return stage({"type": "bumpmap", "heights": bitmap(heights), "inner": inner})


def bulb(position=(0.3, 1, 2)):
    return {"type": "point", "position": list(position), "intensity": rgb(9, 8, 7)}


def ink(albedo=0.0):
    return {"type": "homogeneous", "albedo": albedo, "sigma_t": rgb(0.2, 0.5, 0.9)}


def tank(z, half, bsdf=None):
    pose = place().translate([0, 0, z]).scale(half)
    return {"type": "cube", "to_world": pose, "bsdf": bsdf or {"type": "null"}, "interior": ink()}


def pool():
    """The floor and the lamp are under water, and the camera is above it."""
    water = pane({"type": "null"}, place().translate([0, 0, 2]).rotate([1, 0, 0], 5).scale(9))
    return stage(light=bulb((0.3, 1, 1.5)), water=water | {"interior": ink()})


def turned_sky(texels):
    pose = place().rotate([1, 0, 0], 70)
    return stage(light={"type": "envmap", "bitmap": mi.Bitmap(texels), "to_world": pose})


def under_glass(bsdf):
    """The lamp shines through a curved sheet of glass, which is out of view."""
    glass = sheet(3.4, 1, bsdf, half=6, bulge=0.05)
    light = lamp() | {"to_world": aimed((0.1, 0.3, 4.5)).scale(1.5)}
    return stage(light=light, glass=glass)


def add(value, t):
    return value + t


def scale(value, t):
    return value * (1 + t)


def shift(value, t):
    return value + mi.Vector3f(0.3, -0.5, 1) * t


def move(value, t):
    return mi.Transform4f().translate(mi.Vector3f(0.3, -0.5, 1) * t) @ value


def tilt_and_grow(value, t):
    return value @ mi.Transform4f().rotate([1, 0, 0], 60 * t).scale(1 + t / 4)


def tilt(value, t):
    return value @ mi.Transform4f().rotate([1, 0, 0], 60 * t)


def light_the_black(value, t):
    return value + mi.TensorXf((value.numpy() == 0).astype("f4")) * t


@dataclass
class Case:
    build: object
    key: str
    change: object
    steps: tuple = (-0.05, 0.05)
    depth: int = 2
    reference: str = "path"
    spp: int = 256
    faded: bool = True


def in_medium(build, key, change, steps=(-0.1, 0.1)):
    return Case(build, key, change, steps, depth=9, reference="volpath")


CASES = {
    "mask": Case(
        lambda: stage(pane=pane(mask(0.5))),
        "pane.bsdf.opacity.value",
        add,
        (-0.3, 0.3),
        5,
        spp=1024,
    ),
    "sky through two masks": Case(
        lambda: stage(
            mask(0.3), light={"type": "constant"}, pane=pane(mask(bitmap(0.2 + 0.5 * CHECKS)))
        ),
        "pane.bsdf.opacity.data",
        add,
        (-0.15, 0.15),
        depth=3,
        spp=1024,
    ),
    "behind a thin pane": Case(
        lambda: stage(pane=pane({"type": "thindielectric"}, aimed((0, -2, 2.4)).scale(0.5))),
        "floor.bsdf.reflectance.value",
        add,
        depth=5,
    ),
    "bumps on matte": Case(lambda: bumpy(MATTE), "floor.bsdf.nested_texture.data", scale),
    "bumps on metal": Case(lambda: bumpy(ROUGH_METAL), "floor.bsdf.nested_texture.data", scale),
    "normal map on polished glass": Case(
        lambda: under_glass({"type": "normalmap", "normalmap": ASKEW, "inner": GLASS}),
        "floor.bsdf.reflectance.value",
        add,
        depth=3,
    ),
    "black texels": Case(
        lambda: stage(light=lamp(bitmap(20 * CHECKS) | {"filter_type": "nearest"})),
        "light.emitter.radiance.data",
        light_the_black,
        (0, 9),
    ),
    "black lamp": Case(
        lambda: stage(light=lamp(bitmap(0 * CHECKS))), "light.emitter.radiance.data", add, (0, 9)
    ),
    "black sky": Case(
        lambda: turned_sky(sky() * (sky() > 0.01)), "light.data", light_the_black, (0, 1), spp=1024
    ),
    "turning sky": Case(lambda: turned_sky(sky() * 9), "light.to_world", tilt, spp=1024),
    **{
        name: Case(
            lambda film=film: stage(light=bulb((0, 0, 2)), film=film),
            "floor.to_world",
            move,
            faded=False,
        )
        for name, film in {
            "border": {"rfilter": {"type": "gaussian"}},
            "sampled border": {"rfilter": {"type": "gaussian"}, "sample_border": True},
            "box's border": {},
        }.items()
    },
    "point light": Case(lambda: stage(ROUGH_METAL, light=bulb()), "light.position", shift),
    "spot light": Case(
        lambda: stage(light={"type": "spot", "to_world": aimed(), "cutoff_angle": 25}),
        "light.to_world",
        lambda value, t: move(tilt(value, t), t),
    ),
    "sun": Case(
        lambda: stage(light={"type": "directional", "to_world": aimed()}), "light.to_world", tilt
    ),
    "area light": Case(stage, "light.to_world", move),
    "round lamp": Case(
        lambda: stage(light=lamp() | {"type": "sphere", "to_world": aimed().scale(0.2)}),
        "light.to_world",
        lambda value, t: move(value, t) @ mi.Transform4f().scale(1 + t),
    ),
    "growing area light": Case(stage, "light.to_world", tilt_and_grow),
    "area light above glass": Case(
        lambda: under_glass({"type": "roughdielectric", "alpha": 0.3}),
        "light.to_world",
        move,
        (-0.2, 0.2),
        3,
        spp=512,
    ),
    "medium": in_medium(
        lambda: stage(tank=tank(0.7, 0.6)), "tank.interior_medium.sigma_t.value.value", add
    ),
    "lamp in a medium": in_medium(pool, "light.position", shift),
    "rising medium": in_medium(pool, "water.to_world", move),
}
ALWAYS = ("behind a thin pane", "bumps on metal", "black texels", "border", "point light", "medium")


@pytest.mark.filterwarnings('ignore:"reslrb" does not differentiate the edges')
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*ALWAYS, *slow(*(key for key in CASES if key not in ALWAYS))])
def test_image_and_derivatives_agree_with_a_path_tracers(name):
    # Forward mode fails on the old graphs of other tests' scenes, while those are alive.
    gc.collect()
    case = CASES[name]
    scene = mi.load_dict(case.build(), optimize=False)
    params = mi.traverse(scene)
    start = type(params[case.key])(params[case.key])
    ours, theirs = (integrator(kind, max_depth=case.depth) for kind in ("reslrb", case.reference))
    fade = np.sin(np.pi * (np.arange(PIXELS) + 0.5) / PIXELS) ** (2 * case.faded)
    window = np.outer(fade, fade)[..., None] * (1 + 0.5 * uneven((PIXELS, PIXELS, 3)))

    def loss(tracer, t, spp):
        params[case.key] = case.change(start, t)
        params.update()
        image = mi.render(scene, params, integrator=tracer, spp=spp)
        return dr.sum((image * mi.TensorXf(window.astype("f4"))).array)

    low, middle, high = (
        loss(theirs, dr.opaque(mi.Float, t), max(case.spp, 1024))[0]
        for t in (case.steps[0], 0, case.steps[1])
    )
    expected = (high - low) / (case.steps[1] - case.steps[0])

    t = dr.opaque(mi.Float, 0)
    dr.enable_grad(t)
    value = loss(ours, t, case.spp)
    dr.backward(value)
    reverse = dr.grad(t)[0]
    value = loss(ours, t, case.spp)
    dr.forward(t)
    forward = dr.grad(value)[0]

    assert value[0] == pytest.approx(middle, rel=0.02, abs=1e-4)
    assert reverse == pytest.approx(expected, rel=0.05)
    assert forward == pytest.approx(expected, rel=0.05)
    assert forward == pytest.approx(reverse, rel=0.03)
    assert ours.non_finite_paths == 0
