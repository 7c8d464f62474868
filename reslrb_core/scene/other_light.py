"""The light that falls on a receiver whatever shape the pieces take."""

from __future__ import annotations

from collections.abc import Sequence

import drjit as dr
import mitsuba as mi
import numpy as np

from ..job.lights import Light
from ..tracer.sampler import PathSampler
from .emitters import emitter_of
from .opaque import vector
from .rig import AimedRig, Rig
from .workpieces import AS_GIVEN

_SAMPLES = 64


def other_light(
    rig: Rig, lights: Sequence[Light], points: np.ndarray, normal: np.ndarray
) -> np.ndarray:
    """The direct irradiance in RGB at each point, from the side that `normal` points to.

    The pieces cast a shadow in the rig's own lights. They pass the others on about evenly.
    """
    work, aimed = rig.work, AimedRig(rig, AS_GIVEN)
    with_pieces = aimed.transport(AS_GIVEN, aimed.source()).scene
    # The same samples for every point, which leaves no noise for a fit to follow.
    samples = PathSampler(_SAMPLES, 0).emission().primary
    sample = dr.tile(samples, len(points))
    lifted = points + normal * 1e-4 * rig.bounds.sides().max()
    origin = dr.repeat(mi.Point3f(np.nan_to_num(lifted).T), dr.width(samples))
    total = np.zeros((len(points), 3))
    for light in lights:
        incoming = emitter_of(light, work.job, work.folder, work.from_job).towards(origin, sample)
        cosine = -dr.dot(incoming.direction, vector(normal))
        ray = mi.Ray3f(origin, -incoming.direction)
        ray.maxt = dr.minimum(incoming.distance * 0.999, dr.largest(mi.Float))
        scene = with_pieces if light in rig.lights else rig.scene
        is_seen = (cosine > 0) & ~scene.is_blocked(ray, mi.Bool(False), cosine > 0)
        irradiance = dr.select(is_seen, incoming.irradiance * cosine, 0).numpy()
        total += np.nan_to_num(irradiance).reshape(3, len(points), -1).mean(axis=2).T
    return np.asarray(total * np.isfinite(points[:, :1]))
