"""Choosing the lights that a piece is shaped for. A scene has others, which no shape can steer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import ReslrbError
from ..job.description import DesignJob
from ..job.lights import Light, Sky
from ..scene.portals import power_of
from ..scene.response import landings_of
from ..scene.rig import AimedRig, Rig
from ..scene.workpieces import AS_GIVEN, Workpieces
from ..storage.folder import JobFolder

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


def lit_rigs(job: DesignJob, folder: JobFolder, warn: Callable[[str], None]) -> Iterator[Rig]:
    """One for each target, lit by the lights that can paint it."""
    work = None
    for target in job.targets:
        lights = [light for light in job.lights if light.name in target.lights]
        lamps: list[Light] = [light for light in lights if not isinstance(light, Sky)]
        if not (lamps or (lights and not job.free_shapes())):
            raise ReslrbError(
                f'No light reaches "{job.free[0].object}". Add a sun or a lamp with some strength.'
            )
        key = (lamps or lights)[0]
        rig = Rig(work or Workpieces(job, folder, key), target, lights)
        if lamps and not rig.is_photograph:
            chosen = _choose(rig, lamps, warn) if len(lamps) > 1 else lamps
            if work is None and chosen[0] is not key:
                rig = Rig(Workpieces(job, folder, chosen[0]), target, chosen)
            rig = rig.lit_by(chosen)
            for sky in (light for light in lights if isinstance(light, Sky)):
                if _power(rig.lit_by([sky])) > _NOTICEABLE_SKY * _power(rig):
                    warn(_left_out(sky))
        work = rig.work
        yield rig


def differ_in_color(lights: Sequence[Light]) -> bool:
    colors = np.array([light.color() for light in lights])
    shares = colors / np.maximum(colors.sum(axis=1, keepdims=True), 1e-30)
    return bool(np.ptp(shares, axis=0).max() > _OTHER_COLOR)


def _power(rig: Rig) -> float:
    return power_of(AimedRig(rig, AS_GIVEN).portals)


def _choose(rig: Rig, lamps: list[Light], warn: Callable[[str], None]) -> list[Light]:
    """The one with the brightest patch, then the sharp ones that add to it or to its colour."""
    patches, errors = {}, []
    for lamp in lamps:
        lit = rig.lit_by([lamp])
        try:
            sharp, soft = landings_of(lit), landings_of(lit, is_sharp=False)
        except ReslrbError as error:
            errors.append(error)
            continue
        both = sharp.is_direct & soft.is_direct
        moves = np.linalg.norm(soft.points[both] - sharp.points[both], axis=1)
        blur = float(np.median(moves)) if both.any() else np.inf
        patches[lamp] = _Patch(soft.patch(), soft.flux[soft.is_direct], blur)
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
