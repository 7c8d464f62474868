"""How a finished design is set up, for its workshop sheet, and what each fault would cost."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import mitsuba as mi
import numpy as np

from ..geometry.mesh import moved, normalized
from ..geometry.numbers import plain, sides
from ..job.lights import AreaLight, Lamp, Light, Sun
from ..job.materials import Glass
from ..optim.beam_image import BeamImage
from ..optim.problem import Problem
from ..optim.variables import Variables
from ..plan.frame import PictureFrame
from ..plan.painting import Painting
from ..plan.raster import Raster
from ..scene.dispersion import CHANNEL_WAVELENGTHS, Index
from ..scene.state import SceneState
from ..sheet.facts import Setting, Trial
from .prediction import Evaluation, Prediction, has_fringes

_TRIAL_CELLS, _TRIAL_PIXEL, _TRIAL_MARGIN = 320, 2, 16
_THROW_ERRORS, _INDEX_ERRORS = (-0.1, 0.03, 0.1), (-0.03, 0.03)
_POLISHES = {"Half": 0.5, "Twice": 2}


def setting_of(
    problem: Problem,
    variables: Variables,
    state: SceneState,
    painting: Painting,
    prediction: Prediction,
    pose: np.ndarray,
) -> Setting:
    """`pose` leads from the job's coordinates to the sheet's."""
    frame, scene, seen = painting.frame, problem.bench.scene, prediction.evaluation
    lights, to_sheet = painting.rig.lights_at(state), pose @ np.linalg.inv(scene.from_job)
    origin = mi.Point3f(np.linalg.inv(to_sheet)[:3, 3].tolist())
    incoming = scene.emitter(lights[0]).towards(origin, mi.Point2f(0.5))
    spots, placement = moved(frame.spots, to_sheet), frame.placement
    centre = spots.mean(axis=0)
    normal = np.linalg.svd(spots - centre, full_matrices=False)[2][-1]
    normal *= -np.sign(normal @ centre or 1)
    right = normalized(np.cross(pose[:3, :3] @ placement.up, normal))
    # The frame's own middle is exact, where it lies on the wall.
    middle = moved(np.array(placement.centre), pose)
    rows, columns = np.array(frame.shape) * frame.pixel_mm
    return Setting(
        painting.name,
        seen.picture,
        seen.caustic,
        prediction.efficiency,
        seen.light_on_black(),
        " and ".join(dict.fromkeys(map(_described, lights))),
        to_sheet[:3, :3] @ np.nan_to_num(incoming.direction.numpy()[:, 0]),
        float(incoming.distance[0]),
        middle if abs((middle - centre) @ normal) < frame.pixel_mm else centre,
        np.array([right, np.cross(normal, right), normal]),
        (columns, rows),
        tuple(_Trials(problem, variables, painting).all(state)) if variables.surfaces else (),
    )


class _Trials:
    """Each fault maps the designed state to another, or moves the frame."""

    def __init__(self, problem: Problem, variables: Variables, painting: Painting) -> None:
        self._problem, self._variables, self._painting = problem, variables, painting
        self._raster = Raster(painting.frame.shape, _TRIAL_MARGIN, _TRIAL_PIXEL)

    def all(self, state: SceneState) -> Iterator[Trial]:
        bench, painting = self._problem.bench, self._painting
        frame, job, images = painting.frame, bench.job, self._images(state)
        yield self._trial("As designed", images, frame)
        glasses = {n: p.material for n, p in bench.pieces.items() if isinstance(p.material, Glass)}

        def with_glass(error: float = 0, abbe: float = 0) -> SceneState:
            indices = {n: Index.of(g.ior + error, abbe or g.abbe) for n, g in glasses.items()}
            return replace(state, indices=indices)

        if (abbe := job.sheet_abbe) and not job.disperses():
            name = f"With its colour fringes, Abbe number {abbe:g}"
            yield self._trial(name, self._images(with_glass(abbe=abbe)), frame)
        centre = frame.spots.mean(axis=0)
        for share in _THROW_ERRORS if frame.is_on_receiver else ():
            way = "further" if share > 0 else "nearer"
            name = f"Wall {plain(abs(share) * float(np.linalg.norm(centre)), 2)} mm {way}"
            yield self._trial(name, images, frame.shifted(centre * share))
        for error in _INDEX_ERRORS if glasses else ():
            yield self._trial(f"Index {error:+}", self._images(with_glass(error)), frame)
        for word, factor in _POLISHES.items() if job.polish else ():
            polished = self._problem.state(self._variables, factor)
            near = [(image, replace(polished, wavelength=s.wavelength)) for image, s in images]
            yield self._trial(f"{word} the polish, {factor * job.polish:g} mm", near, frame)

    def _images(self, state: SceneState) -> list[tuple[BeamImage, SceneState]]:
        """One, or one for each channel where it has fringes."""
        painting, states = self._painting, [state]
        if has_fringes(painting, state):
            states = [replace(state, wavelength=each) for each in CHANNEL_WAVELENGTHS]
        film = _TRIAL_CELLS, self._raster, painting.picture.shape[2]
        bench, surfaces = self._problem.bench, self._variables.surfaces
        return [(BeamImage(bench, painting, each, surfaces, *film), each) for each in states]

    def _trial(
        self, name: str, images: list[tuple[BeamImage, SceneState]], frame: PictureFrame
    ) -> Trial:
        raster, picture, bands = self._raster, self._painting.picture, []
        for image, state in images:
            image.seen_in(frame)
            bands.append(image.moving_light(state) + image.fixed_light(state))
        light = np.dstack(bands) + self._painting.other_light_on(raster, picture.shape[2])
        found = Evaluation.of(raster.cropped(light), raster.cropped(raster.painted(picture)))
        return Trial(name, found.caustic, found.score_db)


def _described(light: Light) -> str:
    match light:
        case Sun(angle=angle):
            return f"The sun, {plain(angle, 2)} degrees wide" if angle else "Parallel light"
        case Lamp(radius=radius):
            return f"A lamp {plain(2 * radius)} mm wide"
        case AreaLight(right=right, up=up):
            return f"A panel of {sides(np.linalg.norm([right, up], axis=1))}"
    return f'"{light.name}"'
