"""The gallery's designs, by name."""

from functools import partial

import numpy as np

from . import meshes, room
from .jobs import ACRYLIC, MATTE, Job, frame, sun

SHAPE, COLOR = ({"kind": kind, "object": "piece"} for kind in ("shape", "color"))


def beam(name, x, radiance=(1, 1, 1)):
    """Parallel light along +z, 100 mm square."""
    spans = {"centre": (x, 0, -100), "right": (0, 100, 0), "up": (100, 0, 0)}
    return {"kind": "area", "name": name, "radiance": radiance, "spread": 0} | spans


def sunlight(picture):
    return Job(lights=[sun(angle=0.53)]).paints(picture)


def torch(picture):
    lamp = {"kind": "lamp", "name": "torch", "position": (0, 0, -300), "intensity": (1e5,) * 3}
    return Job(lights=[lamp | {"radius": 0.5, "shape": "disc"}]).paints(picture, frame(width=200))


def mirror(picture):
    on_wall = {"centre": (0, 200, 210), "right": (100, 0, 0), "up": (0, 0, 1)}
    job = Job(material={"kind": "metal"}, lights=[sun(direction=(0, 1, -1))])
    return job.paints(picture, on_wall)


def tilted_wall():
    return Job().paints("camera.png", frame() | {"right": (-(5000**0.5), 0, 5000**0.5)})


def curved_wall():
    """The inside of a cylinder with a radius of 70 mm."""
    arc = lambda across: 70 - np.sqrt(70**2 - across**2)  # noqa: E731
    wall = meshes.sheet((0, 0, 310), (-136, 0, 0), (0, 400, 0), arc, strips=64)
    return Job().paints("camera.png", frame(width=120), wall)


def two_lenses():
    second = meshes.prism(meshes.rectangle(), bottom=60, top=70)
    job = Job(free=[SHAPE, SHAPE | {"object": "second"}], objects={"second": (second, ACRYLIC)})
    return job.paints("camera.png")


def three_lamps():
    """Each lights its own third of a clear slab."""
    red, green, blue = np.diag([0.39, 0.24, 0.21]).tolist()
    beams = [beam("red", -100, red), beam("green", 0, green), beam("blue", 100, blue)]
    job = Job(meshes.prism(meshes.rectangle(300, 100)), lights=beams)
    return job.paints("astronaut.png", frame(distance=610))


def from_a_camera():
    """The wall is seen from the side, and the picture looks square from there."""
    window = frame() | {"right": (-64, 0, 48)}
    job = Job(objects={"wall": (meshes.sheet((0, 0, 310), (-2000, 0, 0), (0, 2000, 0)), MATTE)})
    view = {"kind": "camera", "position": (-240, 0, -10), "placement": window}
    return job.shows("camera.png", view)


def two_distances():
    """The far one is larger, which leaves the light room to make both."""
    return Job().paints("astronaut.png", frame(210, 110)).paints("camera.png", frame(410, 160))


def two_lights():
    """Each lights its own half of the slab."""
    beams = [beam("left", -50), beam("right", 50)]
    job = Job(meshes.prism(meshes.rectangle(200, 100)), lights=beams)
    job.paints("horse.png", frame(510), lights=["left"])
    return job.paints("text.png", frame(510), lights=["right"])


ROWS = {
    "sun": partial(sunlight, "camera.png"),
    "sun-astronaut": partial(sunlight, "astronaut.png"),
    "torch": partial(torch, "camera.png"),
    "torch-astronaut": partial(torch, "astronaut.png"),
    "mirror": partial(mirror, "text.png"),
    "round": lambda: Job(meshes.prism(meshes.circle())).paints("camera.png"),
    "tilted-wall": tilted_wall,
    "dome": lambda: Job(meshes.dome()).paints("camera.png"),
    "color": lambda: Job(free=[SHAPE, COLOR]).paints("astronaut.png"),
    "two-distances": two_distances,
    "floor": room.floor,
    "star": lambda: Job(meshes.prism(meshes.circle([60, 30], 10))).paints("horse.png"),
    "both-faces": lambda: Job(free=[SHAPE | {"side": "both"}]).paints("camera.png"),
    "two-lenses": two_lenses,
    "curved-wall": curved_wall,
    "slide": lambda: Job(free=[COLOR]).paints("astronaut.png"),
    "three-lamps": three_lamps,
    "camera": from_a_camera,
    "two-lights": two_lights,
}
