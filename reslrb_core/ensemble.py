"""Multi-instance training (Bitterli et al. 2026).

Several instances of a model start apart and train on the same samples. The best of each phase go
on, with the samples that the others leave, so the whole costs what one instance would.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from .errors import ReslrbError


class Diverged(ReslrbError):
    """No instance is left."""


@dataclass(frozen=True)
class Phase:
    index: int
    steps: range
    """Counted from the start of the first phase."""
    instances: int
    batch: int
    """Samples in a step of each instance."""


class Instances(Protocol):
    def step(self, phase: Phase, step: int) -> None:
        """Train each on the same `phase.batch` samples."""

    def take_losses(self) -> Sequence[float]:
        """Of each, summed over the steps since the last call."""

    def keep(self, indices: Sequence[int]) -> None:
        """Called at the end of every phase, the last included."""


def plan(instances: int, efforts: Sequence[tuple[int, int]], prunings: int) -> list[Phase]:
    """A phase for each pair of steps and samples a step. After `prunings`, one instance is left."""
    phases, done = [], 0
    for index, (steps, samples) in enumerate(efforts):
        share = index / prunings if index < prunings else 1
        count = max(1, instances >> math.ceil(math.log2(instances) * share - 1e-9))
        phases.append(Phase(index, range(done, done + steps), count, samples // count))
        done += steps
    return phases


def train(
    instances: Instances, phases: Sequence[Phase], ranking_steps: int, done: int = 0
) -> Iterator[int]:
    """Goes on after `done` steps, and yields their number after each.

    A phase's last `ranking_steps` decide which instances go on. The best comes first.
    """
    for phase, following in zip(phases, [*phases[1:], phases[-1]], strict=True):
        ranked = phase.steps[-ranking_steps:]
        for step in range(max(done, phase.steps.start), phase.steps.stop):
            if step == ranked[0]:
                instances.take_losses()
            instances.step(phase, step)
            if step == ranked[-1]:
                instances.keep(_best(instances.take_losses(), following.instances))
            yield step + 1


def _best(losses: Sequence[float], count: int) -> list[int]:
    """Where too few are sound, they are repeated, which keeps the batches as planned."""
    sound = [index for index, loss in enumerate(losses) if math.isfinite(loss)]
    if not sound:
        raise Diverged("The fit diverged from every start. Try another seed.")
    return (sorted(sound, key=losses.__getitem__) * count)[:count]
