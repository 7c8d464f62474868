"""The job's lights, each able to say what it sends to a point. They shine as Cycles' lights do."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...job.description import SceneJob
from ...job.lights import Light
from ...storage.folder import JobFolder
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


def emitter_of(light: Light, job: SceneJob, folder: JobFolder, from_job: np.ndarray) -> Emitter:
    return EMITTERS[light.kind](light, Surroundings(job, folder, from_job))
