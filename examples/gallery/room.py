"""A closed room with a picture for a floor, to be recovered from a photograph of the room."""

import numpy as np
from PIL import Image

import reslrb_core

from . import meshes
from .stage import PICTURES

SIDE, HEIGHT, DEPTH = 2000, 2400, 32
EYE, LOOKS_AT, LAMP, INTENSITY = (0, -600, 2300), (0, -70, 0), (300, 500, 1700), 2e6
WALLS = (0.7, 0.6, 0.5)
WIDTH_PER_DISTANCE = 1.0


def albedo():
    """Top row first, with the top at +y."""
    grey = np.asarray(Image.open(PICTURES / "camera.png").convert("L"), np.float32) / 255
    return np.where(grey <= 0.04045, grey / 12.92, ((grey + 0.055) / 1.055) ** 2.4)


def walls():
    box = meshes.prism(meshes.rectangle(SIDE, SIDE), 0, HEIGHT)
    return box | {"faces": box["faces"][box["vertices"][box["faces"], 2].any(axis=1)]}


def photograph():
    """By Mitsuba's own path tracer."""
    reslrb_core.register()
    import mitsuba as mi

    def matte(reflectance):
        return {"type": "twosided", "bsdf": {"type": "diffuse", "reflectance": reflectance}}

    place, properties = mi.ScalarTransform4f, mi.Properties()
    properties["bsdf"] = mi.load_dict(matte({"type": "rgb", "value": WALLS}))
    vertices, faces = walls().values()
    shell = mi.Mesh("walls", len(vertices), len(faces), props=properties)
    mi.traverse(shell).update({"vertex_positions": vertices.ravel(), "faces": faces.ravel()})
    pattern = {"type": "bitmap", "data": mi.TensorXf(albedo()[::-1, :, None].copy()), "raw": True}
    scene = {
        "type": "scene",
        "walls": shell,
        "floor": {"type": "rectangle", "to_world": place().scale(SIDE / 2), "bsdf": matte(pattern)},
        "lamp": {"type": "point", "position": LAMP, "intensity": INTENSITY},
        "camera": {
            "type": "perspective",
            "to_world": place().look_at(EYE, LOOKS_AT, (0, 1, 0)),
            "fov": float(np.degrees(2 * np.arctan(WIDTH_PER_DISTANCE / 2))),
            "film": {"type": "hdrfilm", "width": 256, "height": 256, "rfilter": {"type": "box"}},
        },
    }
    integrator = mi.load_dict({"type": "path", "max_depth": DEPTH})
    return np.array(mi.render(mi.load_dict(scene), integrator=integrator, spp=128))


def floor():
    forward = np.subtract(LOOKS_AT, EYE)
    right = (WIDTH_PER_DISTANCE * float(np.linalg.norm(forward)), 0, 0)
    window = {"centre": LOOKS_AT, "right": right, "up": np.cross(right, forward)}
    scene = reslrb_core.SceneBuilder(max_depth=DEPTH, counts_other_light=False)
    level = meshes.sheet((0, 0, 0), (SIDE, 0, 0), (0, SIDE, 0))
    scene.add_object("floor", level, {"kind": "diffuse", "color": (0.5, 0.5, 0.5)})
    scene.add_object("walls", walls(), {"kind": "diffuse", "color": WALLS})
    scene.add_light("lamp", "lamp", position=LAMP, intensity=[INTENSITY] * 3)
    scene.add_free("floor", "color")
    scene.add_target(photograph(), seen_from=EYE, placement=window, exposure=1)
    return scene
