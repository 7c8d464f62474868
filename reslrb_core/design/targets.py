"""One target, ready to be traced and judged."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..image.color import colorfulness, luminance
from ..image.files import resized
from ..image.score import exposed_like, is_black, likeness, score_db
from ..job.description import Target
from ..scene.dispersion import CHANNEL_WAVELENGTHS
from ..scene.other_light import other_light
from ..scene.response import landings_of
from ..scene.rig import AS_DESIGNED, Perturbation, Rig
from ..scene.workpieces import Values
from ..tracer.film import Film
from ..tracer.sensors.resampled import ResampledSensor
from . import diagnostics
from .contrast import Contrast, left_by_floor, lifted
from .frame import MARGIN, on_film, with_margin, without_margin
from .layout import layout_of
from .lighting import differ_in_color
from .losses.base import Reference

_NOTICEABLE_COLOR = 0.04
_FURTHEST_REACH = 4096
_EXPOSURE_PATHS = 1024**2
# The share of the picture's light that may be out of reach, for the rest to be brighter.
_CLIPPED = 0.03
_FULL_CONTRAST = 0.93
# Of the mean. A confined fit cannot drain its blacks, and an even ground looks better than streaks.
_STRAY_FLOOR = 0.25
_MOST_PATH_FACTOR = 8
_HOLLOW_SHARE = 0.2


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


class TargetImage:
    def __init__(
        self, rig: Rig, target: Target, picture: np.ndarray, warn: Callable[[str], None]
    ) -> None:
        work = rig.work
        self.rig, self.name, self._exposure = rig, target.picture.short_name(), target.exposure
        has_color = colorfulness(picture) > _NOTICEABLE_COLOR
        in_color = bool(work.tints) or (has_color and differ_in_color(rig.lights))
        self._in_color, self._is_relative = in_color, target.exposure is None or not work.tints
        self.picture = self.painted = self._prepared(picture)
        """The first has `PIXELS` along its longer side, and is what all measures in pixels refer
        to. The second has the resolution that is fitted and predicted."""

        layout = layout_of(rig, self.picture, target.view, warn)
        self.frame, self.leverages, self.blur = layout.frame, layout.leverages, layout.blur
        flat, by_limits = layout.flat, {key: min(v, 1) for key, v in layout.by_limits.items()}
        self.is_confined = work.is_displaced or min(by_limits.values(), default=1) < _FULL_CONTRAST
        """Whether the light is only moved about where it falls, and not gathered into the frame."""
        self.used_share = layout.share if self.is_confined else 1
        self.other_light = self._other_light(target)
        """On the film, in RGB."""
        other = luminance(without_margin(self.other_light)).sum()
        floor = other / (other + flat.flux.sum() * self.used_share)
        self.contrast = Contrast(
            by_limits if self.is_confined else {},
            left_by_floor(self.picture, floor),
            left_by_floor(self.picture, _STRAY_FLOOR * self.is_confined),
        )

        overhang = self.frame.overhang(flat.patch())
        furthest = 0 if self.is_confined else min(overhang.max(), _FURTHEST_REACH)
        self.reach = MARGIN * int(furthest / MARGIN + 1.5)
        """How far beyond the film light is still drawn in, in pixels."""
        self.direct_depth = flat.direct_depth
        # Light that also crosses a modelled piece's other surfaces is folded by their edges.
        self.is_tangled = work.is_displaced and flat.direct_depth > 2
        # An open vessel may send most light through one wall, and still much of it through two.
        self.is_hollow = bool(flat.flux[flat.depths > 3].sum() > _HOLLOW_SHARE * flat.flux.sum())
        if has_color and not in_color and work.pieces:
            warn(diagnostics.on_color(self.name, rig))
        diagnostics.on_blur(rig, self.blur.width, self.frame.pixel_mm, warn)
        across = float(np.sqrt(np.prod(picture.shape[:2])))
        diagnostics.on_polish(rig, across, self.frame.pixel_mm, warn)
        is_lit = (overhang == 0).any()
        self.on_reach = diagnostics.on_reach(self.name, rig, flat, self.frame.spots, is_lit)
        """The warning on a frame that needs too much bending, if there is one."""
        if self.on_reach:
            warn(self.on_reach)

    @property
    def finest_pixel(self) -> float:
        """The width of a pixel of `painted`, in those of `picture`."""
        return max(self.picture.shape[:2]) / max(self.painted.shape[:2])

    @property
    def has_fringes(self) -> bool:
        """Whether dispersion gives colour to a picture that is painted in grey."""
        return self.rig.disperses() and not self._in_color

    def paint(self, picture: np.ndarray) -> None:
        """Take the picture at another resolution."""
        self.painted = self._prepared(picture)

    def wanted(self, of_shape: bool, pixel: float = 1) -> np.ndarray:
        """A tint can only take light away, so the shape brings that of the strongest channel."""
        picture = self.painted if pixel < 1 else self.picture
        return picture.max(axis=2, keepdims=True) if of_shape and self.rig.work.tints else picture

    def reference(self, pixel: float, of_shape: bool, contrast: float = 1) -> Reference:
        """On a film whose pixels are about `pixel` times as wide as the picture's."""
        # A trace of light, so that a channel that is all black still has a place for it.
        wanted = lifted(self.wanted(of_shape, pixel), contrast) + 1e-9
        layers = np.dstack([np.ones_like(wanted[..., 0]), wanted])
        rows, columns = (round((side + 2 * MARGIN) / pixel) for side in self.picture.shape[:2])
        if pixel < 1:
            layers = on_film(layers, self.picture.shape[:2], (rows, columns))
        else:
            layers = resized(with_margin(layers), columns, rows)
        in_frame, *bands = layers.astype(np.float32).transpose(2, 0, 1)
        return Reference(np.array(bands), in_frame.copy(), pixel)

    def exposure(self, white: Values, seed: int) -> float:
        """The picture's value for a unit on the film, with these faces and no tint."""
        if self._exposure is not None:
            return self._exposure / self.frame.unit
        rows, columns = (max(1, side // 4) for side in self.picture.shape[:2])
        light, wanted = (
            resized(each, columns, rows)
            for each in (self.light(white, _EXPOSURE_PATHS, seed)[0], self.picture)
        )
        is_lit = light > 1e-3 * light.mean()
        if not wanted[is_lit].any():
            raise diagnostics.out_of_reach(self.name, self.rig)
        needs, weights = (wanted / np.where(is_lit, light, 1))[is_lit], wanted[is_lit]
        order = np.argsort(needs)
        rank = np.searchsorted(np.cumsum(weights[order]), (1 - _CLIPPED) * weights.sum())
        return float(needs[order[rank]])

    def light(
        self,
        values: Values,
        paths: int,
        seed: int,
        perturbation: Perturbation = AS_DESIGNED,
        shape: tuple[int, ...] | None = None,
    ) -> tuple[np.ndarray, int]:
        """In the frame, with the rows and columns of `shape` or of the picture.

        Also returns how many paths were dropped as not finite.
        """
        (rows, columns), channels = (shape or self.picture.shape)[:2], self.picture.shape[2]
        film = Film(columns, rows, 3 if self.rig.disperses(perturbation) else channels)
        in_frame = partial(ResampledSensor, film=film, margin=MARGIN)
        sensor = self.frame.sensor(film.channels)
        image, dropped = self.rig.render(values, sensor, paths, seed, perturbation, in_frame)
        other = resized(without_margin(self.other_light), columns, rows)
        if channels == 3:
            return image + other, dropped
        return (image if film.channels == 1 else _as_if_white(image)) + luminance(other), dropped

    def paths_for(self, paths: int) -> int:
        """As many as are as good as `paths` for a grey picture of the usual resolution."""
        more = max(self.finest_pixel**-2, 1) * (1 + self.rig.disperses())
        return round(paths * min(more, _MOST_PATH_FACTOR))

    def evaluate(self, values: Values, paths: int, seed: int) -> Evaluation:
        """At the painted resolution."""
        return self._traced(values, paths, seed)[0]

    def predict(self, values: Values, paths: int, seed: int) -> tuple[Evaluation, int]:
        """For the report, with the paths that were dropped.

        A spectrum blurs its own fringes, so they are scored at one wavelength for each channel.
        """
        seen, dropped = self._traced(values, paths, seed)
        if not self.has_fringes:
            return seen, dropped
        each_paths, shape = self.paths_for(paths) // 2, self.painted.shape
        channels = [
            self.light(values, each_paths, seed, Perturbation(wavelength=each), shape)[0]
            for each in CHANNEL_WAVELENGTHS
        ]
        harsher = Evaluation.of(np.dstack(channels), self.painted)
        return replace(seen, score_db=harsher.score_db), dropped

    def efficiency(self, values: Values) -> float:
        landings = landings_of(self.rig, values, is_sharp=False)
        in_frame = landings.flux[self.frame.overhang(landings.points) == 0].sum()
        return float(in_frame / (landings.received or landings.flux.sum()))

    def _traced(self, values: Values, paths: int, seed: int) -> tuple[Evaluation, int]:
        light, dropped = self.light(values, self.paths_for(paths), seed, shape=self.painted.shape)
        return Evaluation.of(light, self.painted), dropped

    def _prepared(self, picture: np.ndarray) -> np.ndarray:
        picture = picture / max(picture.max(), 1) if self._is_relative else picture
        return picture if self._in_color else luminance(picture)

    def _other_light(self, target: Target) -> np.ndarray:
        job, (rows, columns, _) = self.rig.work.job, with_margin(self.picture).shape
        if not (job.counts_other_light and self.frame.surface):
            return np.zeros((rows, columns, 3), np.float32)
        points, normal = self.frame.surface
        lights = [light for light in job.lights if light.name in target.lights]
        found = other_light(self.rig, lights, points.reshape(-1, 3), normal).reshape(points.shape)
        light, half = resized(found, columns, rows, is_smooth=True), MARGIN // 2
        # Apart, since a frame often ends where the shadow does, and the light beyond would leak in.
        (height, width, _), inside = self.picture.shape, found[half:, half:]
        within = inside[: max(height // 2, 1), : max(width // 2, 1)]
        without_margin(light)[:] = resized(within, width, height, is_smooth=True)
        return light * self.frame.unit


def _as_if_white(light: np.ndarray) -> np.ndarray:
    """A grey picture is judged whatever the colour of its light, so only the fringes have any."""
    grey, totals = luminance(light), light.sum(axis=(0, 1))
    return np.where(totals > 0, light * grey.sum() / np.maximum(totals, 1e-30), grey)
