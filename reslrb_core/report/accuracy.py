"""How accurately a design must be made, and its picture with a machine's errors."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import mitsuba as mi
import numpy as np

from ..geometry.numbers import microns, plain
from ..job.limits import MOST_WAVINESS, usual_waviness
from ..optim.beam_image import BeamImage
from ..pieces.surface import Surface
from ..plan.bench import Bench
from ..plan.painting import Painting
from ..plan.raster import Raster
from ..scene.state import SceneState
from ..sheet.facts import Trial
from .machine_errors import terraces, tool_marks, waves
from .prediction import Evaluation

# Paths across a face: a millimetre apart, within these bounds.
_FEWEST_CELLS, _MOST_CELLS, _MODES_A_CELL = 448, 704, 0.75
_MARGIN = 16
_MOST_TRIES, _CLOSE_ENOUGH, _LONGEST_STRIDE = 8, 0.1, 8


@dataclass(frozen=True)
class Accuracy:
    """Both figures are a waviness in microns RMS."""

    needed: float | None
    """That which costs 3 dB. None if the score is too low to lose so much."""
    held: float
    """By the process."""
    flawless: Evaluation
    as_made: Evaluation
    """The same trace, with the waviness of the process."""
    trials: tuple[Trial, ...]

    @classmethod
    def of(
        cls,
        bench: Bench,
        painting: Painting,
        state: SceneState,
        surfaces: Sequence[Surface],
        seen: Evaluation,
    ) -> Accuracy:
        """`seen` is the prediction for the `state`, whose faces are these `surfaces`."""
        job, made = bench.job, _MadeFaces(bench, painting, state, surfaces)
        random = np.random.default_rng(0)
        held = usual_waviness(job.layer_height) if job.waviness is None else job.waviness
        wavy, flawless = [waves(each, random) for each in made.surfaces], made.seen()
        as_made = made.seen(wavy, held)
        pictures = {f"Waviness of {microns(held)}": as_made}
        if layer := job.layer_height:
            steps = [terraces(each, layer) for each in made.surfaces]
            pictures[f"Layers of {plain(layer)} mm, if it lay flat"] = made.seen(steps)
        else:
            marks = [tool_marks(each, random) for each in made.surfaces]
            pictures[f"Tool marks of {microns(held)}"] = made.seen(marks, held)

        def added(faulty: Evaluation) -> float:
            """To the squared error, as a share of the prediction's own."""
            return (_error(faulty) - _error(flawless)) / _error(seen)

        trials = (
            Trial(name, each.caustic, -10 * math.log10(max(1 + added(each), 1e-3)))
            for name, each in pictures.items()
        )
        return cls(
            _doubling(lambda um: added(made.seen(wavy, um))), held, flawless, as_made, tuple(trials)
        )

    @property
    def shortfall(self) -> float:
        """How many times the process is less accurate than the design needs."""
        return self.held / (self.needed or math.inf)


class _MadeFaces:
    """The designed faces with cosines to spare, traced without noise."""

    def __init__(
        self, bench: Bench, painting: Painting, state: SceneState, surfaces: Sequence[Surface]
    ) -> None:
        widest = max(each.face.side / each.zoom for each in surfaces)
        cells = int(np.clip(widest, _FEWEST_CELLS, _MOST_CELLS))
        self.surfaces = [
            max(each, each.refined(round(_MODES_A_CELL * cells)), key=lambda s: s.values.shape)
            for each in surfaces
        ]
        self._bench, self._painting, self._state = bench, painting, state
        self._samplers = [each.sampler(bench.job.polish) for each in self.surfaces]
        self._raster = raster = Raster(painting.frame.shape, _MARGIN)
        channels = painting.picture.shape[2]
        self._image = BeamImage(bench, painting, state, surfaces, cells, raster, channels)
        self._rest = self._image.fixed_light(state) + painting.other_light_on(raster, channels)

    def seen(self, errors: Sequence[np.ndarray] = (), scale: float = 1) -> Evaluation:
        values = [each.values for each in self.surfaces]
        if errors:
            values = [v + mi.TensorXf(scale * e) for v, e in zip(values, errors, strict=True)]
        fields = [each.evaluate(v) for each, v in zip(self._samplers, values, strict=True)]
        light = self._image.moving_light(self._bench.reshaped(self._state, fields)) + self._rest
        return Evaluation.of(self._raster.cropped(light), self._painting.picture)


def _doubling(added: Callable[[float], float]) -> float | None:
    """The waviness for which `added` is 1. It is about a power, so the secants are in logs."""
    rms, power, before = 1.0, 2.0, None
    for _ in range(_MOST_TRIES):
        here = math.log(rms), math.log(max(added(rms), 1e-6))
        if before:
            power = float(np.clip((here[1] - before[1]) / (here[0] - before[0]), 0.5, 2))
        if rms == MOST_WAVINESS and here[1] < 0:
            return None
        stride = np.clip(math.exp(-here[1] / power), 1 / _LONGEST_STRIDE, _LONGEST_STRIDE)
        rms, before = min(rms * float(stride), MOST_WAVINESS), here
        if abs(here[1]) < _CLOSE_ENOUGH:
            break
    return float(f"{rms:.2g}")


def _error(seen: Evaluation) -> float:
    return float(10 ** (-seen.score_db / 10))
