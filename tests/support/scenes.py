"""Small Mitsuba scenes, and the comparison of a gradient with central finite differences.

Light falls along +z on a piece at z = 0, and on to a wall at z = 3 that a camera faces. No beam
crosses a silhouette, since visibility is not differentiated.
"""

from dataclasses import dataclass, field
from functools import cached_property

import drjit as dr
import mitsuba as mi
import numpy as np

import reslrb_core

PIXELS = 32
GLASS = {"type": "dielectric", "int_ior": 1.5, "ext_ior": 1.0}


def place():
    return mi.ScalarTransform4f()


def rgb(*value):
    return {"type": "rgb", "value": list(value)}


def bitmap(values):
    return {"type": "bitmap", "bitmap": mi.Bitmap(values.astype(np.float32)), "raw": True}


def uneven(shape, phase=0.0):
    """A smooth pattern within -1 and 1 that has no symmetry."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in shape[:2]), indexing="ij")
    waves = [
        np.sin(3.1 * x + 0.7 * c + phase + 0.4) * np.cos(2.3 * y - 0.6) for c in range(shape[2])
    ]
    return np.stack(waves, axis=-1).astype(np.float32)


def sheet(z, facing, bsdf, half=2.0, bulge=0.03):
    """A gently curved square with smooth normals, which point along `facing` z."""
    return mesh_of([_grid(z, facing, half, bulge)], bsdf)


def both_sheets(bsdf):
    """A lens's two faces in one mesh."""
    return mesh_of([_grid(0, -1, 2, 0.03), _grid(0.2, 1, 2, -0.04)], bsdf)


def _grid(z, facing, half, bulge, count=33):
    x, y = np.meshgrid(*[np.linspace(-half, half, count)] * 2)
    corner = np.arange(count**2).reshape(count, count)[:-1, :-1].reshape(-1, 1, 1)
    faces = (corner + np.array([[0, 1, count + 1], [0, count + 1, count]]))[..., ::facing]
    heights = z + bulge * np.sin(1.3 * x + 0.5) * np.cos(y)
    return np.stack([x, y, heights], -1).reshape(-1, 3), faces.reshape(-1, 3)


def mesh_of(parts, bsdf, smooth=True):
    points = np.concatenate([points for points, _ in parts])
    starts = np.cumsum([0] + [len(points) for points, _ in parts])
    faces = np.concatenate(
        [faces + start for (_, faces), start in zip(parts, starts, strict=False)]
    )
    properties = mi.Properties()
    properties["bsdf"] = mi.load_dict(bsdf)
    mesh = mi.Mesh(
        "mesh",
        len(points),
        len(faces),
        properties,
        has_vertex_normals=smooth,
        has_vertex_texcoords=True,
    )
    params = mi.traverse(mesh)
    params["vertex_positions"] = points.astype("f4").ravel()
    params["vertex_texcoords"] = (points[:, :2] / np.ptp(points[:, 0]) + 0.5).astype("f4").ravel()
    params["faces"] = faces.astype("u4").ravel()
    params.update()
    return mesh


def camera(origin=(0, 0, 1.2), target=(0, 0, 3), fov=110, film=None, **more):
    film = {"type": "hdrfilm", "width": PIXELS, "height": PIXELS} | (film or {})
    to_world = place().look_at(origin, target, [0, 1, 0])
    return {"type": "perspective", "fov": fov, "to_world": to_world, "film": film} | more


def beam(tilt=0):
    pose = place().rotate([0.6, 0.8, 0], tilt).translate([0, 0, -1.5]).scale(0.5)
    emitter = {"type": "directionalarea", "radiance": rgb(1.0, 0.8, 0.6)}
    return {"type": "rectangle", "to_world": pose, "emitter": emitter}


def light(kind):
    aimed = place().look_at([0.2, 0.1, -2], [0, 0, 0], [0, 1, 0])
    return {
        "beam": beam(),
        "tilted beam": beam(27),
        "point": {"type": "point", "position": [0.2, 0.1, -1.5], "intensity": rgb(1, 2, 3)},
        "spot": {"type": "spot", "to_world": aimed, "cutoff_angle": 20, "intensity": rgb(3, 2, 1)},
        "directional": {
            "type": "directional",
            "direction": [0.1, 0.2, 1],
            "irradiance": rgb(1, 1, 2),
        },
        "area": {
            "type": "rectangle",
            "to_world": aimed.scale(0.2),
            "emitter": {"type": "area", "radiance": rgb(2, 2, 1)},
        },
        "constant": {"type": "constant", "radiance": rgb(1, 2, 1)},
        "environment": {
            "type": "envmap",
            "bitmap": mi.Bitmap(sky()),
            "to_world": place().rotate([1, 0, 0], -90),
        },
    }[kind]


def sky():
    """Bright around one pole, and faint elsewhere."""
    glow = np.exp(-((np.linspace(0, np.pi, 32) / 0.25) ** 2))[:, None, None]
    return ((glow + 1e-4) * (1.2 + uneven((32, 64, 3)))).astype(np.float32)


def receiver(kind):
    matte = {"type": "diffuse", "reflectance": rgb(0.6, 0.5, 0.4)}
    if kind == "mesh":
        return sheet(3, -1, matte, half=3)
    if kind == "sphere":
        return {"type": "sphere", "center": [0, 0, 6], "radius": 3, "bsdf": matte}
    pose = place().translate([0, 0, 3]).rotate([1, 0, 0], 180).scale(3)
    return {"type": kind, "to_world": pose, "bsdf": matte}


def lens(lamp="beam", wall="rectangle", bsdf=GLASS, **more):
    return {
        "type": "scene",
        "camera": camera(),
        "light": light(lamp),
        "entry": sheet(0, -1, bsdf),
        "exit": sheet(0.2, 1, bsdf, bulge=-0.04),
        "wall": receiver(wall),
    } | more


def reflector(bsdf):
    """The light comes back from the piece, to a wall at z = -3."""
    wall = {"type": "rectangle", "to_world": place().translate([0, 0, -3]).scale(4)}
    # From beside the piece's axis, so that the lamp is not in the reflection's way.
    return {
        "type": "scene",
        "camera": camera((0, 0, -0.8), (0, 0, -3)),
        "light": light("spot"),
        "piece": sheet(0, -1, bsdf),
        "wall": wall,
    }


def room(floor=None):
    """A closed box, with a lamp and a camera inside."""
    scene = {
        "type": "scene",
        "camera": camera((0, 0.3, 0.9), (0, -0.5, -1), fov=80),
        "light": {"type": "point", "position": [0.2, 0.5, 0.1], "intensity": rgb(1, 1, 1)},
    }
    sides = {
        "floor": ([1, 0, 0], -90),
        "ceiling": ([1, 0, 0], 90),
        "left": ([0, 1, 0], 90),
        "right": ([0, 1, 0], -90),
        "back": ([0, 1, 0], 0),
        "front": ([0, 1, 0], 180),
    }
    for number, (name, (axis, angle)) in enumerate(sides.items()):
        paint = floor if floor and name == "floor" else rgb(0.7, 0.6 + 0.02 * number, 0.5)
        scene[name] = {
            "type": "rectangle",
            "to_world": place().rotate(axis, angle).translate([0, 0, -1]),
            "bsdf": {"type": "diffuse", "reflectance": paint},
        }
    return scene


def integrator(kind="reslrb", **settings):
    reslrb_core.register()
    return mi.load_dict({"type": kind} | settings)


def adjoint_image(shape):
    """Uneven, and fading out at the border, where light enters and leaves the view."""
    fade = np.outer(*(np.sin(np.pi * (np.arange(n) + 0.5) / n) ** 2 for n in shape[:2]))
    return ((0.3 + uneven(shape)) * fade[..., None]).astype(np.float32)


def bumps(positions):
    """Four smooth ways to move a sheet's vertices, which leave its rim alone."""
    x, y, z = positions.reshape(-1, 3).T
    inner = np.exp(-(x**2 + y**2) / 0.8) * np.maximum(0, 1 - (x**2 + y**2) / 4)
    # Two faces of one mesh move opposite ways, or their effects would cancel.
    inner *= np.where(z > 0.1, 1, -0.6)
    lifts = [inner, inner * x, inner * y, inner * (x * y + 0.3 * x)]
    return [np.stack([0 * lift, 0 * lift, lift], -1).ravel() for lift in lifts]


def patterns(value):
    """Each entry of a small parameter, or three patterns over a texture."""
    if value.size <= 3:
        return list(np.eye(value.size).reshape(-1, *value.shape))
    return [value, value * uneven(value.shape), value * uneven(value.shape, 2.0)]


@dataclass
class Case:
    build: object
    key: str
    step: float = 0.02
    spp: int = 256
    settings: dict = field(default_factory=lambda: {"max_depth": 4})


class Experiment:
    def __init__(self, case, kind="reslrb"):
        self.case = case
        self.scene = mi.load_dict(case.build(), optimize=False)
        self.integrator = integrator(kind, **case.settings)
        self.params = mi.traverse(self.scene)
        self._start = dr.detach(dr.copy(self.params[case.key]))

    @cached_property
    def value(self):
        return self._start.numpy().copy()

    @cached_property
    def directions(self):
        return (bumps if self.case.key.endswith("positions") else patterns)(self.value)

    def render(self, seed=0):
        return mi.render(
            self.scene, self.params, integrator=self.integrator, spp=self.case.spp, seed=seed
        )

    def gradient(self, seed=0):
        """Along each direction."""
        leaf = self._assign(self.value, attached=True)
        image = self.render(seed)
        dr.backward(dr.sum(image * mi.TensorXf(adjoint_image(image.shape)), axis=None))
        gradient = dr.grad(leaf).numpy()
        return np.array([np.sum(gradient * each, dtype=float) for each in self.directions])

    def finite_differences(self):
        def loss(value):
            self._assign(value, attached=False)
            image = self.render().numpy()
            return np.sum(image * adjoint_image(image.shape), dtype=float)

        steps = [self.case.step * each for each in self.directions]
        rises = [loss(self.value + step) - loss(self.value - step) for step in steps]
        return np.array(rises) / (2 * self.case.step)

    def _assign(self, value, attached):
        value = type(self._start)(value.astype(np.float32))
        dr.set_grad_enabled(value, attached)
        self.params[self.case.key] = value
        self.params.update()
        return value


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)
