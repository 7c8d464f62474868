"""The sRGB curve and its primaries' luminance."""

import numpy as np

LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)


def luminance(light: np.ndarray) -> np.ndarray:
    """Keeps the axis of the channels."""
    return np.asarray(light @ LUMINANCE[:, None])


def colorfulness(light: np.ndarray) -> float:
    """The mean distance between the channels, in sRGB."""
    return float(np.ptp(to_srgb(light), axis=-1).mean())


def to_linear(encoded: np.ndarray) -> np.ndarray:
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: np.ndarray) -> np.ndarray:
    x = np.clip(linear, 0, 1)
    return np.where(x <= 0.0031308, 12.92 * x, 1.055 * x ** (1 / 2.4) - 0.055)


def to_bytes(linear: np.ndarray) -> np.ndarray:
    return np.round(255 * to_srgb(linear)).astype(np.uint8)
