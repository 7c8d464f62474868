"""How much of its light a face can move into the picture, within its limits.

To first order, light moves by the gradient of a potential whose Laplacian is the relative surplus
of light. The face's relief is proportional to that potential, and its slopes to the gradient.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..geometry import poisson
from ..pieces.base import Bounds
from .frame import PictureFrame
from .halo import EVERYTHING, Halo, painted_over
from .raster import Raster
from .survey import Survey

_PIXEL, _MARGIN, _IN_SIGHT, _BROAD = 4, 192, 112, 10
# Where a face's fade is less, its light is pinned.
_FADE_CELLS, _PINNED = 96, 0.4
# Of the light in the frame, and of the picture.
_DIM, _UNLIT = 0.12, 0.1
# Of the usual light, and of all.
_DARK, _SPLIT = 0.03, 0.25
# A fit gives up a little of the broadest shading, which costs most relief, and keeps the rest.
_OVERREACH = 1.5
_DARKEST_PERCENT = 2
_LEAST_SIZE, _BISECTIONS = 0.004, 8
# A rim may hold this share of the light that is taken. A picture is bright at this gain.
_LEAST_RIM, _BRIGHT = 0.01, 5
_BINDING, _NOTICEABLE_FLOOR = 0.9, 0.02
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

    @classmethod
    def of(cls, survey: Survey, frame: PictureFrame, picture: np.ndarray) -> Reach:
        raster, places = Raster(frame.shape, _MARGIN, _PIXEL), frame.pixels_of(survey.sharp.points)
        moves, gives = survey.movable_flux(), np.zeros(len(places), bool)
        for each in survey.responses:
            fade = each.face.fade((_FADE_CELLS, _FADE_CELLS))
            x, y = np.clip(each.uv * _FADE_CELLS, 0, _FADE_CELLS - 1).astype(int).T
            gives |= each.crosses & (True if fade is None else fade[y, x] > _PINNED)
        movable, pinned = (
            raster.blurred(raster.binned(places, each), 1.5 * raster.pixel)
            for each in (moves, moves * ~gives)
        )
        leverages = survey.leverages(frame)
        main, grey = (
            survey.responses[int(np.argmax(leverages))],
            picture.mean(axis=2, keepdims=True),
        )
        pixels = max(sum(leverages), 1e-9)
        return cls(raster, grey, movable, pinned, main.face.bounds, pixels, main.density())

    def unlit(self) -> float:
        """The share of the picture that lies where the unshaped faces send little light."""
        wanted, in_frame = self.raster.painted(self.picture), self.raster.cropped(self.movable)
        dim = _DIM * max(
            np.percentile(in_frame, 95),
            _DIM * self.raster.cropped(self.movable, _MARGIN // 2).max(),
        )
        return float(wanted[self.movable < dim].sum() / max(wanted.sum(), 1e-30))

    def frees_rims(self) -> bool:
        """Only a rim that moves lets the light reach beyond its own outline."""
        return self.unlit() > _UNLIT

    def is_split(self) -> bool:
        """Whether much of the light lies beyond a dark gap, which no smooth face can close."""
        light, in_frame = self.movable[..., 0], self.raster.in_frame()[..., 0] > 0
        is_lit = light > _DARK * np.percentile(light[in_frame], 95)
        patch, grown = ~is_lit, in_frame & is_lit
        while (grown != patch).any():
            patch, around = grown, np.pad(grown, 1)
            grown = is_lit & (
                patch | around[2:, 1:-1] | around[:-2, 1:-1] | around[1:-1, 2:] | around[1:-1, :-2]
            )
        return bool(light[~patch].sum() > _SPLIT * light.sum())

    def can_gather_all(self) -> bool:
        return not self.is_split() and max(self.shares_needed(self.sized(EVERYTHING)).values()) <= 1

    def halo(self, strength: float, size: float | None = None) -> tuple[Halo, str | None]:
        """The largest that the bounds allow, weakened to a `strength`, and the limit that binds.

        A `size` that an earlier plan has chosen stands.
        """
        halo = self.sized(size) if size else self._chosen(strength)
        shares = self.shares_needed(halo)
        if halo.size < EVERYTHING and max(shares.values()) > _BINDING:
            return halo, max(shares, key=shares.__getitem__)
        return halo, "cutter_radius" if self._floor() > _NOTICEABLE_FLOOR else None

    def _chosen(self, strength: float) -> Halo:
        is_loose = self.frees_rims() and not self.is_split()
        halo = self._largest(lambda each: is_loose or self._leaves_no_rim(each))
        halo = self._largest(lambda each: max(self.shares_needed(each).values()) <= 1, halo.size)
        halo = self._largest(self._stays_in_sight, halo.size)
        wanted = strength * self.taken(halo)
        return self._largest(lambda each: self.taken(each) <= wanted, halo.size)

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
        # Light that is spread thinner has further to go.
        spread = self.raster.blurred(painted + ground, _BROAD)
        thinned = min(np.sum(spread * painted) / taken / usual, 1) ** 0.7
        surplus = (self.movable - ground - painted)[..., 0] / usual / thinned
        potential = poisson.potential(surplus, (self.raster.pixel,) * 2)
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

    def _stays_in_sight(self, halo: Halo) -> bool:
        """A fit would put its rubbish in light that may move, and that its film does not see."""
        stays = self.movable * (halo.need > 0) * (1 - halo.dimming) * (halo.size < EVERYTHING)
        unseen = stays.sum() - self.raster.cropped(stays, _IN_SIGHT).sum()
        return bool(unseen <= _LEAST_RIM * self.taken(halo))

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
