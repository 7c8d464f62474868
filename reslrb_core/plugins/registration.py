"""Making the integrator and the BSDF known to Mitsuba."""

import importlib

import mitsuba as mi

from . import support


def register() -> None:
    support.check_variant()
    # Their classes derive from Mitsuba's, and each variant has base classes of its own.
    from ..neural import bsdf
    from . import integrator
    from .bsdf import from_properties

    if not issubclass(integrator.ReslrbIntegrator, mi.CppADIntegrator):
        importlib.reload(integrator)
    if not issubclass(bsdf.NeuralBsdf, mi.BSDF):
        importlib.reload(bsdf)
    mi.register_integrator("reslrb", integrator.ReslrbIntegrator)
    mi.register_bsdf("reslrb_learnt", from_properties)
