"""The gallery's designs, by name."""

from functools import partial

import numpy as np

from . import meshes, room
from .stage import ACRYLIC, PICTURES, SLAB, frame, paint, stage, sun


def beam(x, radiance=(1, 1, 1)):
    """Parallel light along +z, 100 mm square."""
    spans = {"centre": (x, 0, -100), "right": (0, 100, 0), "up": (100, 0, 0)}
    return {"kind": "area", "radiance": radiance, "spread": 0} | spans


def sunlight(picture):
    return paint(stage(lights={"sun": sun(angle=0.53)}), picture)


def torch(picture):
    lamp = {"kind": "lamp", "position": (0, 0, -300), "intensity": (1e5,) * 3}
    scene = stage(lights={"torch": lamp | {"radius": 0.5, "shape": "disc"}})
    return paint(scene, picture, frame(width=200))


def mirror(picture):
    on_wall = {"centre": (0, 200, 210), "right": (100, 0, 0), "up": (0, 0, 1)}
    scene = stage(SLAB, {"kind": "metal"}, lights={"sun": sun((0, 1, -1))})
    return paint(scene, picture, on_wall)


def tilted_wall():
    return paint(stage(), "camera.png", frame() | {"right": (-(5000**0.5), 0, 5000**0.5)})


def curved_wall():
    """The inside of a cylinder with a radius of 70 mm."""
    arc = lambda across: 70 - np.sqrt(70**2 - across**2)  # noqa: E731
    scene = stage()
    scene.add_object("wall", meshes.sheet((0, 0, 310), (-136, 0, 0), (0, 400, 0), arc, strips=64))
    scene.add_target(PICTURES / "camera.png", "wall", placement=frame(width=120))
    return scene


def both_faces():
    scene = stage(free=())
    scene.add_free("piece", side="both")
    return paint(scene, "camera.png")


def two_lenses():
    scene = stage()
    scene.add_object("second", meshes.prism(meshes.rectangle(), bottom=60, top=70), ACRYLIC)
    scene.add_free("second")
    return paint(scene, "camera.png")


def three_lamps():
    """Each lights its own third of a clear slab."""
    red, green, blue = np.diag([0.39, 0.24, 0.21])
    beams = {"red": beam(-100, red), "green": beam(0, green), "blue": beam(100, blue)}
    scene = stage(meshes.prism(meshes.rectangle(300, 100)), lights=beams)
    return paint(scene, "astronaut.png", frame(distance=610))


def from_a_camera():
    """The wall is seen from the side, and the picture looks square from there."""
    scene, window = stage(), frame() | {"right": (-64, 0, 48)}
    scene.add_object("wall", meshes.sheet((0, 0, 310), (-2000, 0, 0), (0, 2000, 0)))
    scene.add_target(PICTURES / "camera.png", seen_from=(-240, 0, -10), placement=window)
    return scene


def two_distances():
    """The far one is larger, which leaves the light room to make both."""
    scene = paint(stage(), "astronaut.png", frame(210, 110))
    return paint(scene, "camera.png", frame(410, 160))


def two_lights():
    """Each lights its own half of the slab."""
    beams = {"left": beam(-50), "right": beam(50)}
    scene = stage(meshes.prism(meshes.rectangle(200, 100)), lights=beams)
    paint(scene, "horse.png", frame(510), lights=["left"])
    return paint(scene, "text.png", frame(510), lights=["right"])


ROWS = {
    "sun": partial(sunlight, "camera.png"),
    "sun-astronaut": partial(sunlight, "astronaut.png"),
    "torch": partial(torch, "camera.png"),
    "torch-astronaut": partial(torch, "astronaut.png"),
    "mirror": partial(mirror, "text.png"),
    "round": lambda: paint(stage(meshes.prism(meshes.circle())), "camera.png"),
    "tilted-wall": tilted_wall,
    "dome": lambda: paint(stage(meshes.dome()), "camera.png"),
    "color": lambda: paint(stage(free=("shape", "color")), "astronaut.png"),
    "two-distances": two_distances,
    "floor": room.floor,
    "star": lambda: paint(stage(meshes.prism(meshes.circle([60, 30], 10))), "horse.png"),
    "both-faces": both_faces,
    "two-lenses": two_lenses,
    "curved-wall": curved_wall,
    "slide": lambda: paint(stage(free=("color",)), "astronaut.png"),
    "three-lamps": three_lamps,
    "camera": from_a_camera,
    "two-lights": two_lights,
}
