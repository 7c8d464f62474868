"""The ball of in_blender/learning.py as Mitsuba sees it, and how far that is from Cycles."""

import flip_evaluator
import mitsuba as mi
import numpy as np

from reslrb_core.image.color import to_srgb
from reslrb_core.scene.assets import Assets
from reslrb_core.scene.bodies import parts_of
from reslrb_core.scene.materials import to_bsdf
from reslrb_core.storage.folder import JobFolder


def by_mitsuba(path, pixels=192):
    folder = JobFolder(path)
    job, in_metres = folder.read_job(), np.diag([1e-3] * 3 + [1])
    assets, (sun,) = Assets.read(job, folder), job.lights
    (part,) = parts_of(
        assets.objects, (), assets, in_metres, lambda m, _: to_bsdf(m, assets, False)
    )
    view = mi.ScalarTransform4f().look_at((0, 0, 5), (0, 0, 0), (0, 1, 0)).scale((1.05, 1.05, 1))
    film = {"type": "hdrfilm", "width": pixels, "height": pixels, "rfilter": {"type": "box"}}
    light = {"direction": sun.direction, "irradiance": {"type": "rgb", "value": sun.irradiance}}
    scene = {
        "type": "scene",
        "ball": part.shape,
        "sun": {"type": "directional", **light},
        "sensor": {"type": "orthographic", "to_world": view, "film": film},
        "integrator": {"type": "direct", "bsdf_samples": 0},
    }
    return np.array(mi.render(mi.load_dict(scene), spp=16))


def mean_flip(reference, test):
    """Over the ball alone, in sRGB."""
    errors, _, _ = flip_evaluator.evaluate(
        *(to_srgb(np.array(each)).astype(np.float32) for each in (reference, test)),
        "LDR",
        applyMagma=False,
    )
    x, y = np.meshgrid(*[np.linspace(-1.05, 1.05, len(test))] * 2)
    return float(errors[np.hypot(x, y) < 1].mean())
