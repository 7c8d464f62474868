"""A trace job from start to end: the irradiance on a receiver, whole and in close-up."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import ReslrbError
from ..job.description import Quality, TraceJob
from ..job.lights import Glow, Sky
from ..job.results import Progress
from ..scene.boxes import Box
from ..scene.build import StaticScene, scene_of
from ..scene.emitters import emitter_of
from ..scene.landings import Landings, find_landings
from ..scene.opaque import transform
from ..scene.portals import Portal, PortalSampler, find_portals, power_of
from ..storage.folder import JobFolder
from ..tracer.film import Film
from ..tracer.light_tracer import LightTracer
from ..tracer.path import Transport
from ..tracer.scene import Scene
from ..tracer.sensors.receiver import ReceiverSensor
from . import gather
from .smoothing import enlarged, ratio
from .windows import View, close_view, whole_view

TEXELS = 896
_COARSENESS = 4
_CAUSTIC_PATHS: dict[Quality, int] = {"draft": 2**23, "standard": 2**24, "final": 2**26}
# Samples across a texel for direct light. Each coarse texel gets twice as many across.
_SAMPLES: dict[Quality, int] = {"draft": 2, "standard": 3, "final": 5}
_LEAST_PATH_SHARE = 1 / 64


@dataclass(frozen=True)
class LightMaps:
    whole: View
    close: View
    image: np.ndarray
    """Both maps, side by side."""


def trace(job: TraceJob, folder: JobFolder, on_progress: Callable[[Progress], None]) -> LightMaps:
    tracer = _Tracer(job, folder)
    whole, close = tracer.views()
    paths, maps = _CAUSTIC_PATHS[job.quality], []
    # The whole map needs few caustic paths where the close one covers it.
    plan = [(whole, paths)] if close is whole else [(whole, paths // 8), (close, paths)]
    for done, (view, caustic_paths) in enumerate(plan):
        on_progress(Progress("Tracing the light", done / len(plan)))
        maps.append(tracer.irradiance(view, caustic_paths))
    return LightMaps(whole, close, np.hstack([maps[0], maps[-1]]))


class _Tracer:
    def __init__(self, job: TraceJob, folder: JobFolder) -> None:
        self._job = job
        apart = [name for name in (job.receiver, job.shaper) if name is not None]
        self._static = static = StaticScene(
            job, folder, np.eye(4), apart=apart, glass_reflects=True
        )
        self._scene, self._receiver = Scene(static.scene), static.shapes_of(job.receiver)
        self._receiver_alone = scene_of(self._receiver)
        self._emitters = {each: emitter_of(each, job, folder, np.eye(4)) for each in job.lights}
        self._matte = tuple(part.shape for part in static.parts if not part.casts_caustics)
        self._shiny = tuple(part.shape for part in static.parts if part.casts_caustics)

        meshes = {name: folder.read_mesh(job.object_named(name).mesh).mesh() for name in apart}
        self._receiver_mesh = meshes[job.receiver]
        self._shaper_box = None if job.shaper is None else Box.fitted_to(meshes[job.shaper])
        self._shiny_boxes = [self._shaper_box] if self._shaper_box else []
        is_other = [p.casts_caustics and p.owner in (None, job.receiver) for p in static.parts]
        if any(is_other):
            corners = [p.bounds.corners() for p, o in zip(static.parts, is_other, strict=True) if o]
            self._shiny_boxes.append(Box.around(np.concatenate(corners)))

    def views(self) -> tuple[View, View]:
        job, points = self._job, self._receiver_mesh.vertices
        if job.shaper is not None and self._shaper_box:
            caustic = self._landings(self._shaper_box, self._static.shapes_of(job.shaper))
            if caustic:
                whole = whole_view(points, caustic, self._shaper_box.centre())
                return whole, close_view(whole, caustic, self._shaper_box)
        if lit := self._landings(Box.fitted_to(self._receiver_mesh), None):
            eye = self._shaper_box.centre() if self._shaper_box else None
            whole = whole_view(points, lit, eye)
            return whole, whole
        raise ReslrbError(
            f'No light reaches "{job.receiver}". Add a light, or move what stands in its way.'
        )

    def irradiance(self, view: View, caustic_paths: int) -> np.ndarray:
        samples, seed = _SAMPLES[self._job.quality], self._job.seed
        fine, coarse = (
            partial(
                gather.Texels(self._receiver_alone, view, size).total, samples_across=n, seed=seed
            )
            for size, n in ((TEXELS, samples), (TEXELS // _COARSENESS, 2 * samples))
        )
        area, coarse_area = fine(gather.surface), coarse(gather.surface)
        sharp, soft = self._caustics(view, caustic_paths), np.zeros_like(coarse_area)
        for light, emitter in self._emitters.items():
            direct = partial(gather.direct, self._scene, emitter)
            if isinstance(light, Sky | Glow):
                soft += coarse(direct)
            else:
                sharp += fine(direct)
            soft += coarse(partial(gather.bounced, self._scene, self._matte, emitter))
        return ratio(sharp, area) + enlarged(soft, coarse_area, _COARSENESS)

    def _caustics(self, view: View, paths: int) -> np.ndarray:
        """The flux by texel of the light that meets glass or a mirror first."""
        film = Film(TEXELS, TEXELS, channels=3)
        frame = ReceiverSensor(
            self._receiver, transform(view.to_pixels(TEXELS)), film, least_depth=2
        )
        flux = np.zeros((TEXELS, TEXELS, 3), np.float32)
        for index, box in enumerate(self._shiny_boxes):
            by_light = [find_portals(emitter, box) for emitter in self._emitters.values()]
            total = sum(map(power_of, by_light))
            for portals in filter(None, by_light):
                share = max(power_of(portals) / total, _LEAST_PATH_SHARE)
                transport = self._transport(portals, box, self._shiny_boxes[:index])
                flux += LightTracer(transport, frame).render(int(paths * share), self._job.seed)
        return flux

    def _landings(self, box: Box, piece: Sequence[object] | None) -> Landings | None:
        """Of the light that sends most to the receiver, or with a piece, of the sharpest such."""
        best, most = None, 0.0
        for light, emitter in self._emitters.items():
            portals = [] if piece and isinstance(light, Sky) else find_portals(emitter, box)
            if portals:
                landings = find_landings(self._transport(portals, box), self._receiver, piece)
                if (landed := landings.flux.sum()) > most:
                    best, most = landings, landed
        return best

    def _transport(
        self, portals: Sequence[Portal], box: Box, spared: Sequence[Box] = ()
    ) -> Transport:
        source = PortalSampler(portals, box, self._static.bounds, spared)
        depths = gather.MAX_DEPTH, gather.ROULETTE_DEPTH
        return Transport(self._scene, source, *depths, openers=self._shiny)
