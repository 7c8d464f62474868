"""Choosing the lights that a piece is shaped for. A scene has others, which no shape can steer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import ReslrbError
from ..job.lights import Light, Sky
from ..scene.portals import power_of
from ..scene.rig import Rig

_PATHS = 128**2
_NOTICEABLE = 0.02
_SHARP = 0.1  # of the patch's radius
_OTHER_COLOR = 0.4
# Of the sky's light on the piece, little goes on to the picture.
_NOTICEABLE_SKY = 1.0


@dataclass(frozen=True)
class _Patch:
    points: np.ndarray
    flux: np.ndarray
    blur: float

    def centre(self) -> np.ndarray:
        return np.asarray(np.average(self.points, axis=0, weights=self.flux))

    def radius_about(self, point: np.ndarray) -> float:
        return float(np.average(np.sum((self.points - point) ** 2, 1), weights=self.flux) ** 0.5)

    def brightness(self) -> float:
        return float(self.flux.sum()) / max(self.radius_about(self.centre()), 1e-9) ** 2

    def flux_within(self, other: _Patch) -> float:
        reach = 2**0.5 * other.radius_about(other.centre())
        return float(self.flux[np.linalg.norm(self.points - other.centre(), axis=1) < reach].sum())


def with_chosen_lights(rig: Rig, warn: Callable[[str], None]) -> Rig:
    """Lit only by the lights that can paint its picture, of which the main one comes first."""
    lights = rig.lights_at(rig.scene.state)
    lamps: list[Light] = [light for light in lights if not isinstance(light, Sky)]
    if not (lamps or (lights and not rig.job.free_shapes())):
        raise ReslrbError(
            f'No light reaches "{rig.piece_name}". Add a sun or a lamp with some strength.'
        )
    if rig.is_photograph or not lamps:
        return rig
    chosen = rig.lit_by(_choose(rig, lamps, warn) if len(lamps) > 1 else lamps)
    for sky in (light for light in lights if isinstance(light, Sky)):
        if _power(rig.lit_by([sky])) > _NOTICEABLE_SKY * _power(chosen):
            warn(_left_out(sky))
    return chosen


def differ_in_color(lights: Sequence[Light]) -> bool:
    colors = np.array([light.color() for light in lights])
    shares = colors / np.maximum(colors.sum(axis=1, keepdims=True), 1e-30)
    return bool(np.ptp(shares, axis=0).max() > _OTHER_COLOR)


def _power(rig: Rig) -> float:
    return power_of(rig.aim(rig.scene.state).portals)


def _choose(rig: Rig, lamps: list[Light], warn: Callable[[str], None]) -> list[Light]:
    """The one with the brightest patch, then the sharp ones that add to it or to its colour."""
    patches, errors = {}, []
    for lamp in lamps:
        lit = rig.lit_by([lamp])
        try:
            sharp, soft = (
                lit.landings(rig.scene.state, is_sharp=each, paths=_PATHS) for each in (True, False)
            )
        except ReslrbError as error:
            errors.append(error)
            continue
        both = sharp.is_main & soft.is_main
        moves = np.linalg.norm(soft.points[both] - sharp.points[both], axis=1)
        blur = float(np.median(moves)) if both.any() else np.inf
        patches[lamp] = _Patch(soft.patch(), soft.flux[soft.is_main], blur)
    if not patches:
        raise errors[0]

    key, *others = sorted(patches, key=lambda lamp: -patches[lamp].brightness())
    chosen, main = [key], patches[key]
    for lamp in others:
        patch = patches[lamp]
        overlaps = patch.flux_within(main) > _NOTICEABLE * main.flux.sum()
        is_sharp = patch.blur <= max(2 * main.blur, _SHARP * main.radius_about(main.centre()))
        if is_sharp and (overlaps or differ_in_color([key, lamp])):
            chosen.append(lamp)
        elif overlaps:
            warn(_left_out(lamp))
    return chosen


def _left_out(light: Light) -> str:
    return f'"{light.name}" is left out of the fit. It will wash the picture out unless you dim it.'
