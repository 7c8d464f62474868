"""What a trained network still needs to be a BSDF: a lobe to sample, and a bound on its albedo."""

from __future__ import annotations

from collections.abc import Sequence

import drjit as dr
import mitsuba as mi
import numpy as np
from drjit.opt import Adam

from ..storage.learnt import ELEVATIONS, LATENTS
from .decoder import eval_brdf
from .lobe import Lobe, initial_lobe, inputs_of
from .training import cosine_decay

_ROUNDS, _STEPS_A_ROUND, _LOBE_SAMPLES, _RATE = 4, 50, 2**14, 0.08
_LEAST_SPREAD = 0.1
_PROBE_TEXELS, _AZIMUTHS, _ALBEDO_SAMPLES = 48, 8, 377
_GOLDEN, _PLASTIC = 0.6180339887, 0.7548776662
_MARGIN = 1.01


def fit_lobe(weights: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """By maximum likelihood, on samples of the current lobe that are weighted by the network."""
    random = np.random.default_rng(0)
    optimizer = Adam(_RATE, {"matrix": mi.TensorXf(initial_lobe())}, epsilon=1e-15)
    mean, spread = codes.mean(axis=0), np.maximum(codes.std(axis=0), _LEAST_SPREAD)
    for step in range(_ROUNDS * _STEPS_A_ROUND):
        matrix = optimizer["matrix"]
        if step % _STEPS_A_ROUND == 0:
            chosen, uniforms = (
                random.choice(codes, _LOBE_SAMPLES),
                random.random((5, _LOBE_SAMPLES)),
            )
            wi = mi.warp.square_to_cosine_hemisphere(mi.Point2f(uniforms[:2]))
            wi.z = dr.maximum(wi.z, 1e-3)
            inputs = inputs_of(_columns((chosen - mean) / spread), wi)
            features = mi.TensorXf(np.array(np.broadcast_arrays(*map(np.array, inputs))))
            lobe = _lobe_at(dr.detach(matrix) @ features, wi)
            wo, light = _sample_albedo(
                weights, _columns(chosen), wi, lobe, uniforms[2:], mi.Bool(False)
            )
            weight = dr.mean(light)
            dr.eval(wi, wo, weight)
        dr.backward_from(-weight * dr.log(_lobe_at(matrix @ features, wi).pdf(wo)))
        optimizer.set_learning_rate(_RATE * cosine_decay(step / (_ROUNDS * _STEPS_A_ROUND)))
        optimizer.step()
    # Undoes the standardisation, since the BSDF has the raw codes.
    result = np.array(optimizer["matrix"], float)
    result[:, :LATENTS] /= spread
    result[:, -1] -= result[:, :LATENTS] @ mean
    return result


def max_albedos(weights: np.ndarray, codes: np.ndarray, lobe: np.ndarray) -> np.ndarray:
    """Over colours, bearings and unlike texels. Elevations are even in the root of their cosine."""
    probe_texels = _farthest_points(codes)
    # Fewer texels leave time for more samples.
    samples = _ALBEDO_SAMPLES * max(1, _PROBE_TEXELS // len(probe_texels) // 4)
    shape = (2, ELEVATIONS, len(probe_texels), _AZIMUTHS, samples)
    lane, digits = dr.arange(mi.UInt32, int(np.prod(shape))), []
    for base in reversed(shape):
        lane, digit = lane // base, lane % base
        digits.append(digit)
    index, azimuth, probe, elevation, side = digits
    cosine = dr.maximum(dr.square(mi.Float(elevation) / (ELEVATIONS - 1)), 1e-3)
    sin, cos = dr.sincos(mi.Float(azimuth) * (dr.two_pi / _AZIMUTHS))
    sine = dr.safe_sqrt(1 - cosine**2)
    wi = mi.Vector3f(sine * cos, sine * sin, cosine)
    latent = [dr.gather(mi.Float, column, probe) for column in _columns(probe_texels)]
    turns = [(mi.Float(index) + 0.5) * step for step in (1 / samples, _GOLDEN, _PLASTIC)]
    uniforms = [each - dr.floor(each) for each in turns]
    _, light = _sample_albedo(weights, latent, wi, Lobe.of(lobe, latent, wi), uniforms, side == 1)
    dr.eval(light)
    sums = np.array([dr.block_sum(channel, samples).numpy() for channel in light])
    return _MARGIN * sums.reshape(3, 2, ELEVATIONS, -1).max(axis=(0, 3)) / samples


def _sample_albedo(
    weights: np.ndarray,
    latent: Sequence[mi.Float],
    wi: mi.Vector3f,
    lobe: Lobe,
    uniforms: Sequence[mi.Float] | np.ndarray,
    is_light: mi.Bool,
) -> tuple[mi.Vector3f, mi.Color3f]:
    """A direction, and an estimate of the albedo."""
    wo = lobe.sample(
        mi.Float(uniforms[0]), mi.Point2f(mi.Float(uniforms[1]), mi.Float(uniforms[2]))
    )
    is_above = wo.z > 0
    wo = dr.select(is_above, wo, mi.Vector3f(0, 0, 1))
    view, light = dr.select(is_light, wo, wi), dr.select(is_light, wi, wo)
    value = eval_brdf(weights, latent, view, light) * wo.z / lobe.pdf(wo)
    return wo, dr.select(is_above, value, 0)


def _lobe_at(params: mi.TensorXf, wi: mi.Vector3f) -> Lobe:
    rows, count = params.shape
    lane = dr.arange(mi.UInt32, count)
    return Lobe([dr.gather(mi.Float, params.array, lane + i * count) for i in range(rows)], wi)


def _columns(codes: np.ndarray) -> list[mi.Float]:
    return [mi.Float(np.ascontiguousarray(column, np.float32)) for column in codes.T]


def _farthest_points(codes: np.ndarray) -> np.ndarray:
    chosen: list[np.ndarray] = []
    distances = np.full(len(codes), np.inf)
    while len(chosen) < _PROBE_TEXELS and distances.max() > 0:
        chosen.append(codes[distances.argmax()])
        distances = np.minimum(distances, np.linalg.norm(codes - chosen[-1], axis=1))
    return np.array(chosen)
