"""Layered materials with sharp highlights, as sums of Mitsuba's BSDFs, and their measurements."""

import mitsuba as mi
import numpy as np

from reslrb_core import goniometry

UNIT_SQUARE = np.array([(0.0, 0.0), (1.0, 1.0)])


def metal(color, alpha_u, alpha_v):
    finish = {"distribution": "ggx", "alpha_u": alpha_u, "alpha_v": alpha_v}
    return {"type": "roughconductor", "specular_reflectance": rgb(color), **finish}


def coat(alpha, color=(0, 0, 0)):
    finish = {"distribution": "ggx", "alpha": alpha}
    return {"type": "roughplastic", "diffuse_reflectance": rgb(color), **finish}


def rgb(color):
    return {"type": "rgb", "value": color}


LAYERS = {
    "coated paint": [coat(0.04, (0.5, 0.03, 0.02))],
    "coated brushed metal": [coat(0.04), metal((0.8, 0.6, 0.3), 0.06, 0.3)],
    "metallic lacquer": [coat(0.03, (0.01, 0.03, 0.15)), metal((0.1, 0.25, 0.6), 0.15, 0.15)],
    "hazy copper": [metal((0.55, 0.35, 0.28), 0.04, 0.04), metal((0.35, 0.2, 0.12), 0.2, 0.2)],
}


def shader(layers):
    bsdfs = [mi.load_dict(layer) for layer in layers]

    def shade(texels, view, light):
        at = mi.SurfaceInteraction3f()
        at.wi = mi.Vector3f(view.T)
        return sum(b.eval(mi.BSDFContext(), at, mi.Vector3f(light.T)).numpy().T for b in bsdfs)

    return shade


def measured(name):
    return goniometry.measure(shader(LAYERS[name]), (1, 1), UNIT_SQUARE, lambda _: None)
