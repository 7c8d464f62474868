"""Gradients through `mi.render` against central finite differences, under an uneven adjoint."""

from functools import partial

import numpy as np
import pytest
from marks import slow

from scenes import (
    GLASS,
    Case,
    Experiment,
    bitmap,
    both_sheets,
    camera,
    lens,
    light,
    place,
    reflector,
    relative_error,
    rgb,
    room,
    sheet,
    uneven,
)

ENTRY, EXIT, PIECE = (f"{name}.vertex_positions" for name in ("entry", "exit", "piece"))
ROUGH = GLASS | {"type": "roughdielectric", "alpha": 0.15}
BLEND = {
    "type": "blendbsdf",
    "weight": 0.4,
    "a": {"type": "diffuse"},
    "b": {"type": "roughconductor"},
}
MASK = {"type": "mask", "opacity": 0.3, "bsdf": {"type": "diffuse"}}
DEEP = {"max_depth": 8, "rr_depth": 100}
ROULETTE = {"max_depth": -1, "rr_depth": 2}


def texture():
    return bitmap(0.55 + 0.3 * uneven((6, 6, 3), 1.0))


def two_lenses():
    return lens("tilted beam", near=sheet(0.5, -1, GLASS), far=sheet(0.7, 1, GLASS))


def two_free_faces():
    """Each path has two vertices to choose its pivot from."""
    scene = lens("tilted beam", exit=both_sheets(GLASS))
    del scene["entry"]
    return scene


def tinted(transmittance):
    return lens(bsdf=GLASS | {"specular_transmittance": transmittance})


def matte_reflector():
    """Lit aslant, so that moving it slides the lit patch, and with the wall close by."""
    wall = {"type": "rectangle", "to_world": place().translate([0, 0, -1.9]).scale(200)}
    lamp = light("spot") | {"to_world": place().look_at([1, 0.3, -1.5], [0, 0, 0], [0, 1, 0])}
    changes = {"light": lamp, "wall": wall, "camera": camera((0, 0, -0.5), (0, 0, -3))}
    return reflector({"type": "diffuse"}) | changes


def bumpy_mirror():
    normals = bitmap(np.array([0.5, 0.5, 1]) + 0.02 * uneven((6, 6, 3)))
    return reflector({"type": "normalmap", "normalmap": normals, "bsdf": {"type": "conductor"}})


CASES = {
    # Light, on the face where it leaves and on the face where it enters
    "head-on beam": Case(lens, EXIT),
    "head-on beam, entry": Case(lens, ENTRY),
    "tilted beam": Case(partial(lens, "tilted beam"), EXIT),
    "tilted beam, entry": Case(partial(lens, "tilted beam"), ENTRY),
    "point": Case(partial(lens, "point"), EXIT, spp=2048),
    "spot": Case(partial(lens, "spot"), ENTRY),
    "directional": Case(partial(lens, "directional"), EXIT, spp=2048),
    "area": Case(partial(lens, "area"), EXIT, spp=1024),
    "environment": Case(partial(lens, "environment"), EXIT, spp=2048),
    # Receiver
    "mesh": Case(partial(lens, "spot", "mesh"), EXIT),
    "disk": Case(partial(lens, "spot", "disk"), EXIT),
    "sphere": Case(partial(lens, "spot", "sphere"), EXIT),
    "moving receiver": Case(partial(lens, "tilted beam", "mesh"), "wall.vertex_positions"),
    # Material, with moving geometry
    "mirror": Case(partial(reflector, {"type": "conductor"}), PIECE),
    "rough glass": Case(partial(lens, bsdf=ROUGH), EXIT, spp=1024),
    "rough glass, entry": Case(partial(lens, bsdf=ROUGH), ENTRY, spp=1024),
    "diffuse": Case(matte_reflector, PIECE, 0.05, 1024, {"max_depth": 3}),
    # Material parameters
    "reflectance": Case(lens, "wall.bsdf.reflectance.value"),
    "mirror texture": Case(
        lambda: reflector({"type": "conductor", "specular_reflectance": texture()}),
        "piece.bsdf.specular_reflectance.data",
    ),
    "transmittance": Case(
        lambda: tinted(rgb(0.9, 0.7, 0.5)), "exit.bsdf.specular_transmittance.value"
    ),
    "transmittance texture": Case(
        lambda: tinted(texture()), "entry.bsdf.specular_transmittance.data"
    ),
    "roughness": Case(partial(lens, bsdf=ROUGH), "exit.bsdf.alpha.value", spp=2048),
    "index": Case(partial(lens, "tilted beam", bsdf=ROUGH), "entry.bsdf.eta", spp=2048),
    "normal map": Case(bumpy_mirror, "piece.bsdf.normalmap.data", step=0.003),
    # Parameters that change the pdf of a lobe
    "plastic": Case(
        partial(reflector, {"type": "plastic"}), "piece.bsdf.diffuse_reflectance.value", 0.1
    ),
    "blend": Case(partial(reflector, BLEND), "piece.bsdf.weight.value", 0.1),
    "mask": Case(partial(lens, bsdf=MASK), "exit.bsdf.opacity.value", 0.1),
    "thin glass index": Case(partial(lens, bsdf={"type": "thindielectric"}), "exit.bsdf.eta", 0.1),
    # Emitter strength
    "beam strength": Case(lens, "light.emitter.radiance.value"),
    "point strength": Case(partial(lens, "point"), "light.intensity.value"),
    "visible sky": Case(partial(lens, "constant", "sphere"), "light.radiance.value"),
    "environment strength": Case(partial(lens, "environment"), "light.scale"),
    "environment map": Case(partial(lens, "environment"), "light.data", 0.1),
    # Path
    "four refractions": Case(two_lenses, ENTRY, settings={"max_depth": 6, "rr_depth": 100}),
    "two free vertices": Case(two_free_faces, EXIT, spp=1024),
    "room": Case(room, "left.bsdf.reflectance.value", spp=512, settings=DEEP),
    "room, texture": Case(lambda: room(texture()), "floor.bsdf.reflectance.data", settings=DEEP),
    "room, roulette": Case(room, "left.bsdf.reflectance.value", 0.1, 512, ROULETTE),
    "lens, roulette": Case(partial(lens, "spot"), ENTRY, spp=1024, settings=ROULETTE),
    # Camera
    "box filter": Case(lambda: lens(camera=camera(film={"rfilter": {"type": "box"}})), EXIT),
    "thin lens": Case(
        lambda: lens(camera=camera(type="thinlens", aperture_radius=0.1, focus_distance=1)), EXIT
    ),
    "luminance film": Case(lambda: lens(camera=camera(film={"pixel_format": "luminance"})), EXIT),
}
# One for each of the estimator's branches.
ALWAYS = (
    "tilted beam, entry",
    "mirror",
    "transmittance texture",
    "beam strength",
    "four refractions",
    "room, texture",
)


@pytest.mark.filterwarnings('ignore:"reslrb" does not differentiate the edges')
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*ALWAYS, *slow(*(key for key in CASES if key not in ALWAYS))])
def test_gradient_matches_finite_differences(name):
    experiment = Experiment(CASES[name])
    found, expected = experiment.gradient(), experiment.finite_differences()
    assert relative_error(found, expected) < 0.05
