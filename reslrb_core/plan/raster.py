"""Grids of pixels over a picture and its surroundings."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

PIXELS = 256
"""Along the picture's longer side, in all that is measured in pixels. A film may be finer."""
WIDEST_MARGIN = PIXELS
"""That of the whole shot, which is three times as wide as the picture."""


@dataclass(frozen=True)
class Raster:
    """Places are in the picture's pixels, from its top left corner."""

    frame: tuple[int, int]
    """The picture's rows and columns."""
    margin: int = 0
    pixel: float = 1
    """About the width of its own pixels."""

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = (
            max(1, round((side + 2 * self.margin) / self.pixel)) for side in self.frame
        )
        return rows, columns

    def edges(self) -> list[np.ndarray]:
        """Of its rows, and of its columns."""
        sides = zip(self.frame, self.shape, strict=True)
        return [np.linspace(-self.margin, side + self.margin, count + 1) for side, count in sides]

    def centres(self) -> list[np.ndarray]:
        return [(each[1:] + each[:-1]) / 2 for each in self.edges()]

    def places(self) -> np.ndarray:
        """The (x, y) of each pixel, row by row."""
        return np.dstack(np.meshgrid(*self.centres()[::-1])).reshape(-1, 2)

    def painted(self, picture: np.ndarray) -> np.ndarray:
        """A picture of any resolution in its frame, with black around it."""
        for edges, side in zip(self.edges(), self.frame, strict=True):
            edges = edges / side * len(picture)
            inside = np.clip(edges, 0, len(picture))
            below = np.minimum(inside.astype(int), len(picture) - 1)
            sums = np.cumsum(picture, axis=0, dtype=float)[below]
            sums -= picture[below] * (below + 1 - inside)[:, None, None]
            picture = (np.diff(sums, axis=0) / (edges[1] - edges[0])).swapaxes(0, 1)
        return np.asarray(np.maximum(picture, 0))

    def in_frame(self) -> np.ndarray:
        """The share of each pixel that the picture covers, with an axis for channels."""
        return self.painted(np.ones((1, 1, 1)))

    def indices(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of the pixel that is nearest to each (x, y)."""
        rows, columns = (
            np.clip((each - edges[0]) / (edges[1] - edges[0]), 0, len(edges) - 2).astype(int)
            for each, edges in zip(np.nan_to_num(places).T[::-1], self.edges(), strict=True)
        )
        return rows, columns

    def binned(self, places: np.ndarray, flux: np.ndarray) -> np.ndarray:
        index = np.ravel_multi_index(self.indices(places), self.shape)
        return np.bincount(index, flux, np.prod(self.shape)).reshape(*self.shape, 1)

    def weights_for(self, other: Raster, sigma: float = 0) -> list[np.ndarray]:
        """By [their pixel, ours], for rows and for columns: interpolation, or a Gaussian mean."""
        matrices = []
        for theirs, ours in zip(other.centres(), self.centres(), strict=True):
            offsets = np.abs(np.subtract.outer(np.clip(theirs, ours[0], ours[-1]), ours))
            weights = np.maximum(1 - offsets / max(self.pixel, other.pixel) / 1.001, 0) + 1e-30
            if sigma:
                weights = np.exp(-0.5 * np.minimum((offsets / sigma) ** 2, 60))
            matrices.append(weights / weights.sum(axis=1, keepdims=True))
        return matrices

    def resampled(self, image: np.ndarray, other: Raster, sigma: float = 0) -> np.ndarray:
        """One of its images, by [row, column, channel], on the `other` raster."""
        along_y, along_x = self.weights_for(other, sigma)
        return np.dstack([along_y @ band @ along_x.T for band in image.transpose(2, 0, 1)])

    def blurred(self, image: np.ndarray, sigma: float) -> np.ndarray:
        return self.resampled(image, self, sigma)

    def cropped(self, image: np.ndarray, margin: int = 0) -> np.ndarray:
        """To a narrower margin."""
        cut = round((self.margin - margin) / self.pixel)
        return image[cut : len(image) - cut, cut : image.shape[1] - cut]
