"""A design job from start to end."""

from collections.abc import Callable
from dataclasses import dataclass

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..fabricate.relief import Relief
from ..job.description import Job
from ..job.folder import JobFolder
from ..job.results import Progress
from ..picture.files import read_luminance
from ..picture.score import exposed_like, score_db
from ..scene.rig import Rig
from ..tracer.light_tracer import LightTracer
from .canvas import lay_out
from .fit import fit
from .stages import STAGES
from .surface import Surface
from .survey import leverage, survey

_PREDICTION_PATHS = 4096**2
_POOR_EFFICIENCY = 0.6


@dataclass(frozen=True)
class Design:
    relief: Relief
    caustic: np.ndarray
    """The light in the frame, exposed like the picture."""
    score_db: float
    efficiency: float
    warnings: tuple[str, ...]


def design(job: Job, folder: JobFolder, on_progress: Callable[[Progress], None]) -> Design:
    if len(job.free) != 1 or len(job.targets) != 1:
        raise ReslrbError(
            f'"{folder.job_file}" must list exactly one entry under "free" and one under "targets".'
        )
    (free,), (target,) = job.free, job.targets
    picture = read_luminance(folder.input_file(target.picture.file), target.picture.name)
    rig = Rig(job, folder, free.object, target)
    flat = survey(rig, rig.blank.heights)
    canvas = lay_out(rig, flat, picture, target.view.placement)
    surface = Surface(rig.blank, leverage(rig, flat) / canvas.pixel_mm)
    del picture, flat

    fit(rig, canvas, surface, STAGES[job.quality], job.seed, on_progress)

    on_progress(Progress("Checking the result", 1.0))
    relief = surface.relief()
    tracer = LightTracer(rig.transport(mi.TensorXf(relief.heights)), canvas.detector)
    light = canvas.in_frame(tracer.render(_PREDICTION_PATHS, job.seed).numpy()[..., 0])
    efficiency = float(light.sum()) / survey(rig, relief.heights).received
    caustic = exposed_like(light, canvas.picture)
    warnings = []
    if efficiency < _POOR_EFFICIENCY:
        warnings.append(
            f"Only {efficiency:.0%} of the light lands in the picture. "
            f'Move "{rig.receiver_name}" further away, so that the light needs less bending.'
        )
    return Design(relief, caustic, score_db(light, canvas.picture), efficiency, tuple(warnings))
