"""What a trained network still needs to be a BSDF: a lobe to sample, and a bound on its albedo."""

from __future__ import annotations

from collections.abc import Sequence

import drjit as dr
import mitsuba as mi
import numpy as np

from ..adam import Adam, decay
from ..storage.learnt import ELEVATIONS, LATENTS
from .decoder import reflected
from .lobe import Lobe, first_lobe, inputs_of

_ROUNDS, _STEPS_A_ROUND, _LOBE_SAMPLES, _RATE = 4, 50, 2**14, 0.08
_LEAST_SPREAD = 0.1
_PROBE_TEXELS, _BEARINGS, _ALBEDO_SAMPLES = 48, 8, 377
_GOLDEN, _PLASTIC = 0.6180339887, 0.7548776662
_MARGIN = 1.01


def fitted_lobe(weights: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """By greatest likelihood, on samples that the lobe so far draws from the network."""
    random, matrix = np.random.default_rng(0), mi.TensorXf(first_lobe())
    mean, spread = codes.mean(axis=0), np.maximum(codes.std(axis=0), _LEAST_SPREAD)
    moments = [dr.opaque(mi.TensorXf, 0, matrix.shape) for _ in range(2)]
    for step in range(_ROUNDS * _STEPS_A_ROUND):
        if step % _STEPS_A_ROUND == 0:
            chosen, chances = random.choice(codes, _LOBE_SAMPLES), random.random((5, _LOBE_SAMPLES))
            given = mi.warp.square_to_cosine_hemisphere(mi.Point2f(chances[:2]))
            given.z = dr.maximum(given.z, 1e-3)
            inputs = inputs_of(_columns((chosen - mean) / spread), given)
            features = mi.TensorXf(np.array(np.broadcast_arrays(*map(np.array, inputs))))
            lobe = _lobe_at(matrix @ features, given)
            other, light = _drawn(
                weights, _columns(chosen), given, lobe, chances[2:], mi.Bool(False)
            )
            worth = dr.mean(light)
            dr.eval(given, other, worth)
        dr.enable_grad(matrix)
        dr.backward_from(-worth * dr.log(_lobe_at(matrix @ features, given).pdf(other)))
        change, *moments = Adam().step(
            dr.grad(matrix), moments[0], moments[1], dr.opaque(mi.Float, step + 1)
        )
        rate = dr.opaque(mi.Float, _RATE * decay(step / (_ROUNDS * _STEPS_A_ROUND)))
        matrix = dr.detach(matrix) - change * rate
        dr.eval(matrix, moments)
    # It is stored for the codes as they are.
    result = np.array(matrix, float)
    result[:, :LATENTS] /= spread
    result[:, -1] -= result[:, :LATENTS] @ mean
    return result


def greatest_albedos(weights: np.ndarray, codes: np.ndarray, lobe: np.ndarray) -> np.ndarray:
    """Over colours, bearings and unlike texels. Elevations are even in the root of their cosine."""
    probe_texels = _far_apart(codes)
    # Fewer texels leave time for more samples.
    samples = _ALBEDO_SAMPLES * max(1, _PROBE_TEXELS // len(probe_texels) // 4)
    shape = (2, ELEVATIONS, len(probe_texels), _BEARINGS, samples)
    lane, digits = dr.arange(mi.UInt32, int(np.prod(shape))), []
    for base in reversed(shape):
        lane, digit = lane // base, lane % base
        digits.append(digit)
    index, bearing, probe, elevation, side = digits
    cosine = dr.maximum(dr.square(mi.Float(elevation) / (ELEVATIONS - 1)), 1e-3)
    sin, cos = dr.sincos(mi.Float(bearing) * (dr.two_pi / _BEARINGS))
    sine = dr.safe_sqrt(1 - cosine**2)
    given = mi.Vector3f(sine * cos, sine * sin, cosine)
    latent = [dr.gather(mi.Float, column, probe) for column in _columns(probe_texels)]
    turns = [(mi.Float(index) + 0.5) * step for step in (1 / samples, _GOLDEN, _PLASTIC)]
    chances = [each - dr.floor(each) for each in turns]
    _, light = _drawn(weights, latent, given, Lobe.of(lobe, latent, given), chances, side == 1)
    dr.eval(light)
    sums = np.array([dr.block_sum(channel, samples).numpy() for channel in light])
    return _MARGIN * sums.reshape(3, 2, ELEVATIONS, -1).max(axis=(0, 3)) / samples


def _drawn(
    weights: np.ndarray,
    latent: Sequence[mi.Float],
    given: mi.Vector3f,
    lobe: Lobe,
    chances: Sequence[mi.Float] | np.ndarray,
    is_light: mi.Bool,
) -> tuple[mi.Vector3f, mi.Color3f]:
    """A direction, and an estimate of the albedo."""
    other = lobe.sample(
        mi.Float(chances[0]), mi.Point2f(mi.Float(chances[1]), mi.Float(chances[2]))
    )
    is_above = other.z > 0
    other = dr.select(is_above, other, mi.Vector3f(0, 0, 1))
    view, light = dr.select(is_light, other, given), dr.select(is_light, given, other)
    value = reflected(weights, latent, view, light) * other.z / lobe.pdf(other)
    return other, dr.select(is_above, value, 0)


def _lobe_at(numbers: mi.TensorXf, given: mi.Vector3f) -> Lobe:
    rows, count = numbers.shape
    lane = dr.arange(mi.UInt32, count)
    return Lobe([dr.gather(mi.Float, numbers.array, lane + i * count) for i in range(rows)], given)


def _columns(codes: np.ndarray) -> list[mi.Float]:
    return [mi.Float(np.ascontiguousarray(column, np.float32)) for column in codes.T]


def _far_apart(codes: np.ndarray) -> np.ndarray:
    chosen: list[np.ndarray] = []
    distances = np.full(len(codes), np.inf)
    while len(chosen) < _PROBE_TEXELS and distances.max() > 0:
        chosen.append(codes[distances.argmax()])
        distances = np.minimum(distances, np.linalg.norm(codes - chosen[-1], axis=1))
    return np.array(chosen)
