"""How well a caustic paints a picture."""

import numpy as np

from .color import to_srgb

_BLACK, _EVEN = 1e-4, 1e-3


def is_black(band: np.ndarray) -> np.ndarray:
    return np.asarray(band <= _BLACK * band.max())


def exposed_like(light: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Scaled to hold as much light as the picture does."""
    return np.asarray(light * (picture.sum() / max(light.sum(), 1e-30)))


def score_db(light: np.ndarray, picture: np.ndarray) -> float:
    """PSNR in sRGB, at equal total light."""
    return psnr_db(exposed_like(light, picture), picture)


def denoised_score_db(first: np.ndarray, second: np.ndarray, picture: np.ndarray) -> float:
    """That of two independent renders together, less the noise that their difference shows."""
    picture = np.broadcast_to(picture, first.shape)
    error = 10 ** (-score_db(first + second, picture) / 10)
    noise = 10 ** (-psnr_db(*(exposed_like(each, picture) for each in (first, second))) / 10) / 4
    return -10 * float(np.log10(max(error - noise, error / 2)))


def likeness(light: np.ndarray, picture: np.ndarray) -> tuple[float, float]:
    """The correlation in sRGB, and the share of the picture's contrast that the light has.

    Any light that is even is a perfect likeness of an even picture.
    """
    seen, wanted = (to_srgb(each) for each in (exposed_like(light, picture), picture))
    seen, wanted = seen - seen.mean(), wanted - wanted.mean()
    if wanted.std() < _EVEN:
        return (1.0, 1.0) if light.any() and seen.std() < 10 * _EVEN else (0.0, 0.0)
    covariance = float(np.mean(seen * wanted))
    return covariance / max(float(seen.std() * wanted.std()), 1e-30), covariance / float(
        wanted.var()
    )


def psnr_db(light: np.ndarray, picture: np.ndarray) -> float:
    error = to_srgb(light) - to_srgb(picture)
    return -10 * float(np.log10(max(np.mean(error**2), 1e-10)))
