"""One target as it will be painted: its picture, its frame, and the light that it takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..image.color import colorfulness, luminance
from ..image.files import resized
from ..job.description import Target
from ..pieces.window import Window
from ..scene.other_light import other_light
from ..scene.rig import Rig
from .bench import Bench
from .frame import PictureFrame
from .halo import EVERYTHING, Halo
from .lighting import differ_in_color
from .raster import WIDEST_MARGIN, Raster
from .reach import Reach, left_by_floor
from .survey import Blur, Response, Survey

_NOTICEABLE_COLOR = 0.04
_LEAST_MARGIN, _MOST_MARGIN, _STEP, _SLACK, _FURTHEST_REACH = 32, 208, 16, 16, 4096
# Of the light that moves: so much of it may stay where the film does not see it.
_UNSEEN = 0.01
_WINDOW_CELLS, _OPEN = 96, 0.04
_MOST_READ = 2048


@dataclass(frozen=True)
class Contrast:
    """Each is the share of the picture's contrast that one cause leaves."""

    by_limit: float
    limit: str | None
    """The field of the limit that binds."""
    by_other_light: float
    total: float


@dataclass(frozen=True)
class OtherLight:
    """What falls on the receiver past the pieces, in RGB and in the sensor's units."""

    around: np.ndarray
    within: np.ndarray
    """Apart, since a frame often ends where the shadow does, and the light beyond would leak in."""
    frame: tuple[int, int]
    by_light: dict[str, float]
    """Each light's luminous share of `within`."""

    @classmethod
    def of(cls, bench: Bench, rig: Rig, target: Target, frame: PictureFrame) -> OtherLight | None:
        if not (bench.job.counts_other_light and frame.is_on_receiver):
            return None
        rasters = _other_rasters(frame.shape)
        points = np.concatenate([frame.points_under(each) for each in rasters])
        split = np.prod(rasters[0].shape)
        found = {n: other_light(rig, bench.state, [n], points, frame.normal) for n in target.lights}
        parts = np.split(sum(found.values()) * frame.unit, [split])
        around, within = (p.reshape(*r.shape, 3) for p, r in zip(parts, rasters, strict=True))
        amounts = {name: float(luminance(each[split:]).sum()) for name, each in found.items()}
        whole = max(sum(amounts.values()), 1e-30)
        return cls(around, within, frame.shape, {n: each / whole for n, each in amounts.items()})

    def on(self, raster: Raster) -> np.ndarray:
        wide, inner = _other_rasters(self.frame)
        around, within = wide.resampled(self.around, raster), inner.resampled(self.within, raster)
        return np.asarray(around + raster.in_frame() * (within - around))


def _other_rasters(frame: tuple[int, int]) -> tuple[Raster, Raster]:
    return Raster(frame, WIDEST_MARGIN, 8), Raster(frame, 0, 3)


@dataclass(frozen=True, eq=False)
class Painting:
    target: Target
    survey: Survey
    picture: np.ndarray
    """With `PIXELS` along its longer side, and in grey unless the scene can make colour."""
    painted: np.ndarray
    """The same, at the resolution that is fitted and predicted."""
    scored: np.ndarray
    """The same, as the score sees it. For a piece that will be made, both sides have all pixels."""
    has_lost_color: bool
    frame: PictureFrame
    blur: Blur
    other_light: OtherLight | None
    halo: Halo
    contrast: Contrast
    leverages: Sequence[float]
    """By face: how many pixels a unit of slope moves the light."""
    needs: np.ndarray
    """By path of the survey, from 0 to 1: whether its light may move."""
    gathered: float
    """The share of the pieces' movable light that the picture takes."""
    unlit: float
    """The share of the picture that lies where the unshaped pieces cast little light."""
    frees_rims: bool
    margin: int
    """In pixels, that of a film which sees all the light that moves."""
    reach: int
    """How far beyond that film light is still drawn in."""

    @classmethod
    def of(
        cls,
        bench: Bench,
        survey: Survey,
        target: Target,
        given: np.ndarray,
        frame: PictureFrame,
        halo_size: float | None = None,
    ) -> Painting:
        rig, unshaped = survey.rig, survey.sharp
        has_color = colorfulness(given) > _NOTICEABLE_COLOR
        lights = rig.lights_at(bench.state)
        in_color = bool(bench.job.free_colors()) or (has_color and differ_in_color(lights))
        picture = prepared(given, bench, target, in_color)
        overhang, moves = frame.overhang(unshaped.points), survey.movable_flux()
        halo, limit, unlit, frees_rims = (
            Halo.around(picture, Raster(frame.shape, 0, 16), EVERYTHING),
            None,
            0.0,
            False,
        )
        if survey.responses:
            reach = Reach.of(survey, frame, picture)
            (halo, limit), unlit, frees_rims = (
                reach.halo(bench.job.strength, halo_size),
                reach.unlit(),
                reach.frees_rims(),
            )
        where = halo.raster.indices(frame.pixels_of(unshaped.points))
        needs, taken = halo.need[where][:, 0], moves * halo.dimming[where][:, 0]
        other = OtherLight.of(bench, rig, target, frame)

        # Each face's window opens a little wider than the halo.
        stays = moves * np.any([_is_open(each, needs) for each in survey.responses], axis=0) - taken
        # Light that crosses a dark ground leaves a veil under a polish, so a fit would rather
        # drop it on the way, wherever the film ends.
        watched = stays + taken if bench.job.polish else stays
        margin = _overhang_of(overhang, watched, _UNSEEN * (moves @ needs)) + _SLACK
        margin = int(np.clip(_STEP * np.ceil(margin / _STEP), _LEAST_MARGIN, _MOST_MARGIN))
        core = frame.pixels_of(unshaped.core()[::4])
        is_taken = halo.dimming[halo.raster.indices(core)][:, 0] > 0.5
        furthest = np.max([-core, core - frame.shape[::-1]], axis=(0, 2))[is_taken].max(initial=0)

        ground = float((unshaped.flux - taken) @ (overhang == 0)) if survey.responses else 0
        own = float(taken.sum()) if survey.responses else float(unshaped.flux @ (overhang == 0))
        washes = float(luminance(other.within).mean()) * np.prod(frame.shape) if other else 0
        floors = ground / (ground + own + 1e-30), washes / (washes + ground + own + 1e-30)
        total = left_by_floor(picture, (washes + ground) / (washes + ground + own + 1e-30))
        by_limit, by_other = (left_by_floor(picture, each) for each in floors)
        return cls(
            target=target,
            survey=survey,
            picture=picture,
            painted=picture,
            scored=picture,
            has_lost_color=has_color and not in_color,
            frame=frame,
            blur=survey.blur(frame.pixels_of, overhang < _LEAST_MARGIN),
            other_light=other,
            halo=halo,
            contrast=Contrast(by_limit if limit else 1, limit, by_other, total),
            leverages=survey.leverages(frame),
            needs=needs,
            gathered=float(taken.sum() / max(moves.sum(), 1e-30)),
            unlit=unlit,
            frees_rims=frees_rims,
            margin=margin,
            reach=_LEAST_MARGIN * int(min(furthest, _FURTHEST_REACH) / _LEAST_MARGIN + 1.5),
        )

    @property
    def rig(self) -> Rig:
        return self.survey.rig

    @property
    def name(self) -> str:
        return self.target.picture.short_name()

    @property
    def in_color(self) -> bool:
        return self.picture.shape[2] == 3

    @property
    def finest_pixel(self) -> float:
        """The width of a pixel of `painted`, in those of `picture`."""
        return max(self.picture.shape[:2]) / max(self.painted.shape[:2])

    def at_resolution(self, bench: Bench, given: np.ndarray) -> Painting:
        painted = prepared(given, bench, self.target, self.in_color)
        return replace(self, painted=painted, scored=painted)

    def scored_square(self, bench: Bench, read: Callable[[int], np.ndarray]) -> Painting:
        """`read` gives the picture with so many pixels along its longer side."""
        short, long = sorted(self.painted.shape[:2])
        if short == long:
            return self
        given = read(min(round(2 * long * long / short), max(long, _MOST_READ)))
        picture = prepared(given, bench, self.target, self.in_color)
        return replace(self, scored=resized(picture, long, long))

    def film(self, pixel: float) -> Raster:
        return Raster(self.frame.shape, self.margin, pixel)

    def other_light_on(self, raster: Raster, channels: int) -> np.ndarray:
        other = self.other_light.on(raster) if self.other_light else np.zeros((*raster.shape, 3))
        return other if channels == 3 else luminance(other)


def prepared(given: np.ndarray, bench: Bench, target: Target, in_color: bool) -> np.ndarray:
    is_relative = target.exposure is None or not bench.job.free_colors()
    picture = given / max(given.max(), 1) if is_relative else given
    return picture if in_color else luminance(picture)


def _is_open(response: Response, needs: np.ndarray) -> np.ndarray:
    """By path: whether it passes the face's window."""
    crosses = response.crosses
    window = Window.of(response.uv[crosses], response.level.flux[crosses], needs[crosses])
    if not window:
        return crosses
    x, y = np.clip(response.uv * _WINDOW_CELLS, 0, _WINDOW_CELLS - 1).astype(int).T
    return np.asarray(crosses & (window.on((_WINDOW_CELLS,) * 2)[y, x] > _OPEN))


def _overhang_of(overhang: np.ndarray, flux: np.ndarray, spared: float) -> float:
    """The least that holds all this flux but for so much."""
    beyond = np.cumsum(np.bincount(np.minimum(overhang, _FURTHEST_REACH).astype(int), flux)[::-1])
    return float(np.count_nonzero(beyond > spared + 1e-6 * abs(beyond[-1])))
