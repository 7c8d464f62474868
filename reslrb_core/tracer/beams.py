"""Beams: the light between four neighbouring paths of a lattice, splatted without gaps or noise.

A beam's footprint on the film is the bilinear patch between the positions of its four paths. It is
splatted as a grid of points, as many as its size needs, so a dark area needs no more paths than a
bright one. Where the four paths took different routes, each is splatted alone as a point.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import drjit as dr
import mitsuba as mi

from .film import Film

State = TypeVar("State")
Corners = tuple["mi.ArrayXf", ...]
"""At (u, v) = (0, 0), (1, 0), (0, 1) and (1, 1). Each is x and y in pixels, then its channels."""

_POINTS_PER_PIXEL = 3
_MOST_POINTS = 256


class FilmBounds:
    """Opaque, so that one kernel serves the films of all stages."""

    def __init__(self, film: Film) -> None:
        self._size, self._reach = mi.Point2f(film.width, film.height), mi.Float(film.reach)
        dr.make_opaque(self._size, self._reach)

    def catches(self, position: mi.Point2f) -> mi.Bool:
        return dr.all((position > -self._reach) & (position < self._size + self._reach))

    def nearest(self, position: mi.Point2f) -> mi.Point2f:
        """A pixel inside the edge, where there is still a slope between two pixels."""
        return dr.clip(position, 1, self._size - 1)


@dataclass(frozen=True)
class Beams:
    corners: Corners
    """A corner's channels are those of the whole beam, were all of it as bright as that corner."""
    depth: mi.UInt32
    """That of all four connections. Zero where the paths part."""

    @classmethod
    def between(cls, paths: mi.ArrayXf, depths: mi.UInt32, indices: Sequence[mi.UInt32]) -> Beams:
        """`indices` are each beam's four paths. A depth of zero marks a path that joins no beam."""
        count = dr.width(indices[0])
        # Packets of four, which a CPU reads and adds up several times faster.
        size = len(paths) + -len(paths) % 4
        packed = dr.ravel(mi.ArrayXf([*paths, *[0] * (size - len(paths))]))
        corners = (dr.gather(mi.ArrayXf, packed, each, shape=(size, count)) for each in indices)
        depth, *others = (dr.gather(mi.UInt32, depths, each) for each in indices)
        for other in others:
            depth = dr.select(other == depth, depth, 0)
        return cls(tuple(mi.ArrayXf(list(each)[: len(paths)]) for each in corners), depth)

    def edges(self) -> tuple[mi.Vector2f, mi.Vector2f]:
        """The footprint's mean edges along u and v: the Jacobian of the landing map."""
        a, b, c, d = map(_position, self.corners)
        return ((b - a) + (d - c)) / 2, ((c - a) + (d - b)) / 2

    def splat(self, film: Film) -> mi.TensorXf:
        """By [row, column, channel], and differentiable. Corners must be `nearest` ones."""
        return film.to_image(dr.custom(_SplatBeams, self.corners, self.depth, film))


class _SplatBeams(dr.CustomOp):
    """The derivative visits the same points again, so that it needs no memory for them.

    A point touches a block of 2 x 2 pixels. Each block is one packet, numbered by its first pixel.
    """

    def eval(self, corners: Corners, depth: mi.UInt32, film: Film) -> mi.Float:
        self._beams, self._film = Beams(corners, depth), film
        size = film.width * film.height * film.channels
        blocks = dr.zeros(mi.Float, 4 * size)

        def add(_: tuple[()], weights: list[mi.Float], share: mi.Float) -> tuple[()]:
            for index, taps in self._taps(_interpolated(corners, weights)):
                dr.scatter_add(blocks, taps * share, index)
            return ()

        _for_each_point(self._beams, add, ())
        pixel = dr.arange(mi.UInt32, size)
        buffer = sum(
            dr.gather(mi.Float, blocks, 4 * (pixel - offset) + tap, pixel >= offset)
            for tap, offset in enumerate(self._offsets())
        )
        dr.eval(buffer)
        return buffer

    def backward(self) -> None:
        adjoint, corners = self.grad_out(), self._beams.corners
        size = self._film.width * self._film.height * self._film.channels
        pixels = [dr.arange(mi.UInt32, size) + offset for offset in self._offsets()]
        blocks = dr.ravel(mi.Vector4f([dr.gather(mi.Float, adjoint, i, i < size) for i in pixels]))
        dr.eval(blocks)

        def add(gradients: Corners, weights: list[mi.Float], share: mi.Float) -> Corners:
            point = _interpolated(corners, weights)
            with dr.resume_grad():
                dr.enable_grad(point)
                taps = ((dr.gather(mi.Vector4f, blocks, i), each) for i, each in self._taps(point))
                dr.backward_from(share * sum(dr.dot(*pair) for pair in taps))
                gradient = dr.grad(point)
            pairs = zip(gradients, weights, strict=True)
            return tuple(dr.fma(gradient, weight, total) for total, weight in pairs)

        zeros = tuple(dr.zeros(mi.ArrayXf, (len(each), 1)) for each in corners)
        self.set_grad_in("corners", _for_each_point(self._beams, add, zeros))

    def _taps(self, point: mi.ArrayXf) -> list[tuple[mi.UInt32, mi.Vector4f]]:
        """For each channel: the block, and what the point adds to its four pixels."""
        first = dr.floor(dr.detach(_position(point)) - 0.5)
        # A pixel's box, convolved with a tent that reaches from one point to the next.
        past = dr.clip((_position(point) - 1 - first) * (_POINTS_PER_PIXEL / 2) + 0.5, 0, 1)
        x, y = dr.select(past < 0.5, 2 * dr.square(past), 1 - 2 * dr.square(1 - past))
        weights = mi.Vector4f((1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y)
        index = mi.UInt32(mi.Int32(first.y * self._film.width + first.x)) * self._film.channels
        return [(index + n, weights * value) for n, value in enumerate(list(point)[2:])]

    def _offsets(self) -> list[int]:
        width, channels = self._film.width, self._film.channels
        return [channels * each for each in (0, 1, width, width + 1)]


def _for_each_point(
    beams: Beams, visit: Callable[[State, list[mi.Float], mi.Float], State], state: State
) -> State:
    """Fold `visit` over each beam's points, given as the corners' weights and a share of it."""
    a, b, c, d = map(_position, beams.corners)
    lengths = mi.Vector2f(
        dr.maximum(dr.norm(b - a), dr.norm(d - c)), dr.maximum(dr.norm(c - a), dr.norm(d - b))
    )
    counts = dr.floor(lengths * _POINTS_PER_PIXEL) + 1
    counts = dr.ceil(counts * dr.minimum(dr.sqrt(_MOST_POINTS / dr.prod(counts)), 1))
    is_whole = beams.depth > 0
    counts = dr.select(is_whole, counts, 2)
    steps = dr.select(is_whole, dr.rcp(counts), 1)
    offsets, share = dr.select(is_whole, steps / 2, 0), dr.rcp(dr.prod(counts))
    is_lit = sum(value for corner in beams.corners for value in list(corner)[2:]) > 0

    def advance(column: mi.Float, row: mi.Float, state: State) -> tuple[mi.Float, mi.Float, State]:
        u, v = dr.fma(mi.Vector2f(column, row), steps, offsets)
        state = visit(state, [(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v], share)
        ends_row = column + 1 >= counts.x
        return dr.select(ends_row, 0, column + 1), dr.select(ends_row, row + 1, row), state

    def goes_on(column: mi.Float, row: mi.Float, state: State) -> mi.Bool:
        return is_lit & (row < counts.y)

    start = (mi.Float(0), mi.Float(0), state)
    return dr.while_loop(start, goes_on, advance, mode="symbolic")[2]


def _position(point: mi.ArrayXf) -> mi.Vector2f:
    return mi.Vector2f(point[0], point[1])


def _interpolated(corners: Corners, weights: list[mi.Float]) -> mi.ArrayXf:
    return mi.ArrayXf(
        [sum(map(mi.Float.__mul__, each, weights)) for each in zip(*corners, strict=True)]
    )
