"""Live on the tumbler, through the built extension. Name the number of updates to make fewer."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from reslrb_core.image.color import luminance, to_srgb
from reslrb_core.image.files import resized
from reslrb_core.image.light_map import irradiance_at
from reslrb_core.image.reading import read_picture
from reslrb_core.launch.process import Worker
from reslrb_core.storage.folder import JobFolder

from .__main__ import baseline
from .learnt import ROOT, in_blender, install

PICTURE = ROOT / "examples/pictures/heart.png"
LEGIBLE = 0.8
"""The correlation with the picture, in sRGB."""


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def updates(home, step, count):
    costs = in_blender(home, "watching.costs", home, str(count))
    worker, blender = costs["seconds"]
    print(
        f"An update: {(worker + blender) / step:.3f} steps (limit 0.04), "
        f"of which Blender has {1000 * blender:.1f} ms (limit 10)"
    )
    early, late = costs["megabytes"][9], costs["megabytes"][-1]
    print(f"The worker after 10 and {count:,} updates: {early:.0f} and {late:.0f} MB (limit 1.1 x)")
    print(f"Settling: {costs['settling'] / step:.2f} steps")
    Worker(folder := JobFolder(home / "bake")).wait()
    lights = dict(np.load(home / "lights.npz"))
    lights["baked"] = irradiance_at(folder, lights.pop("points"), (0, 0, 1))[:, 1]
    rough, settled, baked = (e.reshape(128, 4, 128, 4).mean(axis=(1, 3)) for e in lights.values())
    print(
        f"Correlation with a standard bake at 128 pixels: {correlation(rough, baked):.3f} at once "
        f"(least 0.8), and {correlation(settled, baked):.3f} once settled (least 0.98)"
    )


def resolving(home, step):
    # The first run compiles its kernels, and the second finds them cached.
    for _ in range(2):
        seconds = in_blender(home, "watching.resolving", PICTURE, home)
    picture = resized(luminance(read_picture(PICTURE, "", 256))[..., 0], 64, 64)
    exposed = (each * picture.sum() / each.sum() for each in np.load(home / "fit.npy"))
    likenesses = np.array([correlation(to_srgb(each), to_srgb(picture)) for each in exposed])
    first = np.argmax(likenesses >= min(LEGIBLE, likenesses.max()))
    print(
        f"From Optimize to the first light: {seconds[0] / step:.2f} steps, and to a correlation of "
        f"{likenesses[first]:.2f} with the picture: {seconds[first] / step:.2f} (limit 0.7)"
    )


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as temporary:
        install(home := Path(temporary))
        updates(home, baseline(), int(*sys.argv[1:] or [1000]))
        resolving(home, baseline())
