"""How well a caustic paints a picture."""

import numpy as np

from .color import to_srgb

_BLACK = 1e-4


def is_black(band: np.ndarray) -> np.ndarray:
    return np.asarray(band <= _BLACK * band.max())


def exposed_like(light: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Scaled to hold as much light as the picture does."""
    return np.asarray(light * (picture.sum() / max(light.sum(), 1e-30)))


def score_db(light: np.ndarray, picture: np.ndarray) -> float:
    """PSNR in sRGB, at equal total light."""
    return psnr_db(exposed_like(light, picture), picture)


def psnr_db(light: np.ndarray, picture: np.ndarray) -> float:
    error = to_srgb(light) - to_srgb(picture)
    return -10 * float(np.log10(max(np.mean(error**2), 1e-10)))
