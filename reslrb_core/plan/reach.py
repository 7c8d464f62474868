"""How much of its light a face can move into the picture, within its limits.

To first order, light moves by the gradient of a potential whose Laplacian is the relative surplus
of light. The face's relief is proportional to that potential, and its slopes to the gradient.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..pieces.base import Bounds
from .halo import EVERYTHING, Halo, painted_over
from .raster import Raster

# A fit gives up a little of the broadest shading, which costs most relief, and keeps the rest.
_OVERREACH = 1.5
_DARKEST_PERCENT = 2
_LEAST_SIZE, _BISECTIONS = 0.004, 8
# A rim may hold this share of the light that is taken. A picture is bright at this gain.
_LEAST_RIM, _BRIGHT = 0.01, 5
_LIT = 0.1  # of the usual light


@dataclass(frozen=True)
class Reach:
    """Its images lie on `raster`, by [row, column, 1]."""

    raster: Raster
    picture: np.ndarray
    movable: np.ndarray
    """The flux that comes by way of the free faces."""
    pinned: np.ndarray
    """The part of it that comes from near an edge at which the relief has to vanish."""
    bounds: Bounds
    leverage: float
    """In pixels for a unit of slope."""
    density: float
    """The flux through a square millimetre of the face."""

    def halo(self, strength: float) -> tuple[Halo, str | None]:
        """The largest that the bounds allow, weakened to a `strength`, and the limit that binds."""
        halo, limit = self._largest(self._leaves_no_rim), None
        if max(self.shares_needed(halo).values()) > 1:
            halo = self._largest(
                lambda each: max(self.shares_needed(each).values()) <= 1, halo.size
            )
            shares = self.shares_needed(halo)
            limit = max(shares, key=shares.__getitem__)
        if self._floor() > 0.02 and limit is None:
            limit = "cutter_radius"
        if strength < 1:
            wanted = strength * self.taken(halo)
            halo, limit = self._largest(lambda each: self.taken(each) <= wanted, halo.size), None
        return halo, limit

    def sized(self, size: float) -> Halo:
        return Halo.around(self.picture, self.raster, size, self._floor())

    def taken(self, halo: Halo) -> float:
        return float(np.sum(self.movable * halo.dimming))

    def shares_needed(self, halo: Halo) -> dict[str, float]:
        """Of the depth and of the slope that are allowed, by the limit's field."""
        bounds = self.bounds
        if min(bounds.depth, bounds.slope) == math.inf or not (taken := self.taken(halo)):
            return {bounds.depth_limit: 0}
        ground, in_frame = self.movable * (1 - halo.dimming), self.raster.in_frame()
        painted = painted_over(
            ground, np.array([taken]), self.raster.painted(self.picture), in_frame
        )
        usual = np.sum(self.movable**2 * halo.dimming) / taken
        potential = (
            _potential((self.movable - ground - painted)[..., 0] / usual) * self.raster.pixel**2
        )
        is_lit = (self.movable * halo.need > _LIT * usual)[..., 0]
        is_lit |= self.movable[..., 0] == self.movable.max()
        relief = np.ptp(potential[is_lit]) * self._pitch(usual) / self.leverage
        slope = np.hypot(*np.gradient(potential, self.raster.pixel))[is_lit].max() / self.leverage
        return {
            bounds.depth_limit: float(relief / bounds.depth / _OVERREACH),
            "max_slope": float(slope / bounds.slope / _OVERREACH),
        }

    def _leaves_no_rim(self, halo: Halo) -> bool:
        """Light that is pinned stays behind as a bright rim. Only a dim picture is worth that."""
        taken, painted = self.taken(halo), self.raster.painted(self.picture)
        if np.sum(self.pinned * halo.dimming) <= _LEAST_RIM * taken:
            return True
        usual = np.sum(self.movable**2 * halo.ironing) / np.sum(self.movable * halo.ironing + 1e-30)
        return bool(taken * np.sum(painted**2) / painted.sum() ** 2 <= _BRIGHT * usual)

    def _largest(self, is_allowed: Callable[[Halo], bool], most: float = EVERYTHING) -> Halo:
        if is_allowed(whole := self.sized(most)):
            return whole
        low, high = _LEAST_SIZE, most
        for _ in range(_BISECTIONS):
            middle = math.sqrt(low * high)
            low, high = (middle, high) if is_allowed(self.sized(middle)) else (low, middle)
        return self.sized(low)

    def _pitch(self, flux: float) -> float:
        """The millimetres of the face that light one pixel, where a cell gets this flux."""
        return math.sqrt(flux / self.density) / self.raster.pixel

    def _floor(self) -> float:
        """The share of the light that even the tightest hollow cannot spread away."""
        usual = np.sum(self.movable**2) / max(self.movable.sum(), 1e-30)
        stretch = 1 + self.leverage * self._pitch(usual) * self.bounds.curvature
        return float(1 / stretch / _OVERREACH)


def left_by_floor(picture: np.ndarray, floor: float) -> float:
    """The share of a picture's contrast that is left, if no place is darker than this share of
    the mean.
    """
    darkest = np.percentile(picture, _DARKEST_PERCENT) / max(picture.mean(), 1e-30)
    return 1.0 if darkest >= floor else float((1 - floor) / (1 - darkest))


def _potential(surplus: np.ndarray) -> np.ndarray:
    """In square cells. No light leaves the raster."""
    bases, squares = [], []
    for count in surplus.shape:
        modes = np.arange(count)
        basis = np.cos(np.pi * np.outer(modes + 0.5, modes) / count)
        bases.append(basis / np.linalg.norm(basis, axis=0))
        squares.append((np.pi * modes / count) ** 2)
    (along_y, along_x), laplacian = bases, np.add.outer(*squares)
    laplacian[0, 0] = np.inf
    return np.asarray(along_y @ (along_y.T @ surplus @ along_x / laplacian) @ along_x.T)
