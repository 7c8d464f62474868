"""Volumes that absorb light and do not scatter it. A path is absorbed by every one that it is in.

A path keeps the length that it has run in each. Beer and Lambert's law then gives its flux, and the
derivative by a coefficient needs no replay.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import drjit as dr
import mitsuba as mi

from .scene import is_on


class Medium(Protocol):
    """What the tracer asks of a volume."""

    def coefficient(self, wavelengths: mi.Spectrum) -> mi.Spectrum:
        """The absorption by unit length."""

    def holds(self, emitted: mi.Ray3f) -> mi.Bool:
        """Whether a path starts inside."""

    def holds_after(
        self, hit: mi.PreliminaryIntersection3f, goes_inward: mi.Bool, held: mi.Bool
    ) -> mi.Bool:
        """Whether a path is inside once it has left the hit, against its normal or along it."""


@dataclass(frozen=True)
class Volume:
    """The space behind some surfaces, which need not be closed. Light starts outside it."""

    shapes: tuple[mi.Shape, ...]
    """Mitsuba's shapes or the handles of ours, with normals that point out of the volume."""
    absorption: mi.Color3f
    """By unit length. Opaque, so that a new value compiles nothing. It may be attached."""

    def coefficient(self, wavelengths: mi.Spectrum) -> mi.Spectrum:
        return mi.Spectrum(self.absorption)

    def holds(self, emitted: mi.Ray3f) -> mi.Bool:
        return mi.Bool(False)

    def holds_after(
        self, hit: mi.PreliminaryIntersection3f, goes_inward: mi.Bool, held: mi.Bool
    ) -> mi.Bool:
        # The side, and no count of crossings, so that one missed crossing misleads no later one.
        return dr.select(is_on(hit, self.shapes), goes_inward, held)


@dataclass
class Passage:
    """A path's way through one volume so far."""

    is_inside: mi.Bool
    length: mi.Float


Passages = tuple[Passage, ...]


def starting(media: Sequence[Medium], emitted: mi.Ray3f) -> Passages:
    return tuple(Passage(medium.holds(emitted), mi.Float(0)) for medium in media)


def flown(passages: Passages, distance: mi.Float) -> Passages:
    return tuple(
        Passage(each.is_inside, each.length + dr.select(each.is_inside, distance, 0))
        for each in passages
    )


def turned(
    media: Sequence[Medium],
    passages: Passages,
    hit: mi.PreliminaryIntersection3f,
    goes_inward: mi.Bool,
) -> Passages:
    return tuple(
        Passage(medium.holds_after(hit, goes_inward, each.is_inside), each.length)
        for medium, each in zip(media, passages, strict=True)
    )


def optical_depth(
    media: Sequence[Medium], passages: Passages, wavelengths: mi.Spectrum
) -> mi.Spectrum:
    pairs = zip(media, passages, strict=True)
    return sum((m.coefficient(wavelengths) * each.length for m, each in pairs), mi.Spectrum(0))


def absorption_at(
    media: Sequence[Medium], passages: Passages, wavelengths: mi.Spectrum
) -> mi.Spectrum:
    """The sum of the coefficients of the volumes that the path is in. Detached."""
    units = tuple(Passage(each.is_inside, mi.Float(each.is_inside)) for each in passages)
    return dr.detach(optical_depth(media, units, wavelengths))
