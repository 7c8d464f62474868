"""From flux and area by texel to irradiance that reads well between the texels."""

import numpy as np

_BINOMIAL = np.array([1, 4, 6, 4, 1]) / 16


def ratio(flux: np.ndarray, area: np.ndarray) -> np.ndarray:
    """Empty texels take their neighbours' light, so that the receiver's rim does not darken."""
    is_covered = area > 0
    nearby = _quotient(_blurred(flux * is_covered), _blurred(area))
    return np.where(is_covered, _quotient(flux, area), nearby)


def enlarged(flux: np.ndarray, area: np.ndarray, factor: int) -> np.ndarray:
    """Blurred, which quiets the noise, and then interpolated to `factor` times the texels."""
    image = _quotient(_blurred(flux), _blurred(area))
    for _ in range(2):
        places = np.clip((np.arange(len(image) * factor) + 0.5) / factor - 0.5, 0, len(image) - 1)
        below, above = np.floor(places).astype(int), np.ceil(places).astype(int)
        share = (places - below)[:, None, None]
        image = (image[below] * (1 - share) + image[above] * share).swapaxes(0, 1)
    return image


def _blurred(image: np.ndarray) -> np.ndarray:
    for _ in range(2):
        padded = np.pad(image, ((2, 2), (0, 0), (0, 0)))
        shifted = [padded[offset : offset + len(image)] for offset in range(len(_BINOMIAL))]
        image = np.tensordot(_BINOMIAL, shifted, 1).swapaxes(0, 1)
    return image


def _quotient(flux: np.ndarray, area: np.ndarray) -> np.ndarray:
    return np.asarray(flux / np.where(area > 0, area, np.inf))
