"""What each fault of the set-up would do to a finished design's picture."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import normalized
from ..geometry.numbers import plain
from ..job.lights import SUN_ANGLE, AreaLight, Lamp, Sun
from ..job.materials import Glass, Vector
from ..optim.beam_image import BeamImage
from ..optim.problem import Problem
from ..optim.variables import Variables
from ..plan.painting import OtherLight, Painting
from ..plan.raster import Raster
from ..scene.dispersion import CHANNEL_WAVELENGTHS, Index
from ..scene.landings import Landings
from ..scene.state import SceneState
from ..sheet.facts import Trial
from .prediction import Evaluation
from .registration import Reframed, registered
from .setting import described, receiver_word

_CELLS, _MARGIN, _SCORED_PIXEL = 320, 32, 2
_THROW_ERRORS, _INDEX_ERRORS = (-0.1, 0.03, 0.1), (-0.03, 0.03)
_POLISHES = {"Half": 0.5, "Twice": 2}
_DEGREES_ASIDE, _WIDER = 2, 2


class Tolerances:
    """Each fault maps the designed state to another, or moves the frame."""

    def __init__(
        self, problem: Problem, variables: Variables, state: SceneState, painting: Painting
    ) -> None:
        self._problem, self._variables, self._state = problem, variables, state
        self._painting, self._bench = painting, problem.bench
        self._raster = Raster(painting.frame.shape, _MARGIN)
        self._scored = Raster(painting.frame.shape, 0, _SCORED_PIXEL)
        self._picture = self._scored.painted(painting.picture)
        self._other = painting.other_light_on(self._scored, self._picture.shape[2])

    def trials(self) -> tuple[Trial, ...]:
        """The first has no fault."""
        found = dict(self._pictures())
        best = next(iter(found.values())).score_db
        return tuple(Trial(name, e.caustic, e.score_db - best) for name, e in found.items())

    def _pictures(self) -> Iterator[tuple[str, Evaluation]]:
        state, job, frame = self._state, self._bench.job, self._painting.frame
        image, pieces = self._image(state), self._bench.pieces.items()
        yield "As designed", self._seen(_light(image, state))
        for word, factor in _POLISHES.items() if job.polish else ():
            polished = _light(image, self._problem.state(self._variables, factor))
            yield f"{word} the polish, {factor * job.polish:g} mm", self._seen(polished)
        glasses = {name: p.material for name, p in pieces if isinstance(p.material, Glass)}

        def with_glass(error: float = 0, abbe: float = 0) -> SceneState:
            indices = {n: Index.of(g.ior + error, abbe or g.abbe) for n, g in glasses.items()}
            return replace(state, indices=indices)

        for error in _INDEX_ERRORS if glasses else ():
            yield f"Index {error:+}", self._seen(_light(image, with_glass(error)))
        if (abbe := job.sheet_abbe) and not job.disperses():
            yield (
                f"With its colour fringes, Abbe number {abbe:g}",
                self._fringed(with_glass(0, abbe)),
            )
        if not frame.is_on_receiver:
            return
        centre, receiver = frame.spots.mean(axis=0), receiver_word(self._painting)
        for share in _THROW_ERRORS:
            image.seen_in(frame.shifted(centre * share))
            length = plain(abs(share * float(centre @ frame.normal)), 2)
            name = f"{receiver} {length} mm {'further' if share > 0 else 'nearer'}"
            yield name, self._seen(_light(image, state))
        light = self._painting.rig.lights_at(state)[0]
        if not (job.polish and isinstance(light, Sun | Lamp | AreaLight)):
            return
        for fault in (self._aside, self._wider):
            # A narrow spot, or one behind a slit, may then miss the piece.
            with suppress(ReslrbError):
                yield fault(light)

    def _aside(self, light: Sun | Lamp | AreaLight) -> tuple[str, Evaluation]:
        rig, frame, unshaped = self._painting.rig, self._painting.frame, self._bench.state
        onward, right = self._bench.onwards[rig.piece_name], np.array(frame.placement.right)
        way = np.linalg.svd([onward, np.cross(onward, right)])[2][-1]
        step = way * math.tan(math.radians(_DEGREES_ASIDE))
        name = f"The light {_DEGREES_ASIDE} degrees aside"
        if isinstance(light, Sun):
            light = replace(light, direction=_vector(normalized(np.array(light.direction)) + step))
        else:
            key = "position" if isinstance(light, Lamp) else "centre"
            step *= np.linalg.norm(getattr(light, key) + rig.scene.from_job[:3, 3])
            light = replace(light, **{key: _vector(getattr(light, key) + step)})  # type: ignore[arg-type]
            name = f"The lamp {plain(float(np.linalg.norm(step)), 2)} mm aside"
        shift = _middle(rig.landings(unshaped.lit(light))) - _middle(rig.landings(unshaped))
        image = self._image(state := self._state.lit(light))
        image.seen_in(frame.shifted(shift))
        return name, self._seen(_light(image, state))

    def _wider(self, light: Sun | Lamp | AreaLight) -> tuple[str, Evaluation]:
        painting, rig, frame = self._painting, self._painting.rig, self._painting.frame
        if isinstance(light, Sun):
            light = replace(light, angle=min(_WIDER * light.angle, 180) or SUN_ANGLE)
        elif isinstance(light, Lamp):
            light = replace(light, radius=_WIDER * light.radius or 0.5)
        else:
            right, up = (_vector(np.multiply(each, _WIDER)) for each in (light.right, light.up))
            radiance = _vector(np.divide(light.radiance, _WIDER**2))
            light = replace(light, right=right, up=up, radiance=radiance)
        bench = replace(self._bench, state=self._bench.state.lit(light))
        landings = partial(rig.landings, bench.state, rig.aim(bench.state))
        survey = replace(painting.survey, sharp=landings(), soft=landings(is_sharp=False))
        other = OtherLight.of(bench, rig, painting.target, frame)
        painting = replace(painting, blur=survey.blur(frame.pixels_of), other_light=other)
        own = _light(self._image(self._state, painting), self._state)
        beside = painting.other_light_on(self._scored, own.shape[2])
        return described(light), self._seen(own, beside)

    def _fringed(self, state: SceneState) -> Evaluation:
        states = [replace(state, wavelength=each) for each in CHANNEL_WAVELENGTHS]
        bands = [_light(self._image(each), each) for each in states]
        return self._seen(np.dstack([b[..., n % b.shape[2]] for n, b in enumerate(bands)]))

    def _image(self, state: SceneState, painting: Painting | None = None) -> BeamImage:
        film = _CELLS, self._raster, self._picture.shape[2]
        surfaces = self._variables.surfaces
        return BeamImage(self._bench, painting or self._painting, state, surfaces, *film)

    def _seen(self, light: np.ndarray, other: np.ndarray | None = None) -> Evaluation:
        """Scored where it has moved to, and at its new size."""
        other = self._other if other is None else other
        return registered(Reframed(light, self._raster), other, self._picture)


def _light(image: BeamImage, state: SceneState) -> np.ndarray:
    return np.asarray(image.moving_light(state) + image.fixed_light(state))


def _middle(landings: Landings) -> np.ndarray:
    return np.asarray(np.average(landings.points, 0, landings.flux * landings.is_main))


def _vector(values: np.ndarray) -> Vector:
    x, y, z = values.tolist()
    return x, y, z
