"""A trace job from start to end: the irradiance that the pieces cast on the receivers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import drjit as dr
import numpy as np

from ..errors import ReslrbError
from ..job.description import Quality, TraceJob
from ..job.lights import Sky
from ..job.materials import casts_caustics
from ..job.results import ChartPlace, Progress
from ..scene.portals import Portal, find_portals
from ..storage.folder import JobFolder
from .atlas import packed
from .charts import Chart, ChartFilm
from .layout import lay_out
from .photons import PhotonTracer
from .reach import objects_reached
from .scene import BakeScene
from .surroundings import Surroundings


@dataclass(frozen=True)
class _Budget:
    paths: int
    scouts: int
    texels: float
    """For all of the light. A chart gets its share."""
    noise: float
    charts: int
    neglected: float
    """The share of the light that is worth no further chart."""


_PATHS: dict[Quality, int] = {"draft": 2**23, "standard": 2**24, "final": 2**26}
_TEXELS: dict[Quality, int] = {"draft": 896**2, "standard": 1280**2, "final": 2048**2}
_NOISE: dict[Quality, float] = {"draft": 0.05, "standard": 0.04, "final": 0.03}
# The share of a still's paths that a frame of an animation gets.
_FRAME_SHARE: dict[Quality, float] = {"draft": 1 / 16, "standard": 1 / 4, "final": 1 / 4}
_NOTICEABLE = 0.05
# The share of the direct light that is worth no further chart in a still. Ambient light is spread
# so widely that more of it goes unnoticed.
_FAINT, _FAINT_AMBIENT = 0.0005, 0.005


@dataclass(frozen=True)
class LightMaps:
    image: np.ndarray
    direct: tuple[ChartPlace, ...]
    ambient: tuple[ChartPlace, ...]
    warnings: tuple[str, ...]
    found: tuple[str, ...] = ()


def trace(job: TraceJob, folder: JobFolder, on_progress: Callable[[Progress], None]) -> LightMaps:
    materials = (each for name in job.receivers() for each in job.object_named(name).materials)
    if all(map(casts_caustics, materials)):
        raise ReslrbError(
            f'"{job.receiver}" is glass or metal, which shows no caustic. Choose a matte receiver.'
        )
    if not job.pieces():
        if job.is_frame:
            return LightMaps(np.zeros((1, 1, 4)), (), (), ())
        raise ReslrbError(
            "There is no caustic to bake. Choose a piece of glass or metal that a render shows."
        )
    scene, share = BakeScene.load(job, folder), _FRAME_SHARE[job.quality] if job.is_frame else 1
    found: tuple[str, ...] = ()
    if job.finds_receivers:
        lamps, skies = _portals(scene, is_sky=False), _portals(scene, is_sky=True)
        found = objects_reached(job, folder, scene, _parted(lamps if any(lamps) else skies))
    if found:
        scene = BakeScene.load(replace(job, more_receivers=job.more_receivers + found), folder)
    paths, texels = round(_PATHS[job.quality] * share), _TEXELS[job.quality] * share**0.5
    # A frame spends still less on faint light than its share of the paths would give it.
    noise, haste = _NOISE[job.quality], share**-0.5
    sharp = _Budget(paths, 2**15, texels, noise, 10, _FAINT * haste)
    soft = _Budget(
        round(paths / 4 / haste), 2**13, texels / 16 / haste, noise / 2, 6, _FAINT_AMBIENT * haste
    )

    lamps, skies = _portals(scene, is_sky=False), _portals(scene, is_sky=True)
    around = Surroundings(scene)
    ambience = [
        PhotonTracer(scene, lamps, "later"),
        PhotonTracer(scene, skies, "both"),
        PhotonTracer(scene, [around.portals(box) for box in scene.boxes], "both"),
    ]
    first, rest = (PhotonTracer(scene, each, "first", job.disperses()) for each in _parted(lamps))
    direct = _Layer(scene, [first], sharp, job.seed)
    others = _Layer(scene, [rest], sharp, job.seed, _FAINT / share * direct.flux)
    ambient = _Layer(scene, ambience, soft, job.seed, _FAINT / share * direct.flux)
    if not (direct.charts or others.charts or ambient.charts or job.is_frame):
        raise ReslrbError(
            f'No light reaches "{job.receiver}" by way of "{job.pieces()[0]}". '
            "Add a light, or move what stands in its way."
        )

    def report(start: float, span: float) -> Callable[[float], None]:
        return lambda done: on_progress(Progress("Tracing the light", start + span * done))

    span = 0.45 if others.charts else 0.9
    images = direct.images(report(0, span)) + others.images(report(span, span))
    images += ambient.images(lambda _: None)
    atlas, places = packed(direct.charts + others.charts + ambient.charts, images, scene.from_job)
    warning = (
        "Part of the caustic is left out, as it falls on faces that look in too many directions "
        "or lie in too many layers. Put the most important ones in a collection of receivers."
    )
    count = len(direct.charts) + len(others.charts)
    warnings = (warning,) if max(direct.missed, others.missed) > _NOTICEABLE else ()
    return LightMaps(atlas, tuple(places[:count]), tuple(places[count:]), warnings, found)


class _Layer:
    """The charts of some of the light."""

    def __init__(
        self,
        scene: BakeScene,
        tracers: Sequence[PhotonTracer],
        budget: _Budget,
        seed: int,
        least_flux: float = 0,
    ) -> None:
        self._tracers, self._budget, self._seed = tracers, budget, seed
        self.charts: list[Chart] = []
        self.flux = self.missed = 0.0
        if scouts := [
            batch.photons for each in tracers for batch in each.trace(budget.scouts, seed)
        ]:
            self.charts, self.flux, self.missed = lay_out(
                scene, scouts, budget.texels, budget.charts, budget.neglected, least_flux
            )

    def images(self, on_progress: Callable[[float], None]) -> list[np.ndarray]:
        if not self.charts:
            return []
        film = ChartFilm(self.charts)
        for tracer in self._tracers:
            for batch in tracer.trace(self._budget.paths, self._seed):
                film.add(batch.photons, batch.sign)
                dr.eval()
                dr.sync_thread()
                on_progress(batch.done)
        return film.images(self._budget.noise)


def _portals(scene: BakeScene, is_sky: bool) -> list[list[Portal]]:
    emitters = [each for light, each in scene.emitters.items() if isinstance(light, Sky) == is_sky]
    return [[way for each in emitters for way in find_portals(each, box)] for box in scene.boxes]


def _parted(portals: list[list[Portal]]) -> list[list[list[Portal]]]:
    """The first piece's, and the others'. So a window takes no paths or texels from a pendant."""
    return [[portals[0], *([] for _ in portals[1:])], [[], *portals[1:]]]
