"""Ready-made scenes, lit and framed for a render. Each returns its piece and its receiver."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..to_job.picture import has_picture
from .props import Props, glass, metal, paint
from .setup import choose_only

_SUNLIGHT = (1, 0.92, 0.8)
_GOLD = (1, 0.78, 0.42)
# The settings that go along to a new scene.
_CARRIED = ("target", "text", "font", "invert", "quality")


def _window(props: Props) -> tuple[Any, Any]:
    plaster, frame = paint("Plaster", (0.6, 0.57, 0.52)), paint("Window frame", (0.05, 0.04, 0.03))
    pane = props.box("Slab", (0.4, 0.015, 0.4), (0, 0, 0.5), glass("Acrylic", 1.49))
    for side in (-1, 1):
        props.box("Wall", (2, 0.01, 2.5), (1.22 * side, 0, 1.25), plaster)
        props.box("Window frame", (0.02, 0.02, 0.44), (0.21 * side, 0, 0.5), frame)
        props.box("Window frame", (0.4, 0.02, 0.02), (0, 0, 0.5 + 0.21 * side), frame)
    props.box("Wall", (0.44, 0.01, 0.28), (0, 0, 0.14), plaster)
    props.box("Wall", (0.44, 0.01, 1.78), (0, 0, 1.61), plaster)
    props.sun((0, 1, 1.2), (0, 0, 0.5), 5, _SUNLIGHT)
    props.world((0.09, 0.12, 0.17))
    props.camera((0.45, -2.2, 1.1), (0, -0.45, 0.25), lens=33)
    return pane, props.sheet("Floor", 6, 6, (0, 0, 0), paint("Floor", (0.5, 0.42, 0.34)))


def _pendant(props: Props) -> tuple[Any, Any]:
    pendant = props.box("Pendant", (0.05, 0.004, 0.05), (0, 0, 0), glass("Acrylic", 1.49))
    clasp = [(0, 0), (0.0035, 0), (0.0035, 0.004), (0.001, 0.008), (0, 0.008)]
    props.turned("Clasp", clasp, (0, 0, 0.0251), metal("Gold", _GOLD, roughness=0.3))
    cord = [(0, 0), (0.0004, 0), (0.0004, 0.4), (0, 0.4)]
    props.turned("Cord", cord, (0, 0, 0.033), paint("Cord", (0.02, 0.02, 0.02)))
    wall = props.sheet("Wall", 2, 2, (0, 0.22, 0), paint("Plaster", (0.7, 0.66, 0.6)))
    wall.rotation_euler.x = math.pi / 2
    props.torch((0, -0.3, 0), (0, 0, 0), 4, 30)
    props.world((0.04, 0.045, 0.06))
    props.camera((0.17, -0.28, 0.03), (0, 0.09, 0), lens=55)
    return pendant, wall


def _mirror(props: Props) -> tuple[Any, Any]:
    mirror = props.box("Mirror", (0.24, 0.24, 0.012), (0, -0.6, 0.1), metal("Brass", _GOLD))
    mirror.rotation_euler.x = math.radians(-12)
    stone = paint("Stone", (0.12, 0.11, 0.1))
    props.box("Plinth", (0.14, 0.14, 0.075), (0, -0.6, 0.0375), stone)
    props.sheet("Ground", 8, 8, (0, 0, 0), stone)
    props.box("Awning", (5, 1.3, 0.02), (0, -0.5, 1.2), stone)
    wall = props.sheet("Wall", 5, 1.2, (0, 0.15, 0.6), paint("Plaster", (0.7, 0.66, 0.6)))
    wall.rotation_euler.x = math.pi / 2
    props.sun((0, -1.6, 1.15), (0, -0.6, 0.1), 4, _SUNLIGHT)
    props.world((0.06, 0.08, 0.12))
    props.camera((0.8, -1.7, 0.7), (0, -0.2, 0.25), lens=48)
    return mirror, wall


def _tumbler(props: Props) -> tuple[Any, Any]:
    heights, turn = np.linspace(0.006, 0.098, 24), np.linspace(0, math.pi, 9)[1:-1]
    outside = np.c_[0.035 + 0.05 * heights, heights]
    lip = outside[-1] + 0.002 * np.c_[np.cos(turn) - 1, np.sin(turn)]
    inside = outside[:1:-1] - (0.004, 0)
    foot, floor = [(0, 0), (0.032, 0), (0.0345, 0.002)], [(0.029, 0.011), (0, 0.011)]
    profile = [*foot, *outside, *lip, *inside, *floor]
    tumbler = props.turned("Tumbler", profile, (0, 0, 0), glass("Glass", 1.5))
    props.torch((0, 0.9, 0.65), (0, -0.05, 0.03), 50, 22)
    props.world((0.015, 0.018, 0.025))
    props.camera((0.12, -0.48, 0.36), (0, -0.07, 0.022), lens=40)
    return tumbler, props.sheet("Table", 3, 3, (0, 0, 0), paint("Table", (0.4, 0.33, 0.27)))


def _whisky(props: Props) -> tuple[Any, Any]:
    heights, turn = np.linspace(0.006, 0.0885, 24), np.linspace(0, math.pi, 9)[1:-1]
    outside = np.c_[0.04 + 0.03 * heights, heights]
    lip = outside[-1] + 0.0015 * np.c_[np.cos(turn) - 1, np.sin(turn)]
    inside = outside[:2:-1] - (0.003, 0)
    foot, floor = [(0, 0), (0.037, 0), (0.0395, 0.002)], [(0.035, 0.014), (0, 0.014)]
    profile = [*foot, *outside, *lip, *inside, *floor]
    tumbler = props.turned("Tumbler", profile, (0, 0, 0.0001), glass("Glass", 1.5))
    # It reaches half a millimetre into the glass, so that no air lies between them.
    drink = [(0, 0.0135), (0.0354, 0.0135), (0.038, 0.0166), (0.0385, 0.034), (0, 0.034)]
    amber = props.colored_glass("Whisky", 1.36, (0.9, 0.42, 0.06), 45)
    props.turned("Whisky", drink, (0, 0, 0.0001), amber)
    props.torch((-0.25, 0.9, 0.62), (0.01, -0.05, 0.03), 60, 26)
    props.world((0.03, 0.027, 0.025))
    props.camera((0.11, -0.5, 0.42), (0.02, -0.065, 0.015), lens=43)
    return tumbler, props.sheet("Table", 3, 3, (0, 0, 0), paint("Table", (0.36, 0.25, 0.17)))


def _bottle(props: Props) -> tuple[Any, Any]:
    body, along = np.linspace(0.01, 0.12, 24), np.linspace(0, 1, 16)[1:]
    shoulder = np.c_[0.03 + 0.016 * np.cos(math.pi * along), 0.12 + 0.045 * along]
    outside = np.vstack([np.c_[np.full_like(body, 0.046), body], shoulder, (0.014, 0.2)])
    foot, floor = [(0, 0), (0.0425, 0), (0.0453, 0.003)], [(0.0395, 0.006), (0, 0.006)]
    profile = [*foot, *outside, *(outside[::-1] - (0.0035, 0)), *floor]
    green = props.colored_glass("Green glass", 1.52, (0.15, 0.75, 0.12), 250)
    bottle = props.turned("Bottle", profile, (0, 0, 0.0001), green)
    props.sun((-0.5, 1, 1), (0, 0, 0), 4, _SUNLIGHT)
    props.world((0.04, 0.05, 0.07))
    props.camera((0.5, -0.55, 0.62), (0.035, -0.07, 0.058), lens=42)
    return bottle, props.sheet("Table", 6, 6, (0, 0, 0), paint("Paper", (0.42, 0.36, 0.28)))


def _pool(props: Props) -> tuple[Any, Any]:
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    deep, rim, deck = (
        [(*(r * each), z) for each in square] for r, z in ((1.5, -1.8), (1.5, 0.15), (12, 0.15))
    )
    band = [(i, i + 4, (i + 1) % 4 + 4, (i + 1) % 4) for i in range(4)]
    tiles = paint("Tiles", (0.12, 0.45, 0.6))
    basin = props.mesh("Pool", deep + rim, [(0, 1, 2, 3), *band], (0, 0, 0), tiles)
    props.mesh("Deck", rim + deck, band, (0, 0, 0), paint("Deck", (0.35, 0.3, 0.24)))
    props.sun((0.4, 0.6, 5), (0, 0, 0), 3, _SUNLIGHT)
    props.world((0.08, 0.11, 0.16))
    props.camera((0, -1.5, 7), (0, -0.15, -0.5), lens=58)
    return props.sheet("Water", 3.1, 3.1, (0, 0, 0), glass("Water", 1.333)), basin


@dataclass(frozen=True)
class Shot:
    label: str
    tip: str
    build: Callable[[Props], tuple[Any, Any]]


SHOTS = {
    "WINDOW": Shot("Slab in a window", "Sunlight paints the picture on the floor", _window),
    "PENDANT": Shot("Pendant under a torch", "The picture appears in its shadow", _pendant),
    "MIRROR": Shot("Mirror in the sun", "A brass plate throws the picture on a wall", _mirror),
    "TUMBLER": Shot(
        "Tumbler on a table", "A drinking glass hides the picture in its wall", _tumbler
    ),
    "POOL": Shot("Pool", "Waves on the water paint the picture on the tiles", _pool),
    "WHISKY": Shot("Glass of whisky", "The picture lies in the amber light of a drink", _whisky),
    "BOTTLE": Shot("Colored bottle", "Green glass paints the picture in green", _bottle),
}


def add_shot(context: Any, shot: Shot) -> Any:
    """Other lights would spoil it, so a scene that is not empty is left for a new one."""
    scene = context.scene
    if scene.objects:
        scene = context.blend_data.scenes.new(shot.label)
        for name in _CARRIED:
            setattr(scene.reslrb, name, getattr(context.scene.reslrb, name))
        (context.window or context.window_manager.windows[0]).scene = scene
    settings = scene.reslrb
    choose_only(settings, *shot.build(Props(scene)))
    if not has_picture(settings):
        settings.text = "Hello"
    scene.eevee.use_raytracing = True  # or Eevee and the Material Preview see nothing through glass
    if hasattr(scene, "cycles"):
        scene.render.engine, scene.cycles.samples = "CYCLES", 128
    return scene
