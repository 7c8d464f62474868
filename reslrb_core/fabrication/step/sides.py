"""An outline as the sides between its corners, each of them straight, round or curved."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...geometry.polygons import circle_through
from ...geometry.spline import DEGREE, control_places, through
from .entities import Entities, real

_CORNER = np.radians(15)
_STRAIGHT = 1e-6  # of its length
_MOST_CONTROLS = 2000
_UP = np.array([0.0, 0, 1])


@dataclass(frozen=True)
class Curved:
    """`plan` has its points at the `control_places` of a spline. The material is on its left."""

    plan: np.ndarray

    def curve(self, entities: Entities, height: float) -> str:
        return entities.curve(through(_at_height(self.plan, height)))

    def wall(self, entities: Entities) -> tuple[str, bool]:
        """Its surface, and whether that one's normal points out."""
        swept = self.curve(entities, 0), entities.vector(_UP)
        return entities.new("SURFACE_OF_LINEAR_EXTRUSION", *swept), True


@dataclass(frozen=True)
class Straight(Curved):
    def curve(self, entities: Entities, height: float) -> str:
        return entities.line(*_at_height(self.plan[[0, -1]], height))

    def wall(self, entities: Entities) -> tuple[str, bool]:
        start, end = _at_height(self.plan[[0, -1]], 0)
        along = (end - start) / np.linalg.norm(end - start)
        return entities.new("PLANE", entities.axes(start, np.cross(along, _UP), along)), True


@dataclass(frozen=True)
class Round(Curved):
    centre: np.ndarray
    radius: float
    is_anticlockwise: bool

    def curve(self, entities: Entities, height: float) -> str:
        return entities.new("CIRCLE", self._axes(entities, height), real(self.radius))

    def wall(self, entities: Entities) -> tuple[str, bool]:
        cylinder = entities.new("CYLINDRICAL_SURFACE", self._axes(entities, 0), real(self.radius))
        return cylinder, self.is_anticlockwise

    def _axes(self, entities: Entities, height: float) -> str:
        """The circle starts opposite the arc's middle."""
        away = (self.centre - self.plan[len(self.plan) // 2]) / self.radius
        up = _UP if self.is_anticlockwise else -_UP
        return entities.axes((*self.centre, height), up, (*away, 0))


def sides_of(loop: np.ndarray, spacing: float) -> list[Curved]:
    """At least two, with points that are no further apart than `spacing`."""
    return [_side(run, spacing) for run in _runs(loop, spacing)]


def _runs(loop: np.ndarray, spacing: float) -> Iterator[np.ndarray]:
    steps = (np.roll(loop, -1, axis=0) - loop) @ (1, 1j)
    loop, steps = (each[np.abs(steps) > 1e-4 * spacing] for each in (loop, steps))
    lengths, turns = np.abs(steps), np.abs(np.angle(steps / np.roll(steps, 1)))
    # A long straight is a side of its own, even where it leads smoothly into a curve.
    is_long = lengths > 0.05 * lengths.sum()
    corners = np.flatnonzero((turns > _CORNER) | is_long | np.roll(is_long, 1)).tolist() or [0]
    if len(corners) == 1:
        corners.append(corners[0] + len(loop) // 2)
    for start, end in pairwise([*corners, corners[0] + len(loop)]):
        yield np.take(loop, range(start, end + 1), axis=0, mode="wrap")


def _side(run: np.ndarray, spacing: float) -> Curved:
    travelled = np.append(0, np.linalg.norm(np.diff(run, axis=0), axis=1).cumsum())
    count = min(int(travelled[-1] / spacing) + DEGREE + 1, _MOST_CONTROLS)
    places = control_places(count)
    ways = (run - run[0]) @ (1, 1j)
    if np.abs((ways * ways[-1].conjugate()).imag).max() < _STRAIGHT * abs(ways[-1]) ** 2:
        return Straight(run[0] + np.outer(places, run[-1] - run[0]))
    if circle := circle_through(run):
        centre, radius = circle
        first, *_, last = np.unwrap(np.angle((run - centre) @ (1, 1j)))
        angles = first + places * (last - first)
        plan = centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])
        return Round(plan, centre, radius, bool(last > first))
    return Curved(np.column_stack([np.interp(places * travelled[-1], travelled, x) for x in run.T]))


def _at_height(plan: np.ndarray, height: float) -> np.ndarray:
    return np.pad(plan, ((0, 0), (0, 1)), constant_values=height)
