"""What planning has decided. A checkpoint keeps it, so that a fit goes on towards the same end."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import ReslrbError
from ..image.reading import read_picture
from ..job.description import DesignJob, OnReceiver, Picture, Placement
from ..pieces.surface import Surface
from ..pieces.window import Window
from ..storage.folder import JobFolder
from ..storage.layouts import Layout
from .bench import Bench, naming
from .layout import frame_of
from .painting import Painting
from .raster import PIXELS
from .resolution import resolution_for
from .survey import Survey

# In widths of what lights the frame. With less, even the steepest face would hardly move it.
_LEAST_LEVERAGE = 0.08


@dataclass(frozen=True)
class Plan:
    """Stored by the names of its fields. What is empty is for planning to choose."""

    frames: tuple[Placement, ...] = ()
    """By target."""
    units_mm: tuple[float, ...] = ()
    """By face: the height of a cosine whose amplitude is 1."""
    halo_sizes: tuple[float, ...] = ()
    """By target."""
    resolution: int = 0
    has_windows: bool = True
    """Whether only that part of each face moves whose light a picture needs."""
    frees_rims: bool | None = None
    """Whether the edge of a patch may move, which a picture needs that reaches beyond its light."""
    shift: tuple[float, float] = (0, 0)
    """Of an automatic frame, in its widths."""
    firmness: float = 1
    """Multiplies the penalty on folds."""
    focus: float = 1
    """How many times more a pixel in the frame counts than one in the caustic around it."""


class Planner:
    """Measures a job once, and then makes as many plans for it as there are instances."""

    def __init__(
        self,
        job: DesignJob,
        folder: JobFolder,
        warn: Callable[[str], None],
        layouts: Mapping[str, Layout] | None = None,
    ) -> None:
        self._folder, self._warn, self._resolution = folder, warn, 0
        self._pictures = [self._read(target.picture, PIXELS) for target in job.targets]
        self.bench, self._surveys = Bench.load(job, folder, warn, layouts), []
        for target, rig in zip(job.targets, self.bench.rigs, strict=True):
            with naming(job, target):
                self._surveys.append(Survey.of(self.bench, rig))

    def carry_out(self, plan: Plan) -> tuple[Plan, list[Painting], list[Surface]]:
        """The plan with nothing left to choose, its paintings, and the faces' unshaped surfaces."""
        bench, paintings = self.bench, []
        for index, target in enumerate(bench.job.targets):
            survey, picture, view = self._surveys[index], self._pictures[index], target.view
            if plan.frames and isinstance(view, OnReceiver) and view.placement is None:
                view = replace(view, placement=plan.frames[index])
            with naming(bench.job, target):
                warn = self._warn if view is target.view else lambda _: None
                frame = frame_of(bench, survey, picture, view, warn, plan.shift)
                size = plan.halo_sizes[index] if plan.halo_sizes else None
                paintings.append(Painting.of(bench, survey, target, picture, frame, size))
        # The stages of a fit serve all the pictures.
        self._resolution = (
            plan.resolution
            or self._resolution
            or max(
                resolution_for(bench, each, partial(self._read, each.target.picture), self._warn)
                for each in paintings
            )
        )
        if (pixels := self._resolution) != PIXELS:
            paintings = [
                p.at_resolution(bench, self._read(p.target.picture, pixels)) for p in paintings
            ]
        if bench.job.polish:
            paintings = [
                p.scored_square(bench, partial(self._read, p.target.picture)) for p in paintings
            ]
        faces = bench.faces()
        units = plan.units_mm or tuple(
            _unit_mm(paintings, n, len(faces)) for n in range(len(faces))
        )
        frees_rims = plan.frees_rims
        if frees_rims is None:
            frees_rims = any(each.frees_rims for each in paintings)
        windows = [_window(paintings, n) if plan.has_windows else None for n in range(len(faces))]
        surfaces = [
            Surface(face, unit, face.export_cells(pixels), window, frees_rims)
            for face, unit, window in zip(faces, units, windows, strict=True)
        ]
        decided = replace(
            plan,
            frames=tuple(each.frame.placement for each in paintings),
            units_mm=units,
            halo_sizes=tuple(each.halo.size for each in paintings),
            resolution=pixels,
            frees_rims=frees_rims,
        )
        return decided, paintings, surfaces

    def _read(self, given: Picture, pixels: int) -> np.ndarray:
        path = self._folder.input_file(given.file)
        return read_picture(path, given.name, pixels, given.invert, self._warn)


def _unit_mm(paintings: Sequence[Painting], index: int, faces: int) -> float:
    """For the picture whose light this face moves most."""
    painting = max(paintings, key=lambda each: each.leverages[index])
    rig, pixels = painting.rig, painting.leverages[index]
    face = painting.survey.responses[index].face
    if (
        pixels * painting.frame.pixel_mm
        < _LEAST_LEVERAGE * face.size.min() * painting.gathered**0.5
        or not pixels
    ):
        raise ReslrbError(
            f'"{rig.piece_name}" cannot move its light far enough on "{rig.receiver_name}" '
            "to paint a picture. Use a longer throw, a smaller size or a higher index (ior)."
        )
    # Faces in series each take a share of a step.
    return float(face.side / (faces**0.5 * pixels))


def _window(paintings: Sequence[Painting], index: int) -> Window | None:
    responses = [each.survey.responses[index] for each in paintings]
    paths = [
        (r.uv[r.crosses], r.level.flux[r.crosses] / r.level.flux.sum(), p.needs[r.crosses])
        for p, r in zip(paintings, responses, strict=True)
    ]
    return Window.of(*map(np.concatenate, zip(*paths, strict=True)))
