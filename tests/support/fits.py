"""Short fits that run in the tests' own process."""

import mitsuba as mi
import numpy as np

from pictures import letter_f
from reslrb_core.design import design, problem_of
from reslrb_core.image.color import to_linear
from reslrb_core.optim.objective import Objective
from reslrb_core.optim.variables import Variables
from reslrb_core.plan.raster import Raster
from reslrb_core.storage.folder import JobFolder
from scenes import relative_error


def grey_f():
    return np.dstack([to_linear(letter_f() / 255)] * 3)


def written(job, parent, **inputs):
    """Without a `job`, the folder is there already."""
    if job:
        job.write(parent / "job", quality="draft")
    for name, arrays in inputs.items():
        np.savez(parent / "job" / name, **arrays)
    folder = JobFolder(parent / "job")
    return folder.read_job(), folder


def posed(job, parent):
    warnings = []
    return problem_of(*written(job, parent), warnings.append), warnings


def light_of(painting, state, paths, channels=1):
    """In the frame, by random paths. Also returns how many were dropped."""
    sensor = painting.frame.sensor(Raster(painting.frame.shape), channels)
    return painting.rig.render(state, sensor, paths, 0)


def short_fit(job, parent, stages, **inputs):
    description, folder = written(job, parent, **inputs)
    return design(description, folder, folder.checkpoints(), lambda *_: None, stages, 1024**2)


def gradient_error(problem, stage, disturbance=5, pixels=0.3):
    """Of a recorded step, along three random broad waves."""
    random = np.random.default_rng(0)
    surfaces = [each.refined(stage.level) for each in problem.start.surfaces]
    start = [each.disturbed(random, disturbance) for each in surfaces]
    objective, point = (
        Objective(problem, stage, Variables(tuple(start))),
        [s.values for s in start],
    )
    gradient, found, expected = np.array(objective(point, 0.5, 0).gradient), [], []
    for _ in range(3):
        way = np.array([each.disturbed(random, pixels).values - each.values for each in surfaces])
        up, down = (list(map(mi.TensorXf, np.array(point) + sign * way)) for sign in (1, -1))
        expected.append((objective(up, 0.5, 0).loss - objective(down, 0.5, 0).loss) / 2)
        found.append(np.vdot(gradient, way))
    return relative_error(np.array(found), expected)
