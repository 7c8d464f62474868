"""A grid of pixels that light is splatted into, and that an adjoint image is read from."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import drjit as dr
import mitsuba as mi


@dataclass(frozen=True)
class Filter:
    radius: float
    weight: Callable[[mi.Float], mi.Float]


_TENT = Filter(1, lambda x: 1 - dr.abs(x))
_POINTS_PER_PIXEL = 16


@dataclass(frozen=True)
class Film:
    """Pixel (i, j) covers [i, i + 1) x [j, j + 1). Without a filter, each is a box that counts."""

    width: int
    height: int
    channels: int
    filter: Filter | None = None
    reach: int = 0
    """Beams that miss by no more than this count in the nearest pixel, and have its slope."""

    def catches(self, position: mi.Point2f) -> mi.Bool:
        size = mi.Vector2f(self.width, self.height)
        return dr.all((position > -self.reach) & (position < size + self.reach))

    def nearest(self, position: mi.Point2f) -> mi.Point2f:
        """A pixel inside the edge, where there is still a slope between two pixels."""
        return dr.clip(position, 1, mi.Point2f(self.width, self.height) - 1)

    def blank(self) -> mi.Float:
        return dr.zeros(mi.Float, self.width * self.height * self.channels)

    def to_image(self, buffer: mi.Float) -> mi.TensorXf:
        return mi.TensorXf(buffer, (self.height, self.width, self.channels))

    def splat(self, buffer: mi.Float, position: mi.Point2f, values: list[mi.Float]) -> None:
        for index, weight, inside in self._taps(position, self.filter):
            for channel, value in enumerate(values):
                dr.scatter_add(buffer, weight * value, index + channel, inside)

    def splat_motion(
        self, buffer: mi.Float, position: mi.Point2f, motion: mi.Point2f, values: list[mi.Float]
    ) -> None:
        """Add the derivative of a splat whose position moves. It is the transpose of `weigh`."""
        position = mi.Point2f(position)
        with dr.resume_grad():
            dr.enable_grad(position)
            dr.set_grad(position, motion)
            taps = list(self._taps(position, self.filter or _TENT))
            slopes = dr.forward_to([weight for _, weight, _ in taps])
        for (index, _, inside), slope in zip(taps, slopes, strict=True):
            for channel, value in enumerate(values):
                dr.scatter_add(buffer, slope * value, index + channel, inside)

    def coverage(self) -> mi.TensorXf:
        """By [row, column, 1]: how much of each pixel's filter lies within the film."""
        across, down = (_axis_coverage(count, self.filter) for count in (self.width, self.height))
        return mi.TensorXf(
            dr.tile(across, self.height) * dr.repeat(down, self.width), (self.height, self.width, 1)
        )

    def weigh(self, adjoint: mi.Float, position: mi.Point2f, values: list[mi.Float]) -> mi.Float:
        """What splatting `values` adds to sum(adjoint * image). Differentiable in the position."""
        total = self._gather(adjoint, position, values, self.filter)
        if self.filter is None and dr.grad_enabled(position):
            # Light changes a box only by crossing its edge. Spread that step over one pixel.
            spread = self._gather(adjoint, position, dr.detach(values), _TENT)
            total += spread - dr.detach(spread)
        return total

    def _gather(
        self, adjoint: mi.Float, position: mi.Point2f, values: list[mi.Float], filter: Filter | None
    ) -> mi.Float:
        total = mi.Float(0)
        for index, weight, inside in self._taps(position, filter):
            pixel = (dr.gather(mi.Float, adjoint, index + i, inside) for i in range(self.channels))
            total += weight * sum(a * b for a, b in zip(pixel, values, strict=True))
        return total

    def _taps(
        self, position: mi.Point2f, filter: Filter | None
    ) -> Iterator[tuple[mi.UInt32, mi.Float, mi.Bool]]:
        columns = _axis_taps(position.x, filter)
        for y, y_weight in _axis_taps(position.y, filter):
            for x, x_weight in columns:
                inside = (x < self.width) & (y < self.height)
                yield (y * self.width + x) * self.channels, x_weight * y_weight, inside


def _axis_coverage(count: int, filter: Filter | None) -> mi.Float:
    total, x = dr.zeros(mi.Float, count), dr.arange(mi.Float, count * _POINTS_PER_PIXEL)
    for index, weight in _axis_taps((x + 0.5) / _POINTS_PER_PIXEL, filter):
        dr.scatter_add(total, weight / _POINTS_PER_PIXEL, index, index < count)
    return total


def _axis_taps(x: mi.Float, filter: Filter | None) -> list[tuple[mi.UInt32, mi.Float]]:
    """Pixel indices (negative ones wrap to huge) with weights that sum to 1."""
    if filter is None:
        return [(mi.UInt32(mi.Int32(dr.floor(dr.detach(x)))), mi.Float(1))]
    first = dr.floor(dr.detach(x) + (0.5 - filter.radius))
    offsets = range(math.ceil(2 * filter.radius))
    weights = [filter.weight(first + (offset + 0.5) - x) for offset in offsets]
    scale = dr.rcp(sum(weights))
    return [(mi.UInt32(mi.Int32(first)) + i, weights[i] * scale) for i in offsets]
