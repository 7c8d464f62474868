"""The yardstick scene: a beam through two glass sheets onto a disk, seen by a camera."""

import mitsuba as mi
import numpy as np

VERTICES = 256
PIXELS = 256
SAMPLES = 32
DEPTH = 4
FREE = "exit.vertex_positions"


def sheet(name, z, facing):
    x, y = np.meshgrid(*[np.linspace(-1, 1, VERTICES)] * 2)
    corner = np.arange(VERTICES**2).reshape(VERTICES, VERTICES)[:-1, :-1].reshape(-1, 1, 1)
    faces = corner + np.array([[0, 1, VERTICES + 1], [0, VERTICES + 1, VERTICES]])
    properties = mi.Properties()
    properties["bsdf"] = mi.load_dict({"type": "dielectric", "int_ior": 1.49, "ext_ior": 1.0})
    mesh = mi.Mesh(name, x.size, faces.size // 3, props=properties, has_vertex_normals=True)
    params = mi.traverse(mesh)
    params["vertex_positions"] = np.stack([x, y, np.full_like(x, z)], -1).astype("f4").ravel()
    params["faces"] = faces[..., ::facing].astype("u4").ravel()
    params.update()
    return mesh


def load():
    place = mi.ScalarTransform4f
    return mi.load_dict(
        {
            "type": "scene",
            "camera": {
                "type": "perspective",
                "fov": 45,
                "to_world": place().look_at([0, 0, 2], [0, 0, 6], [0, 1, 0]),
                "film": {
                    "type": "hdrfilm",
                    "width": PIXELS,
                    "height": PIXELS,
                    "rfilter": {"type": "gaussian"},
                },
            },
            "beam": {
                "type": "rectangle",
                "to_world": place().translate([0, 0, -1]),
                "emitter": {"type": "directionalarea"},
            },
            "entry": sheet("entry", 0.0, -1),
            "exit": sheet("exit", 0.2, 1),
            "wall": {
                "type": "disk",
                "to_world": place().translate([0, 0, 6]).rotate([1, 0, 0], 180).scale(4),
                "bsdf": {"type": "diffuse"},
            },
        }
    )
