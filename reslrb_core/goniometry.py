"""Which directions a material is measured under. It does not know what shades them."""

from collections.abc import Callable, Iterator

import numpy as np

from .geometry.mesh import normalized
from .storage.measurements import LIGHT, REFLECTED, VIEW, Measurements

Shade = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""From texels, view and light directions to what is reflected. In one call, each view makes the
same angle with its light, so that one render with a sun can answer it."""

_SLICES, _SLICE_SAMPLES, _SAMPLED_TEXELS, _PORTRAIT_PIXELS = 48, 128**2, 4096, 128
_OWN_LOBE_SHARE, _OWN_LOBE_JITTER = 0.05, 0.01
_LOWEST_COSINE = 0.02
_UNEVEN = 0.02
# In degrees, as in Rusinkiewicz's parameterisation: theta_h, phi_h and theta_d.
_PROBES = (
    (0, 0, 20),
    (0, 0, 70),
    *((10, phi, 20) for phi in (0, 60, 120)),
    *((35, phi, 20) for phi in (30, 150, 270)),
)


def is_textured(shade: Shade, texels: np.ndarray) -> bool:
    return bool(np.ptp(np.cbrt(_probed(shade, texels)), axis=0).max() > _UNEVEN)


def measure(
    shade: Shade, grid: tuple[int, int], uv_bounds: np.ndarray, on_progress: Callable[[float], None]
) -> Measurements:
    """`grid` is the texels' rows and columns."""
    random, count = np.random.default_rng(0), grid[0] * grid[1]
    texels = random.choice(count, _SAMPLED_TEXELS if count > 1 else 1, count < _SAMPLED_TEXELS)
    total, done = len(_PROBES) * count + (_SLICES + 1) * _SLICE_SAMPLES, 0

    def counted(texels: np.ndarray, view: np.ndarray, light: np.ndarray) -> np.ndarray:
        nonlocal done
        on_progress(done / total)
        done += len(texels)
        return shade(texels, view, light)

    probes = _probed(counted, np.arange(count)).reshape(*grid, -1).astype(np.float16)
    samples = np.concatenate(list(_slices(counted, texels, random)), axis=1)
    return Measurements(probes, uv_bounds, texels, samples, *_portrait(counted, grid))


def _probed(shade: Shade, texels: np.ndarray) -> np.ndarray:
    thetas, phis, theta_ds = np.radians(_PROBES).T
    pairs = zip(*_pairs(_direction(thetas, phis), theta_ds, phis + np.pi / 2), strict=True)
    seen = [shade(texels, *(np.tile(each, (len(texels), 1)) for each in pair)) for pair in pairs]
    return np.minimum(np.hstack(seen), np.finfo(np.float16).max)


def _slices(shade: Shade, texels: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Even in the half and difference angles, but for a few near the last slice's highlights."""
    owners = np.repeat(texels, _SLICE_SAMPLES // len(texels))
    bright = np.array([(0.0, 0.0, 1.0)])
    # More room above the horizon is left at small angles, so they get more slices.
    for theta_d in np.pi / 2 * (1 - np.sqrt(1 - (np.arange(_SLICES) + 0.7) / _SLICES)):
        view, light = _above_horizon(theta_d, bright, random)
        samples = np.hstack([view, light, shade(owners, view, light)]).astype(np.float32)
        halves = normalized(view + light)
        weights = samples[:, REFLECTED].sum(axis=1) * np.hypot(*halves.T[:2]) + 1e-12
        bright = random.choice(halves, _SLICE_SAMPLES, p=weights / weights.sum())
        yield samples.reshape(len(texels), -1, REFLECTED.stop)


def _above_horizon(theta_d: float, bright: np.ndarray, random: np.random.Generator) -> np.ndarray:
    found = np.empty((2, 0, 3))
    while found.shape[1] < _SLICE_SAMPLES:
        thetas, phis, phi_ds, kinds = random.random((4, 2 * _SLICE_SAMPLES))
        halves = _direction(thetas * np.pi / 2, phis * 2 * np.pi)
        near = random.normal(random.choice(bright, len(halves)), _OWN_LOBE_JITTER)
        halves = np.where(kinds[:, None] < _OWN_LOBE_SHARE, normalized(near), halves)
        pairs = np.array(_pairs(halves, theta_d, phi_ds * 2 * np.pi))
        found = np.hstack([found, pairs[:, pairs[..., 2].min(axis=0) > _LOWEST_COSINE]])
    return found[:, :_SLICE_SAMPLES]


def _portrait(shade: Shade, grid: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    places = (np.arange(_PORTRAIT_PIXELS) + 0.5) / _PORTRAIT_PIXELS
    x, y = np.meshgrid(2 * places - 1, 1 - 2 * places)
    z = np.sqrt(np.maximum(1 - x**2 - y**2, 0))
    normals = np.dstack([x, y, z])
    tangents = normalized(np.dstack([z, 0 * z, -x]))
    frames = np.stack([tangents, np.cross(normals, tangents), normals], axis=2)
    samples = np.zeros((*z.shape, REFLECTED.stop), np.float32)
    samples[..., VIEW], samples[..., LIGHT] = frames[..., 2], frames @ _direction(0.7, 2.3)
    is_lit = np.minimum(z, samples[..., LIGHT][..., 2]) > _LOWEST_COSINE
    rows, columns = ((0.5 + np.arcsin(a) / np.pi) * n for a, n in zip((y, x), grid, strict=True))
    texels = rows.astype(int) * grid[1] + columns.astype(int)
    lit = samples[is_lit]
    samples[is_lit, REFLECTED] = shade(texels[is_lit], lit[:, VIEW], lit[:, LIGHT])
    return samples * is_lit[..., None], texels


def _pairs(
    halves: np.ndarray, theta_d: float | np.ndarray, phi_ds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Directions at `theta_d` to either side of the half vectors."""
    first = normalized(np.cross((0, 1, 0), halves))
    aside = first * np.cos(phi_ds)[:, None] + np.cross(halves, first) * np.sin(phi_ds)[:, None]
    along, across = halves * np.cos(theta_d)[..., None], aside * np.sin(theta_d)[..., None]
    return along + across, along - across


def _direction(theta: float | np.ndarray, phi: float | np.ndarray) -> np.ndarray:
    sine = np.sin(theta)
    return np.stack([sine * np.cos(phi), sine * np.sin(phi), np.cos(theta)], axis=-1)
