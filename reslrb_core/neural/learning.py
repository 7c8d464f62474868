"""A learn job from start to end."""

from __future__ import annotations

from collections.abc import Callable

import drjit as dr
import mitsuba as mi
import numpy as np

from .. import ensemble
from ..errors import ReslrbError
from ..job.description import LearnJob
from ..job.results import Progress, Timer
from ..storage import files, sizes
from ..storage.checkpoints import Checkpoints, Warn
from ..storage.learnt import LearntMaterial
from ..storage.measurements import LIGHT, REFLECTED, VIEW, Measurements
from .bsdf import NeuralBsdf
from .gradient_kernel import GradientKernel
from .postprocess import fit_lobe, max_albedos
from .training import Ensemble, TrainConfig

INSTANCES, PHASES, RANKING_STEPS = 16, 4, 256

_STEPS = {"draft": 4_000, "standard": 24_000, "final": 96_000}
_RATE = 0.03
# Samples in a step, and in a lane's run. A texture needs more lanes, since each has one texel.
_PLAIN, _TEXTURED = (1024, 64), (2048, 16)
_STEPS_A_REPORT = 50


def learn(
    job: LearnJob,
    measured: Measurements,
    checkpoints: Checkpoints,
    on_step: Callable[[Progress], None],
    steps: int | None = None,
    warn: Warn = print,
) -> tuple[LearntMaterial, np.ndarray, np.ndarray]:
    """The material, and a ball as it was measured and as it was learnt.

    `steps` takes the place of the number that the job's quality sets.
    """
    steps = steps or _STEPS[job.quality]
    try:
        weights, codes = _trained(measured, steps, job.seed, checkpoints, on_step, warn).export()
    except ensemble.Diverged as error:
        raise ReslrbError(f'"{job.name}" was not learnt. {error}') from None
    on_step(Progress("Fitting the lobe", 1.0))
    latents = codes.astype(np.float16)
    codes = latents.astype(np.float32)
    lobe = fit_lobe(weights, codes)
    material = LearntMaterial(
        weights,
        latents.reshape(*measured.probes.shape[:2], -1),
        measured.uv_bounds,
        lobe,
        max_albedos(weights, codes, lobe),
        files.text_array(job.source),
    )
    return material, measured.portrait[..., REFLECTED], portrait(material, measured)


def _trained(
    measured: Measurements,
    steps: int,
    seed: int,
    checkpoints: Checkpoints,
    on_step: Callable[[Progress], None],
    warn: Warn,
) -> Ensemble:
    samples, run = _TEXTURED if measured.is_textured() else _PLAIN
    if dr.backend_v(mi.Float) != dr.JitBackend.LLVM:
        run = 1  # a GPU has lanes to spare
    phases = ensemble.plan(INSTANCES, [(steps // PHASES, samples)] * PHASES, PHASES - 1)
    config = TrainConfig(steps, _RATE, GradientKernel(samples // run, run))
    models, done = Ensemble(measured, config, INSTANCES, seed), 0
    if saved := checkpoints.load(warn, phases):
        models.restore(saved.arrays, saved.steps)
        done = saved.steps
    timer, memory = Timer(), sizes.expected_memory_mb(measured.probes[..., 0].size * 4, 0) + 100
    on_step(Progress("Resuming" if done else "Starting", done / steps, expected_memory_mb=memory))
    for count in ensemble.train(models, phases, RANKING_STEPS, done):
        if count % _STEPS_A_REPORT == 0:
            dr.sync_thread()
            checkpoints.offer(count, count / steps, models.snapshot, warn)
            left = timer.seconds_left(count / steps)
            on_step(Progress("Learning", count / steps, None, left, expected_memory_mb=memory))
    return models


def portrait(material: LearntMaterial, measured: Measurements) -> np.ndarray:
    samples, grid = measured.portrait.reshape(-1, REFLECTED.stop), measured.probes.shape[:2]
    row, column = np.divmod(measured.portrait_texels.ravel(), grid[1])
    low, high = measured.uv_bounds
    uv = low + (np.stack([column, row], axis=1) + 0.5) / grid[::-1] * (high - low)
    view, light = (mi.Vector3f(samples[:, part].T) for part in (VIEW, LIGHT))
    value = NeuralBsdf(material).brdf(mi.Point2f(uv.T), view, light) * light.z
    return dr.select(light.z > 0, value, 0).numpy().T.reshape(*measured.portrait.shape[:2], 3)
