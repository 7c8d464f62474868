"""Finding a lamp from a noisy photograph of the caustic that it casts through rippled glass.

python -m examples.find_lamp [OUT.png]

Lengths are millimetres. Forward mode gives the image's derivative by each coordinate of the lamp,
and the method of Gauss and Newton takes the steps. The photograph's exposure is unknown too.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import reslrb_core

reslrb_core.register()

import drjit as dr  # noqa: E402  (register() chooses the LLVM, so it comes first)
import mitsuba as mi  # noqa: E402

LAMP = np.array([5.0, -8.0, 300.0])
START = LAMP + 20 * np.array([2, -1, 2]) / 3
PIXELS, SAMPLES, STEPS = 64, 128, 6
NOISE = 0.03
"""Of the photograph's mean brightness, in each pixel."""


def pane_face(z, facing, ripple, count=129):
    x, y = np.meshgrid(*[np.linspace(-130, 130, count)] * 2)
    waves = np.sin(x / 8 + y / 31) + np.sin(y / 7 - x / 23 + 1) + np.sin((x + y) / 13)
    corner = np.arange(count**2).reshape(count, count)[:-1, :-1].reshape(-1, 1, 1)
    faces = (corner + np.array([[0, 1, count + 1], [0, count + 1, count]]))[..., ::facing]
    properties = mi.Properties()
    properties["bsdf"] = mi.load_dict({"type": "dielectric"})
    mesh = mi.Mesh("pane", count**2, faces.size // 3, properties, has_vertex_normals=True)
    points = np.stack([x, y, z + ripple * waves], -1)
    mi.traverse(mesh).update({"vertex_positions": points.ravel(), "faces": faces.ravel()})
    return mesh


def load_scene():
    """A lamp that shines down through a pane, and a camera that sees the table under the pane."""
    place = mi.ScalarTransform4f
    film = {"type": "hdrfilm", "width": PIXELS, "height": PIXELS, "rfilter": {"type": "box"}}
    return mi.load_dict(
        {
            "type": "scene",
            "lamp": {"type": "spot", "cutoff_angle": 19, "beam_width": 17, "intensity": 1e6},
            "top": pane_face(0, 1, ripple=0.3),
            "bottom": pane_face(-6, -1, ripple=0),
            "table": {"type": "rectangle", "to_world": place().translate([0, 0, -250]).scale(400)},
            "camera": {
                "type": "perspective",
                "to_world": place().look_at([0, -30, -15], [0, 0, -250], [0, 1, 0]),
                "fov": 48,
                "film": film,
            },
        },
        optimize=False,
    )


def render(scene, integrator, position, samples, seed):
    params = mi.traverse(scene)
    params["lamp.to_world"] = mi.Transform4f().translate(position).rotate([1, 0, 0], 180)
    params.update()
    return mi.render(scene, params, integrator=integrator, spp=samples, seed=seed)[..., 1]


def take_photograph(scene):
    """By Mitsuba's own light tracer, with a sensor's noise."""
    ptracer = mi.load_dict({"type": "ptracer", "max_depth": 4})
    light = 0.7 * render(scene, ptracer, mi.Point3f(LAMP.tolist()), 2048, seed=99).numpy()
    return light + np.random.default_rng(0).normal(0, NOISE * light.mean(), light.shape)


def find_lamp(scene, photograph):
    """The lamp's position and its image, at each step."""
    integrator, position = mi.load_dict({"type": "reslrb", "max_depth": 4}), START
    for step in range(STEPS):
        slopes = []
        for axis in range(3):
            free = mi.Point3f(position.tolist())
            dr.enable_grad(free[axis])
            image = render(scene, integrator, free, SAMPLES, seed=step)
            dr.forward(free[axis])
            slopes.append(dr.grad(image).numpy())
        light = image.numpy()
        yield position, light
        # Each image is divided by its mean, so that the exposure does not matter.
        columns = [(each - light * each.mean() / light.mean()).ravel() for each in slopes]
        residual = photograph * light.mean() / photograph.mean() - light
        position = (
            position + np.linalg.lstsq(np.transpose(columns), residual.ravel(), rcond=None)[0]
        )


def main(out=None):
    scene = load_scene()
    photograph = take_photograph(scene)
    images = []
    for step, (position, image) in enumerate(find_lamp(scene, photograph)):
        print(f"Step {step}: {np.linalg.norm(position - LAMP):.2f} mm from the lamp")
        images.append(image)
    if out:
        shown = {"Start": images[0], "Photograph": photograph, "Found": images[-1]}
        figure, panels = plt.subplots(1, 3, figsize=(9, 3.3), layout="constrained")
        for panel, (title, image) in zip(panels, shown.items(), strict=True):
            panel.imshow(image / image.mean(), cmap="gray", vmin=0, vmax=2.5)
            panel.set(title=title, xticks=[], yticks=[])
        figure.savefig(out, dpi=70)


if __name__ == "__main__":
    main(*sys.argv[1:])
