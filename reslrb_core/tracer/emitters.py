"""Where light paths start."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import mitsuba as mi

from .sampler import EmissionSample


class Source(Protocol):
    def emit(self, sample: EmissionSample) -> tuple[mi.Ray3f, mi.Spectrum]:
        """A ray and its flux, whose mean over samples is the source's power."""


@dataclass(frozen=True)
class SceneEmitters:
    """All the emitters of a Mitsuba scene."""

    scene: mi.Scene

    def emit(self, sample: EmissionSample) -> tuple[mi.Ray3f, mi.Spectrum]:
        first, second = sample.primary, sample.secondary
        # The primary pair is the coherent one, and a point light reads only Mitsuba's second.
        if all(emitter.class_name() == "PointLight" for emitter in self.scene.emitters()):
            first, second = second, first
        ray, flux, _ = self.scene.sample_emitter_ray(0.0, sample.choice, first, second, True)
        return ray, flux
