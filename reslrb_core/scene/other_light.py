"""The light that falls on a receiver whatever shape the pieces take."""

from __future__ import annotations

from collections.abc import Iterable

import drjit as dr
import mitsuba as mi
import numpy as np

from ..tracer.sampler import PathSampler
from .opaque import vector
from .rig import Rig
from .state import SceneState

_SAMPLES = 36


def other_light(
    rig: Rig, state: SceneState, lights: Iterable[str], points: np.ndarray, normal: np.ndarray
) -> np.ndarray:
    """The direct irradiance in RGB at each point, from the side that `normal` points to.

    The pieces cast a shadow in the rig's own lights. They pass the others on about evenly.
    """
    # The same samples for every point, which leaves no noise for a fit to follow.
    samples = PathSampler(_SAMPLES, 0).emission().primary
    sample = dr.tile(samples, len(points))
    lifted = points + normal * 1e-4 * rig.scene.bounds(state, rig.hidden).sides().max()
    origin = dr.repeat(mi.Point3f(np.nan_to_num(lifted).T), dr.width(samples))
    total = np.zeros((len(points), 3))
    for name in lights:
        incoming = rig.scene.emitter(state.lights[name]).towards(origin, sample)
        cosine = -dr.dot(incoming.direction, vector(normal))
        ray = mi.Ray3f(origin, -incoming.direction)
        ray.maxt = dr.minimum(incoming.distance * 0.999, dr.largest(mi.Float))
        geometry = rig.geometry(state, with_pieces=name in rig.lights)
        is_seen = (cosine > 0) & ~geometry.is_blocked(ray, mi.Bool(False), cosine > 0)
        irradiance = dr.select(is_seen, incoming.irradiance * cosine, 0)
        irradiance = dr.select(dr.isfinite(irradiance), irradiance, 0)
        total += np.array([dr.block_sum(band, dr.width(samples)) for band in irradiance]).T
    return np.asarray(total / dr.width(samples) * np.isfinite(points[:, :1]))
