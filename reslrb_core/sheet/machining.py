"""A finishing pass with a ball-nose cutter."""

import math
from dataclasses import dataclass

# The diameters that shops keep, and those that only a large piece is worth.
_BALL_NOSES, _LARGE_BALL_NOSES = (0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12), (16, 20, 25)
# Fine sandpaper takes such ridges off before it changes the face.
_SCALLOP = 0.002
# Across the piece: from one to four for each pixel of a usual picture.
_FEWEST_PASSES, _MOST_PASSES = 250, 1000


@dataclass(frozen=True)
class FinishingPass:
    radius: float
    step_over: float

    @classmethod
    def of(
        cls, hollow: float, cutter_radius: float | None, polish: float, width: float
    ) -> "FinishingPass | None":
        """With the cutter that was designed for, or the largest that fits. None if none does.

        A piece so wide that it needs a coarse step gets a larger cutter, if one fits.
        """
        if not (radius := cutter_radius or _largest(_BALL_NOSES, hollow)):
            return None
        # Ridges that are further apart than the polish reaches would stay as stripes in the light.
        step = min(math.sqrt(8 * radius * _SCALLOP), polish or math.inf, width / _FEWEST_PASSES)
        if step < width / _MOST_PASSES:
            step = width / _MOST_PASSES
            radius = max(radius, _largest(_BALL_NOSES + _LARGE_BALL_NOSES, hollow))
        return cls(radius, max(math.floor(min(step, radius) * 100 + 1e-6), 1) / 100)

    @property
    def scallop(self) -> float:
        """On level ground."""
        return self.radius - math.sqrt(max(self.radius**2 - self.step_over**2 / 4, 0))


def _largest(diameters: tuple[float, ...], hollow: float) -> float:
    """The radius of the largest cutter that reaches into the hollow, or zero."""
    return max((each / 2 for each in diameters if each / 2 <= hollow), default=0)
