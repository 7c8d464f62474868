"""Making the BSDF known to Mitsuba."""

import importlib

import mitsuba as mi


def register() -> None:
    from . import bsdf

    # Each variant has a base class of its own.
    if not issubclass(bsdf.NeuralBsdf, mi.BSDF):
        importlib.reload(bsdf)
    mi.register_bsdf("reslrb_learnt", bsdf.from_properties)
