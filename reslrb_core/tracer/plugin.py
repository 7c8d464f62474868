"""Making the integrator known to Mitsuba."""

import importlib

import mitsuba as mi

from . import support


def register() -> None:
    support.check_variant()
    from . import integrator

    # Each variant has a base class of its own.
    if not issubclass(integrator.ReslrbIntegrator, mi.CppADIntegrator):
        importlib.reload(integrator)
    mi.register_integrator("reslrb", integrator.ReslrbIntegrator)
