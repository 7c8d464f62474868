"""Choosing the lights that a piece is shaped for. A scene has others, which no shape can steer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..errors import ReslrbError
from ..job.description import DesignJob, Target
from ..job.folder import JobFolder
from ..job.lights import Light, Sky
from ..scene.aims import power_of
from ..scene.rig import Rig
from .survey import survey

_NOTICEABLE = 0.02
# Of the sky's light on the piece, little goes on to the picture.
_NOTICEABLE_SKY = 1.0


@dataclass(frozen=True)
class _Patch:
    points: np.ndarray
    flux: np.ndarray

    def centre(self) -> np.ndarray:
        return np.asarray(np.average(self.points, axis=0, weights=self.flux))

    def radius_about(self, point: np.ndarray) -> float:
        return float(np.average(np.sum((self.points - point) ** 2, 1), weights=self.flux) ** 0.5)

    def brightness(self) -> float:
        return float(self.flux.sum()) / max(self.radius_about(self.centre()), 1e-9) ** 2

    def flux_within(self, other: _Patch) -> float:
        reach = 2**0.5 * other.radius_about(other.centre())
        return float(self.flux[np.linalg.norm(self.points - other.centre(), axis=1) < reach].sum())


def lit_rig(
    job: DesignJob, folder: JobFolder, piece: str, target: Target, warn: Callable[[str], None]
) -> Rig:
    """Lit by the light that casts the brightest patch, and by those that cast much the same."""
    lights = [light for light in job.lights if light.name in target.lights]
    lamps: list[Light] = [light for light in lights if not isinstance(light, Sky)]
    if not lamps:
        raise ReslrbError(f'No light reaches "{piece}". Add a sun or a lamp with some strength.')
    rig, chosen = Rig(job, folder, piece, target.view.object, lamps[0]), lamps[:1]
    if len(lamps) > 1:
        chosen = _choose(rig, lamps, warn)
        if chosen[0] is not lamps[0]:
            rig = Rig(job, folder, piece, target.view.object, chosen[0])

    rig.light_by(chosen)
    power = power_of(rig.gates)
    for sky in (light for light in lights if isinstance(light, Sky)):
        rig.light_by([sky])
        if power_of(rig.gates) > _NOTICEABLE_SKY * power:
            warn(_left_out(sky))
        rig.light_by(chosen)
    return rig


def _choose(rig: Rig, lamps: list[Light], warn: Callable[[str], None]) -> list[Light]:
    """The key light comes first."""
    patches, errors = {}, []
    for lamp in lamps:
        rig.light_by([lamp])
        try:
            landings = survey(rig, rig.blank.heights, is_sharp=False)
            patches[lamp] = _Patch(landings.patch(), landings.flux[landings.is_direct])
        except ReslrbError as error:
            errors.append(error)
    if not patches:
        raise errors[0]

    key, *others = sorted(patches, key=lambda lamp: -patches[lamp].brightness())
    chosen, centre = [key], patches[key].centre()
    for lamp in others:
        if patches[lamp].flux_within(patches[key]) < _NOTICEABLE * patches[key].flux.sum():
            continue
        if patches[lamp].radius_about(centre) < 1.1 * patches[key].radius_about(centre):
            chosen.append(lamp)
        else:
            warn(_left_out(lamp))
    return chosen


def _left_out(light: Light) -> str:
    return f'"{light.name}" is left out of the fit. It will wash the picture out unless you dim it.'
