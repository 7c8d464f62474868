"""Measuring a rig: where the light lands, how far slopes move it, and how sharp it is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..geometry.mesh import lengths_of
from ..pieces.base import Face
from ..scene.landings import Landings
from ..scene.rig import Aim, Rig
from .bench import Bench

if TYPE_CHECKING:
    from .frame import PictureFrame

_TEST_SLOPE = 1e-3
# Of a face's light. A route that carries less, as by way of a slab's side, paints no picture.
_LEAST_ROUTE = 0.15
_ROUNDING = 0.02  # of the longest moves
_SAMPLES, _NEAR = 2**13, 32
_DENSITY_CELLS = 24

PixelsOf = Callable[[np.ndarray], np.ndarray]
"""From points of the receiver to the picture's pixels."""


@dataclass(frozen=True)
class Response:
    """Where a face sends its light as it is, and with a slight tilt along x and along y."""

    face: Face
    level: Landings
    tilted: tuple[Landings, ...]
    crosses: np.ndarray
    """The paths that land by way of the face."""
    uv: np.ndarray

    @classmethod
    def of(cls, bench: Bench, rig: Rig, aim: Aim, index: int) -> Response:
        faces, watched = bench.faces(), bench.face_shapes(bench.state)[index].moves
        fields = [face.tilted(np.zeros(2)) for face in faces]

        def traced(slope: np.ndarray) -> Landings:
            fields[index] = faces[index].tilted(slope)
            return rig.landings(bench.reshaped(bench.state, fields), aim, watched=watched)

        level, *tilted = map(traced, _TEST_SLOPE * np.eye(3, 2, -1))
        crosses = (level.last.primitive.numpy() > 0) & (level.depths > 0)
        routes = np.bincount(level.depths, level.flux * crosses)
        level = level.among(crosses & (routes >= _LEAST_ROUTE * routes.sum())[level.depths])
        uv, tilted = level.last.uv.numpy().T, [each.without_crossings() for each in tilted]
        return cls(faces[index], level.without_crossings(), tuple(tilted), crosses, uv)

    def leverage(self, pixels_of: PixelsOf, among: np.ndarray | bool = True) -> float:
        """How many pixels a unit of slope moves the light, in the way that moves most."""
        level = self.level.among(self.level.is_main & among)
        return max(_median_length(_moves(pixels_of, level, e)) for e in self.tilted) / _TEST_SLOPE

    def density(self) -> float:
        """The usual flux through a square millimetre of the face."""
        x, y = np.clip(self.uv[self.crosses] * _DENSITY_CELLS, 0, _DENSITY_CELLS - 1).astype(int).T
        cells = np.bincount(y * _DENSITY_CELLS + x, self.level.flux[self.crosses], 1)
        usual = float(cells @ cells) / max(float(cells.sum()), 1e-30)
        return float(max(usual * (_DENSITY_CELLS / self.face.side) ** 2, 1e-30))


@dataclass(frozen=True)
class Blur:
    """The spot that the lights' size makes of a point."""

    offsets: np.ndarray
    """Samples of it, in pixels."""
    width: float


@dataclass(frozen=True)
class Survey:
    """Of the unshaped pieces. All its landings are those of the same paths."""

    rig: Rig
    sharp: Landings
    """From the middle of each light."""
    soft: Landings | None
    """From all over the lights. None in a photograph."""
    responses: Sequence[Response]
    """One for each face."""

    @classmethod
    def of(cls, bench: Bench, rig: Rig) -> Survey:
        aim = rig.aim(bench.state)
        responses = [Response.of(bench, rig, aim, n) for n in range(len(bench.faces()))]
        sharp = responses[0].level if responses else rig.landings(bench.state, aim)
        sharp = sharp.among(np.any([each.level.is_main for each in responses], axis=0))
        soft = (
            None if rig.is_photograph else rig.landings(bench.state, aim, False).without_crossings()
        )
        return cls(rig, sharp, soft, responses)

    def movable_flux(self) -> np.ndarray:
        """By path: what lands by way of a free face."""
        return np.asarray(self.sharp.flux * np.any([r.crosses for r in self.responses], axis=0))

    def leverages(self, frame: PictureFrame) -> list[float]:
        """By face, for the light in and near the frame."""
        is_near = frame.overhang(self.sharp.points) < _NEAR
        return [each.leverage(frame.pixels_of, is_near) for each in self.responses]

    def blur(self, pixels_of: PixelsOf, among: np.ndarray | bool = True) -> Blur:
        if self.soft is None:
            return Blur(np.zeros((1, 2)), 0)
        offsets = _moves(pixels_of, self.sharp.among(self.sharp.is_main & among), self.soft)
        # Half of a disc lies within its radius over root two.
        return Blur(offsets, 2 * 2**0.5 * _median_length(offsets))


def _moves(pixels_of: PixelsOf, before: Landings, after: Landings) -> np.ndarray:
    both = np.flatnonzero(before.is_main & (after.depths == before.depths))
    if not both.size:
        return np.zeros((1, 2))
    both = np.random.default_rng(0).choice(both, _SAMPLES)
    return np.asarray(pixels_of(after.points[both]) - pixels_of(before.points[both]))


def _median_length(moves: np.ndarray) -> float:
    """Of those that move at all."""
    lengths = lengths_of(moves)
    lengths = lengths[lengths > _ROUNDING * np.percentile(lengths, 99)]
    return float(np.median(lengths)) if lengths.size else 0
