"""One instance of a fit: its own surfaces, and how it is doing."""

from __future__ import annotations

from collections.abc import Sequence

import mitsuba as mi
import numpy as np

from .critics import Critic
from .descents import Descent, Dye
from .goal import Verdict
from .stages import ColorStage, Stage
from .surface import Sculpture
from .texels import Texels

_SCORE_MEMORY = 0.9


class Attempt:
    def __init__(self, sculptures: Sequence[Sculpture], colors: Sequence[Texels]) -> None:
        self._sculptures, self._colors = sculptures, colors
        self.surfaces = [surface for each in sculptures for surface in each.surfaces]
        self._moving: Sequence[Sculpture | Texels] = ()
        self._descents: list[Descent] = []
        self._means: dict[tuple[int, int], np.ndarray] = {}
        self.verdicts: list[Verdict] = []
        """From a running mean of its images, which quiets their noise."""
        self.loss = 0.0

    def enter(self, stage: Stage) -> None:
        if isinstance(stage, ColorStage):
            for texels in self._colors:
                texels.refine(stage.across)
            self._moving, self._descents = self._colors, [Dye(c, stage.rate) for c in self._colors]
        else:
            for surface in self.surfaces:
                surface.refine(stage.across, stage.wavenumber)
            self._moving, self._descents = self._sculptures, list(map(stage.descent, self.surfaces))

    def step(
        self, critics: Sequence[Critic], paths: int, seed: list[int], count: int, progress: float
    ) -> None:
        for each in self._moving:
            each.install(is_attached=True)
        seeds, self.verdicts = np.random.default_rng(seed), []
        for index, critic in enumerate(critics):
            image = critic.backward(paths, 1 / len(critics), seeds)
            key = index, image.shape[2]
            self._means[key] = _SCORE_MEMORY * self._means.get(key, 0) + image
            self.verdicts.append(Verdict.of(self._means[key], critic.wanted))
        for descent in self._descents:
            descent.step(count, progress)
        self.loss -= sum(verdict.score_db for verdict in self.verdicts)

    def settle(self) -> None:
        """Put what this stage has found on the workpieces."""
        for each in self._moving:
            each.install()

    def install(self) -> None:
        """Put all that it has found on the workpieces."""
        unknowns: list[Sculpture | Texels] = [*self._sculptures, *self._colors]
        for each in unknowns:
            each.install()

    def snapshot(self) -> dict[str, np.ndarray]:
        tensors = {f"color{n}": each.values for n, each in enumerate(self._colors)}
        for n, surface in enumerate(self.surfaces):
            tensors |= {f"amplitudes{n}": surface.amplitudes, f"base{n}": surface.base}
        for n, descent in enumerate(self._descents):
            tensors |= {f"memory{n}-{m}": each for m, each in enumerate(descent.memory)}
        return {name: np.array(each) for name, each in tensors.items()}

    def restore_shapes(self, arrays: dict[str, np.ndarray]) -> None:
        for n, surface in enumerate(self.surfaces):
            surface.amplitudes = mi.TensorXf(arrays[f"amplitudes{n}"])
            surface.base = mi.TensorXf(arrays[f"base{n}"])

    def restore_the_rest(self, arrays: dict[str, np.ndarray]) -> None:
        for n, texels in enumerate(self._colors):
            texels.values = mi.TensorXf(arrays[f"color{n}"])
        for n, descent in enumerate(self._descents):
            count = len(descent.memory)
            descent.memory = [mi.TensorXf(arrays[f"memory{n}-{m}"]) for m in range(count)]
