"""The job's lights, each able to say what it sends to a point. They shine as Cycles' lights do."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...job.lights import Light
from ..assets import Assets
from . import area, glow, lamp, sky, sun
from .base import Emitter, Surroundings

__all__ = ["Emitter", "emitter_of"]

EMITTERS: dict[str, Callable[[Any, Surroundings], Emitter]] = {
    "sun": sun.SunEmitter,
    "lamp": lamp.LampEmitter,
    "area": area.AreaEmitter,
    "glow": glow.GlowEmitter,
    "sky": sky.SkyEmitter,
}
"""By the `kind` of a light in the job."""


def emitter_of(light: Light, assets: Assets, from_job: np.ndarray) -> Emitter:
    return EMITTERS[light.kind](light, Surroundings(assets, from_job))
