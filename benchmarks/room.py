"""A closed room with a textured floor, in which paths live as long as they are allowed to."""

import mitsuba as mi
import numpy as np

PIXELS = 128
FREE = "floor.bsdf.reflectance.data"
WALLS = {
    "floor": ([1, 0, 0], -90),
    "ceiling": ([1, 0, 0], 90),
    "left": ([0, 1, 0], 90),
    "right": ([0, 1, 0], -90),
    "back": ([0, 1, 0], 0),
    "front": ([0, 1, 0], 180),
}


def load():
    place = mi.ScalarTransform4f
    paint = {"type": "rgb", "value": [0.8, 0.75, 0.7]}
    boards = {"type": "bitmap", "bitmap": mi.Bitmap(np.full((16, 16, 3), 0.7, "f4")), "raw": True}
    scene = {
        "type": "scene",
        "camera": {
            "type": "perspective",
            "fov": 80,
            "to_world": place().look_at([0, 0.3, 0.9], [0, -0.5, -1], [0, 1, 0]),
            "film": {"type": "hdrfilm", "width": PIXELS, "height": PIXELS},
        },
        "lamp": {"type": "point", "position": [0.2, 0.5, 0.1]},
    }
    for name, (axis, angle) in WALLS.items():
        scene[name] = {
            "type": "rectangle",
            "to_world": place().rotate(axis, angle).translate([0, 0, -1]),
            "bsdf": {"type": "diffuse", "reflectance": boards if name == "floor" else paint},
        }
    return mi.load_dict(scene, optimize=False)
