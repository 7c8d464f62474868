"""The gradient of a caustic with respect to a glass slab's face, by "reslrb" and by "ptracer".

python -m examples.slab_gradient OUT.png
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import reslrb_core

reslrb_core.register()

import drjit as dr  # noqa: E402  (register() chooses the LLVM, so it comes first)
import mitsuba as mi  # noqa: E402

from benchmarks import sheets  # noqa: E402

RUNS = (("ptracer", 32), ("reslrb", 32), ("reslrb", 256))
BLOCK = 8


def height_gradient(integrator_type, spp):
    """Of the light that falls in soft rings on the wall, summed over blocks of vertices."""
    scene = sheets.load()
    params = mi.traverse(scene)
    dr.enable_grad(params[sheets.FREE])
    params.update()
    integrator = mi.load_dict({"type": integrator_type, "max_depth": sheets.DEPTH})
    image = mi.render(scene, params, integrator=integrator, spp=spp)

    y, x = np.meshgrid(*[np.linspace(-1, 1, sheets.PIXELS)] * 2)
    radius = np.hypot(x - 0.1, y)
    rings = np.cos(25 * radius) * np.exp(-((radius / 0.3) ** 2))
    dr.backward(dr.sum(image * mi.TensorXf(rings[..., None]), axis=None))

    blocks = sheets.VERTICES // BLOCK
    heights = dr.grad(params[sheets.FREE]).numpy()[2::3]
    return heights.reshape(blocks, BLOCK, blocks, BLOCK).sum(axis=(1, 3))


def main(out):
    gradients = [height_gradient(*run) for run in RUNS]
    limit = np.abs(gradients[-1]).max()
    figure, panels = plt.subplots(1, len(RUNS), figsize=(9, 3.3), layout="constrained")
    for panel, gradient, (name, spp) in zip(panels, gradients, RUNS, strict=True):
        panel.imshow(gradient, cmap="RdBu", vmin=-limit, vmax=limit)
        panel.set(title=f"{name}, {spp} spp", xticks=[], yticks=[])
        distance = np.linalg.norm(gradient - gradients[-1]) / np.linalg.norm(gradients[-1])
        print(f"{name}, {spp} spp: {distance:.1%} from the last")
    figure.savefig(out)


if __name__ == "__main__":
    main(sys.argv[1])
