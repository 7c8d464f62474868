"""What most of the gallery's scenes start from: a slab of acrylic, parallel light and a wall."""

from pathlib import Path

import numpy as np

from reslrb_core import SceneBuilder

from . import meshes

PICTURES = Path(__file__).parents[1] / "pictures"
SLAB, ACRYLIC = meshes.prism(meshes.rectangle()), {"kind": "glass", "ior": 1.49, "abbe": 0}


def sun(direction=(0, 0, 1), angle=0):
    return {"kind": "sun", "direction": direction, "angle": angle}


def frame(distance=310, width=100):
    """Square to light along +z, and upright for someone who looks that way."""
    return {"centre": (0, 0, distance), "right": (-width, 0, 0), "up": (0, 1, 0)}


def stage(piece=SLAB, material=ACRYLIC, lights=None, free=("shape",)):
    """The piece sits in a mask, so that no light passes beside it."""
    scene = SceneBuilder(counts_other_light=False, dark_edges=False)
    scene.add_object("piece", piece, material)
    for name, light in (lights or {"sun": sun()}).items():
        scene.add_light(name, **light)
    for kind in free:
        scene.add_free("piece", kind)
    return scene


def paint(scene, picture, placement=None, lights=None):
    """Adds one of the bundled pictures, on a flat wall of its own."""
    placement, wall = placement or frame(), f"wall of {picture}"
    right = np.multiply(placement["right"], 20)
    up = np.multiply(placement["up"], np.linalg.norm(right))
    scene.add_object(wall, meshes.sheet(placement["centre"], right, up))
    scene.add_target(PICTURES / picture, wall, placement=placement, lights=lights)
    return scene
