"""Making the integrator and the BSDF known to Mitsuba."""

import functools
import importlib
from collections.abc import Callable

import mitsuba as mi

from ..errors import ReslrbError
from . import support


def register() -> None:
    support.check_variant()
    # Their classes derive from Mitsuba's, and each variant has base classes of its own.
    from ..neural import bsdf
    from . import integrator
    from .bsdf import from_properties

    if not issubclass(integrator.ReslrbIntegrator, mi.AdjointIntegrator):
        importlib.reload(integrator)
    if not issubclass(bsdf.NeuralBsdf, mi.BSDF):
        importlib.reload(bsdf)
    mi.register_integrator("reslrb", integrator.ReslrbIntegrator)
    mi.register_bsdf("reslrb_learnt", from_properties)
    if not hasattr(mi.render, "passes_our_errors"):
        mi.render = _passing_our_errors(mi.render)


def _passing_our_errors(render: Callable[..., mi.TensorXf]) -> Callable[..., mi.TensorXf]:
    """`mi.render` turns an integrator's error into a RuntimeError that says nothing of it."""

    @functools.wraps(render)
    def wrapper(*arguments: object, **keywords: object) -> mi.TensorXf:
        try:
            return render(*arguments, **keywords)
        except RuntimeError as error:
            if isinstance(error.__cause__, ReslrbError):
                raise error.__cause__ from None
            raise

    vars(wrapper)["passes_our_errors"] = True
    return wrapper
