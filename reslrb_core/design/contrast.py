"""The contrast that is within reach. A picture is painted over the light that has to stay.

To first order, a face moves light by the gradient of a potential whose Laplacian is the picture's
relative excess of light. So the relief and the slopes grow in proportion to the contrast.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..image.files import resized
from ..job.limits import Limits
from ..scene.pieces import Piece

_CELLS = 64
# A fit gives up a little of the broadest shading, which costs most relief, and keeps the rest.
_OVERREACH = 1.5
_DARKEST_PERCENT = 2


@dataclass(frozen=True)
class Contrast:
    """Each is the share of the picture's contrast that one cause leaves."""

    by_limits: dict[str, float]
    """By the limit's field."""
    by_other_light: float
    by_stray_light: float

    @property
    def total(self) -> float:
        return min(*self.by_limits.values(), self.by_other_light, self.by_stray_light)


def lifted(picture: np.ndarray, contrast: float) -> np.ndarray:
    """With less contrast, and as much light."""
    return np.asarray(contrast * picture + (1 - contrast) * picture.mean(axis=(0, 1)))


def left_by_floor(picture: np.ndarray, floor: float) -> float:
    """When no place can be darker than this share of the mean."""
    darkest = np.percentile(picture, _DARKEST_PERCENT) / picture.mean()
    return 1.0 if darkest >= floor else float((1 - floor) / (1 - darkest))


def left_by_limits(
    picture: np.ndarray, limits: Limits, piece: Piece, leverage: float, share: float
) -> dict[str, float]:
    """`leverage` is in pixels per slope. A `share` of the piece's light falls in the frame."""
    face, potential = piece.faces[0], _potential(picture.mean(axis=2))
    # The millimetres of the face that light one pixel, and the pixels in a cell of the potential.
    pitch = math.sqrt(math.prod(face.size) * share / math.prod(picture.shape[:2]))
    cell = np.divide(picture.shape[:2], _CELLS)
    relief = np.ptp(potential) * pitch / leverage + 1e-30
    slope = np.hypot(*np.gradient(potential, *cell)).max() / leverage + 1e-30
    left = {}
    if most := limits.max_relief or piece.most_relief:
        left["max_relief"] = _OVERREACH * most / relief
    if limits.max_thickness and not piece.most_relief:
        thinnest = max(face.heights.max(), limits.min_thickness or 0)
        left["max_thickness"] = _OVERREACH * (limits.max_thickness - thinnest) / relief
    if limits.max_slope:
        left["max_slope"] = _OVERREACH * math.tan(math.radians(limits.max_slope)) / slope
    if limits.cutter_radius:
        # The tightest hollow spreads its light by so much.
        stretch = 1 + leverage * pitch / limits.cutter_radius
        left["cutter_radius"] = left_by_floor(picture, 1 / stretch)
    return {key: float(max(each, 1e-4)) for key, each in left.items()}


def _potential(picture: np.ndarray) -> np.ndarray:
    """In square pixels. No light crosses the frame."""
    modes, small = np.arange(_CELLS), resized(picture, _CELLS, _CELLS)
    basis = np.cos(np.pi * np.outer(modes + 0.5, modes) / _CELLS)
    basis /= np.linalg.norm(basis, axis=0)
    squares = np.add.outer(*((np.pi * modes / side) ** 2 for side in picture.shape))
    squares[0, 0] = np.inf
    return np.asarray(basis @ (basis.T @ (small / small.mean()) @ basis / squares) @ basis.T)
