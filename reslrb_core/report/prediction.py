"""The light that a design will cast: in the picture's frame, and in the whole shot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..image.color import luminance, to_srgb
from ..image.files import resized
from ..image.score import denoised_score_db, exposed_like, is_black, likeness, score_db
from ..optim.beam_image import BeamImage
from ..pieces.surface import Surface
from ..plan.bench import Bench
from ..plan.painting import Painting
from ..plan.raster import WIDEST_MARGIN, Raster
from ..scene.dispersion import CHANNEL_WAVELENGTHS
from ..scene.portals import Focused
from ..scene.state import SceneState

_MOST_PATH_FACTOR = 8
# In pixels. Paths that start beside those which land this near are traced, and no others.
_NEAR = 24
_SHOT_PIXEL, _SHOT_CELLS, _SHOT_PATHS = 2, 384, 1024**2
# The band of a pattern that the eye picks up, and how far the picture's own glow reaches.
_PATTERN_SIGMAS, _GLOW = (1.5, 8), 14
_MIDDLE_GREY, _SHOWN, _LEAST_MARGIN = 0.18, 0.97, 32


@dataclass(frozen=True)
class Evaluation:
    picture: np.ndarray
    caustic: np.ndarray
    """The light in the frame, exposed like the picture."""
    score_db: float

    @classmethod
    def of(cls, light: np.ndarray, picture: np.ndarray) -> Evaluation:
        picture = np.broadcast_to(picture, light.shape)
        return cls(picture, exposed_like(light, picture), score_db(light, picture))

    def likeness(self) -> tuple[float, float]:
        return likeness(self.caustic, self.picture)

    def light_on_black(self) -> float:
        """The share of the light that falls where the picture is black."""
        on_black = self.caustic[is_black(self.picture.max(axis=2))].sum()
        return float(on_black / max(self.caustic.sum(), 1e-30))


@dataclass(frozen=True)
class Shot:
    """The picture and the light on one raster, with all that lies around the frame."""

    raster: Raster
    picture: np.ndarray
    light: np.ndarray
    """That of the pieces."""
    other: np.ndarray | float = 0

    @classmethod
    def of(
        cls, bench: Bench, painting: Painting, state: SceneState, surfaces: Sequence[Surface] = ()
    ) -> Shot:
        raster, rig = Raster(painting.frame.shape, WIDEST_MARGIN, _SHOT_PIXEL), painting.rig
        channels = painting.picture.shape[2]
        if surfaces:
            image = BeamImage(bench, painting, state, surfaces, _SHOT_CELLS, raster, channels)
            light = image.moving_light(state) + image.fixed_light(state)
            # Light from beyond the film piles up in its border.
            light[[0, 1, -2, -1]] = light[:, [0, 1, -2, -1]] = 0
        else:
            sensor = painting.frame.sensor(raster, channels)
            light, _ = rig.render(state, sensor, _SHOT_PATHS, bench.job.seed)
        picture = raster.painted(painting.picture)
        return cls(raster, picture, light, painting.other_light_on(raster, channels))

    def evaluation(self) -> Evaluation:
        return Evaluation.of(*map(self.raster.cropped, (self.light + self.other, self.picture)))

    def shown(self) -> tuple[np.ndarray, np.ndarray]:
        """The picture and all the light, cut down to where the pieces cast any."""
        raster, seen = self.raster, self.light + self.other
        margins = range(_LEAST_MARGIN, raster.margin, 16)
        holds = (
            m for m in margins if raster.cropped(self.light, m).sum() > _SHOWN * self.light.sum()
        )
        margin = next(holds, raster.margin)
        # A few bright lines would otherwise leave the light around them black.
        usual = np.percentile(raster.cropped(seen), 99)
        gain = max(
            self.picture.sum() / max(raster.cropped(seen).sum(), 1e-30), 0.8 / max(usual, 1e-30)
        )
        gain = min(gain, _MIDDLE_GREY * 3 / max(raster.cropped(seen).mean(), 1e-30))
        return raster.cropped(self.picture, margin), raster.cropped(seen, margin) * gain

    def stray(self, before: Shot) -> float:
        """The pattern that has been added away from the picture, over the pattern within it."""
        raster, in_frame = self.raster, self.raster.cropped(self.light)
        gain = _MIDDLE_GREY / max(in_frame.mean(), 1e-30)
        old, new = (pattern_of(raster, each.light * gain) ** 2 for each in (before, self))
        is_lit = self.picture.max(axis=2, keepdims=True) > 0.02 * self.picture.max()
        is_near = raster.blurred(1.0 * is_lit, _GLOW / 3) > 0.002
        added = np.maximum(raster.blurred(new - old, _PATTERN_SIGMAS[1]), 0)
        return float(added[~is_near].sum() / max(new[is_near].sum(), 1e-30))


def pattern_of(raster: Raster, light: np.ndarray) -> np.ndarray:
    """Its lightness, without its finest grain and its broad shading."""
    lightness = to_srgb(light.mean(axis=2, keepdims=True))
    fine, broad = (raster.blurred(lightness, sigma) for sigma in _PATTERN_SIGMAS)
    return np.asarray(fine - broad)


class Prediction:
    """From random paths of the real lights, at the painted resolution."""

    def __init__(self, painting: Painting, state: SceneState, paths: int) -> None:
        """A finer picture gets more than these `paths`."""
        self._painting, rig = painting, painting.rig
        more = max(painting.finest_pixel**-2, 1)
        self.paths, self.dropped = round(paths * min(more, _MOST_PATH_FACTOR)), 0
        self._aim = rig.aim(state)
        landings = rig.landings(state, self._aim, is_sharp=False)
        overhang = np.where(landings.depths > 0, painting.frame.overhang(landings.points), np.inf)
        self._is_near = None if rig.is_photograph else overhang < _NEAR
        self.efficiency = float(landings.flux @ (overhang == 0)) / (
            landings.received or float(landings.flux.sum())
        )
        painted, scored = painting.painted, painting.scored
        self.evaluation = Evaluation.of(self._light(state, self.paths, painted), painted)
        if (is_fringed := has_fringes(painting, state)) or scored is not painted:
            # A spectrum blurs its own fringes, so they are scored at a wavelength for each channel.
            wavelengths = CHANNEL_WAVELENGTHS if is_fringed else (state.wavelength,)
            states = [replace(state, wavelength=each) for each in wavelengths]
            first, second = (
                np.dstack([self._light(each, self.paths // 4, scored, half) for each in states])
                for half in range(2)
            )
            harsher = denoised_score_db(first, second, scored)
            self.evaluation = replace(self.evaluation, score_db=harsher)

    def _light(
        self, state: SceneState, paths: int, picture: np.ndarray, repeat: int = 0
    ) -> np.ndarray:
        """On the pixels of this `picture`."""
        painting, rig = self._painting, self._painting.rig
        raster, channels = (
            Raster(painting.frame.shape, 0, painting.finest_pixel),
            painting.picture.shape[2],
        )
        rows, columns = picture.shape[:2]
        sensor = painting.frame.sensor(
            raster, 3 if rig.disperses(state) else channels, shape=(rows, columns)
        )
        source = replace(self._aim, wavelength=state.wavelength).source()
        if self._is_near is not None:
            source = Focused(source, self._is_near)
        light, dropped = rig.render(state, sensor, paths, rig.job.seed ^ repeat, source)
        self.dropped += dropped
        other = resized(
            painting.other_light_on(Raster(raster.frame), channels), columns, rows, True
        )
        return (light if light.shape[2] == channels else as_if_white(light)) + other


def has_fringes(painting: Painting, state: SceneState) -> bool:
    """Whether dispersion gives colour to a picture that is painted in grey."""
    return painting.rig.disperses(state) and not painting.in_color


def as_if_white(light: np.ndarray) -> np.ndarray:
    """A grey picture is judged whatever the colour of its light, so only the fringes have any."""
    grey, totals = luminance(light), light.sum(axis=(0, 1))
    return np.where(totals > 0, light * grey.sum() / np.maximum(totals, 1e-30), grey)
