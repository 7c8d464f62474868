"""The light of one state, from ever more paths."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import drjit as dr
import mitsuba as mi
import numpy as np

from ..image.color import luminance
from ..job.lights import Sky
from ..job.live import MOST_CHARTS
from ..job.results import ChartPlace
from ..lightmap.atlas import packed
from ..lightmap.charts import Chart, ChartFilm
from ..lightmap.layout import lay_out
from ..lightmap.photons import Batch, Photons, PhotonTracer
from ..lightmap.scene import BakeScene
from ..scene.boxes import Box
from ..scene.emitters import Emitter
from ..scene.portals import Portal, find_portals, ways_into

_ROUGH_PATHS, _ROUGH_TEXELS, _ROUGH_NOISE = 2**17, 160**2, 0.12
# A new state waits for the pass that is under way.
_PASS_PATHS, _TEXELS, _NOISE = 2**18, 512**2, 0.06
_SHOWN_PASSES = 3, 8, 20
_NEGLECTED = 0.03
# One in so many of the rough photons places the charts. It shares no factor with a tile of paths.
_SCOUT_STRIDE = 9
_FACES_IN_VIEW = 3


@dataclass(frozen=True)
class Light:
    image: np.ndarray
    charts: tuple[ChartPlace, ...]


def sharpening(scene: BakeScene, disperses: bool) -> Iterator[Light | None]:
    """Rough at first. Yields after each pass, and ends at once if no light arrives."""
    tracer = PhotonTracer(scene, _portals(scene), "first", disperses)
    if not (batches := _traced(tracer, _ROUGH_PATHS, 0)):
        return
    scouts = [_thinned(each.photons) for each in batches]
    charts, _, _ = lay_out(scene, scouts, _ROUGH_TEXELS, MOST_CHARTS, _NEGLECTED, 0)
    if not charts:
        return
    film = ChartFilm(charts)
    _add(film, batches)
    yield _developed(scene, charts, film.images(_ROUGH_NOISE), 1)

    charts = [
        Chart(each.box, each.depths.size * _TEXELS / _ROUGH_TEXELS, scene.receivers_alone)
        for each in charts
    ]
    film = ChartFilm(charts)
    for passes in range(1, _SHOWN_PASSES[-1] + 1):
        _add(film, _traced(tracer, _PASS_PATHS, passes))
        is_shown = passes in _SHOWN_PASSES
        yield _developed(scene, charts, film.images(_NOISE), passes) if is_shown else None


def usual_irradiance(image: np.ndarray) -> float:
    """Half of the light falls where it is greater."""
    values = np.sort(luminance(image[::2, ::2, :3]), axis=None)
    sums = np.cumsum(values, dtype=float)
    return float(values[np.searchsorted(sums, sums[-1] / 2)])


def _portals(scene: BakeScene) -> list[list[Portal]]:
    """Of the lamps, or without any of a sky that has an image. An even sky casts only a haze."""
    lamps = [each for light, each in scene.emitters.items() if not isinstance(light, Sky)]
    skies = [e for light, e in scene.emitters.items() if isinstance(light, Sky) and light.texture]
    found = [[way for e in lamps or skies for way in _padded(e, box)] for box in scene.boxes]
    return [ways if any(each.power for each in ways) else [] for ways in found]


def _padded(emitter: Emitter, box: Box) -> list[Portal]:
    """The count of portals is compiled into the kernel, and should not change during a drag."""
    portals = find_portals(emitter, box)
    count = _FACES_IN_VIEW * (1 + (len(portals) > _FACES_IN_VIEW))
    return ways_into(emitter, box)[: count - len(portals)] + portals


def _traced(tracer: PhotonTracer, paths: int, seed: int) -> list[Batch]:
    """Evaluated, so that one kernel traces for the scouts, the rough light and every pass."""
    batches = list(tracer.trace(paths, seed))
    for each in batches:
        dr.eval(each.photons)
    return batches


def _thinned(photons: Photons) -> Photons:
    index = dr.arange(mi.UInt32, dr.width(photons.flux) // _SCOUT_STRIDE) * _SCOUT_STRIDE
    gathered = {name: dr.gather(type(each), each, index) for name, each in vars(photons).items()}
    return replace(photons, **gathered)


def _add(film: ChartFilm, batches: Sequence[Batch]) -> None:
    for each in batches:
        film.add(each.photons, each.sign)
        dr.eval()
    dr.sync_thread()


def _developed(
    scene: BakeScene, charts: Sequence[Chart], images: Sequence[np.ndarray], passes: int
) -> Light:
    atlas, places = packed(charts, images, scene.from_job)
    atlas[..., :3] /= passes
    return Light(np.nan_to_num(atlas, copy=False, posinf=0, neginf=0), tuple(places))
