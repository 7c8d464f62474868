"""What the scene asks of a light."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import drjit as dr
import mitsuba as mi
import numpy as np

from ..assets import Assets

WIDEST_SINE = 0.9999


@dataclass
class Incidence:
    direction: mi.Vector3f
    """Of travel."""
    distance: mi.Float
    irradiance: mi.Color3f
    """Square to the direction. Its mean over samples is the light's, with nothing in the way."""

    def __post_init__(self) -> None:
        # A difference of points is a point, and `dr.select` cannot mix it with a vector.
        self.direction = mi.Vector3f(self.direction)


class Emitter(Protocol):
    def towards(self, point: mi.Point3f, sample: mi.Point2f) -> Incidence:
        """The middle of the samples' square stands for the middle of the light."""


@dataclass(frozen=True)
class Surroundings:
    """What an emitter is built from, beside its own description."""

    assets: Assets
    from_job: np.ndarray
    """From the job's coordinates to those that are traced."""


def within_cone(
    axis: mi.Vector3f, sine: mi.Float, sample: mi.Point2f
) -> tuple[mi.Vector3f, mi.Float]:
    """A direction, with a pdf in proportion to its cosine to the axis, and that cosine."""
    aside = sine * mi.warp.square_to_uniform_disk_concentric(sample)
    cosine = dr.sqrt(1 - dr.squared_norm(aside))
    return mi.Frame3f(axis).to_world(mi.Vector3f(aside.x, aside.y, cosine)), cosine
