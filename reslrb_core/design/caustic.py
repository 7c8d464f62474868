"""A design job from start to end."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..fabricate.relief import Relief
from ..job.description import DesignJob
from ..job.folder import JobFolder
from ..job.results import Progress
from ..picture.files import read_luminance, resized
from ..picture.score import exposed_like, score_db
from ..scene.rig import Rig
from ..tracer.light_tracer import LightTracer
from .canvas import Canvas, lay_out
from .fit import Glimpse, fit
from .lighting import lit_rig
from .stages import STAGES, stages_after
from .start import start_heights
from .surface import Surface
from .survey import blur, leverage, survey

_PREDICTION_PATHS = 4096**2
_POOR_EFFICIENCY = 0.6
_NOTICEABLE_BLUR_PIXELS = 2
# A start whose light is this well spread over a few broad tiles only lacks detail.
_TILES, _GATHERED_DB = 16, 30


@dataclass(frozen=True)
class Design:
    relief: Relief
    picture: np.ndarray
    caustic: np.ndarray
    """The light in the frame, exposed like the picture."""
    score_db: float
    efficiency: float
    warnings: tuple[str, ...] = ()


def design(
    job: DesignJob, folder: JobFolder, on_step: Callable[[Progress, Glimpse | None], None]
) -> Design:
    if len(job.free) != 1 or len(job.targets) != 1:
        raise ReslrbError(
            f'"{folder.job_file}" must list exactly one entry under "free" and one under "targets".'
        )
    (free,), (target,) = job.free, job.targets
    warnings: list[str] = []
    picture = read_luminance(folder.input_file(target.picture.file), target.picture.name)
    rig = lit_rig(job, folder, free.object, target, warnings.append)
    flat = survey(rig, rig.blank.heights)
    canvas = lay_out(rig, flat, picture, target.view.placement, warnings.append)
    surface = Surface(rig.blank, leverage(rig, flat) / canvas.pixel_mm)
    if (spot := blur(rig, flat)) > _NOTICEABLE_BLUR_PIXELS * canvas.pixel_mm:
        warnings.append(
            f"The light's size blurs detail of {spot:.3g} mm. For a sharper picture, use a "
            f'smaller or further light, or bring "{rig.receiver_name}" closer.'
        )
    del picture, flat

    stages, start = STAGES[job.quality], None
    if free.start:
        heights = start_heights(rig, folder.read_grid(free.start, "points"))
        start = _check(rig, canvas, replace(rig.blank, heights=heights), job.seed)
        surface.start_from(heights)
        tiles = (resized(each, _TILES, _TILES) for each in (start.caustic, canvas.picture))
        if score_db(*tiles) > _GATHERED_DB:
            stages = stages_after(stages, round(np.prod(np.array(heights.shape) - 1) ** 0.5))

    for progress, glimpse in fit(rig, canvas, surface, stages, job.seed):
        on_step(replace(progress, warnings=tuple(warnings)), glimpse)
    on_step(Progress("Checking the result", 1.0, warnings=tuple(warnings)), None)
    result = _check(rig, canvas, surface.relief(), job.seed)
    if start and start.score_db > result.score_db:
        result = start
        warnings.append(f'"{rig.piece_name}" is left as it was. Refine it at a higher quality.')
    if result.efficiency < _POOR_EFFICIENCY:
        warnings.append(
            f"Only {result.efficiency:.0%} of the light lands in the picture. "
            f'Move "{rig.receiver_name}" further away, so that the light needs less bending.'
        )
    return replace(result, warnings=tuple(warnings))


def _check(rig: Rig, canvas: Canvas, relief: Relief, seed: int) -> Design:
    tracer = LightTracer(rig.transport(mi.TensorXf(relief.heights)), canvas.detector)
    light = canvas.in_frame(tracer.render(_PREDICTION_PATHS, seed).numpy()[..., 0])
    efficiency = float(light.sum()) / survey(rig, relief.heights, is_sharp=False).received
    caustic = exposed_like(light, canvas.picture)
    return Design(relief, canvas.picture, caustic, score_db(light, canvas.picture), efficiency)
