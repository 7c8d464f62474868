"""From the photons in each texel to irradiance that is as sharp as its noise allows.

Two independent halves of the photons differ by the noise. Light that is quiet enough stays at its
level of a pyramid, and the rest goes on to the next, which is half as fine, with the area that it
fell on. So a bright edge stays sharp beside a dark area that is blurred, and does not leak into it.
"""

import numpy as np

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)
_COARSEST = 8
_LEAST_AREA = 1e-6


def smoothed(sums: np.ndarray, is_covered: np.ndarray, noise: float) -> np.ndarray:
    """`sums` holds RGB, and the one half's luminance less the other's. `noise` is relative."""
    bands = np.ascontiguousarray(sums.transpose(2, 0, 1))
    return _level(bands, is_covered.astype(np.float32), noise).transpose(1, 2, 0)


def _level(bands: np.ndarray, area: np.ndarray, noise: float) -> np.ndarray:
    """`area` is the part of each texel that this light has fallen on."""
    blurred = _blurred(bands)
    density = blurred[:3] / np.maximum(_blurred(area), _LEAST_AREA)
    if min(area.shape) < 2 * _COARSEST:
        return np.asarray(density)
    both = np.array([np.tensordot(_LUMINANCE, blurred[:3], 1), blurred[3]], float)
    # Where no photon has come, nothing is known yet.
    light, error = _blurred(_blurred(_halved(both**2))) + 1e-300
    # All of it stays up to the noise that is allowed, and none at twice that.
    passed = np.clip(np.sqrt(error / light) / noise - 1, 0, 1).astype(np.float32)
    passed = _doubled(passed, area.shape)
    coarse = _level(_halved(bands * passed), _halved(area * passed), noise)
    return np.asarray(density + passed * (_doubled(coarse, area.shape) - density))


def _blurred(image: np.ndarray) -> np.ndarray:
    """By 1, 2, 1 along the last two axes."""
    down = 2 * image
    down[..., 1:, :] += image[..., :-1, :]
    down[..., :-1, :] += image[..., 1:, :]
    across = 2 * down
    across[..., 1:] += down[..., :-1]
    across[..., :-1] += down[..., 1:]
    return np.asarray(across / 16)


def _halved(image: np.ndarray) -> np.ndarray:
    pairs = image[..., ::2, :] / 4
    pairs[..., : image.shape[-2] // 2, :] += image[..., 1::2, :] / 4
    fours = pairs[..., ::2].copy()
    fours[..., : image.shape[-1] // 2] += pairs[..., 1::2]
    return np.asarray(fours)


def _doubled(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """By linear interpolation."""
    padded = np.pad(image, [(0, 0)] * (image.ndim - 2) + [(1, 1), (1, 1)], "edge")
    large = _blurred(padded.repeat(2, axis=-2).repeat(2, axis=-1))
    return large[..., 2 : 2 + shape[0], 2 : 2 + shape[1]]
