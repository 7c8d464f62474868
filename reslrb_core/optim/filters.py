"""Convolutions of images, as gains on their cosines, on whichever device traces."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi
import numpy as np


class Cosines:
    """Mode (j, i) is cos(pi j y) cos(pi i x), sampled at the given `y` and `x` within 0 to 1."""

    def __init__(self, y: np.ndarray, x: np.ndarray, modes: tuple[int, int]) -> None:
        self._y, self._x = (
            mi.TensorXf(np.cos(np.pi * np.outer(places, np.arange(count))))
            for places, count in zip((y, x), modes, strict=True)
        )

    def synthesize(self, amplitudes: mi.TensorXf) -> mi.TensorXf:
        return dr.matmul(self._y @ amplitudes, self._x, Bt=True)

    def correlate(self, samples: mi.TensorXf) -> mi.TensorXf:
        """The transpose of `synthesize`."""
        return dr.matmul(self._y, samples, At=True) @ self._x


class Filters:
    """Convolutions of images of one size, mirrored at their borders, as gains per mode."""

    def __init__(self, shape: tuple[int, int]) -> None:
        y, x = ((np.arange(count) + 0.5) / count for count in shape)
        self._cosines = Cosines(y, x, shape)
        self._norms = np.outer(*(np.minimum(np.arange(count) + 1, 2) / count for count in shape))
        along_y, along_x = (
            4 * np.sin(np.pi / 2 * np.arange(count) / count) ** 2 for count in shape
        )
        self._laplacian = np.add.outer(along_y, along_x)

    def blur(self, sigma: float) -> mi.TensorXf:
        return mi.TensorXf(self._norms * np.exp(-self._laplacian * sigma**2 / 2))

    def spread(self, offsets: np.ndarray) -> mi.TensorXf:
        """Over these samples of (x, y), and their mirror images."""
        # Rounded to an eighth of a pixel, so that each cosine is taken once for many samples.
        (along_x, x), (along_y, y) = (
            (np.cos(np.pi * np.outer(places / 8, np.arange(count) / count)), which)
            for each, count in zip(offsets.T, self._norms.shape[::-1], strict=True)
            for places, which in [np.unique(np.round(8 * np.abs(each)), return_inverse=True)]
        )
        counts = np.zeros((len(along_y), len(along_x)))
        np.add.at(counts, (y, x), 1 / len(offsets))
        return mi.TensorXf(self._norms * (along_y.T @ counts @ along_x))

    def inverse_laplacian(self) -> mi.TensorXf:
        return mi.TensorXf(self._norms / np.where(self._laplacian > 0, self._laplacian, np.inf))

    def energy(self, gains: mi.TensorXf, image: mi.TensorXf) -> mi.Float:
        """The sum of the image times its convolution."""
        return dr.sum((gains * dr.square(self._cosines.correlate(image))).array)

    def apply(self, gains: mi.TensorXf, image: mi.TensorXf) -> mi.TensorXf:
        return self._cosines.synthesize(gains * self._cosines.correlate(image))
