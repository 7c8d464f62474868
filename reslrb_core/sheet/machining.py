"""A finishing pass with a ball-nose cutter."""

import math
from dataclasses import dataclass

# The diameters that shops keep.
_BALL_NOSES = (0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12)
# Fine sandpaper takes such ridges off before it changes the face.
_SCALLOP = 0.002


@dataclass(frozen=True)
class FinishingPass:
    radius: float
    step_over: float

    @classmethod
    def of(
        cls, hollow: float, cutter_radius: float | None, polish: float
    ) -> "FinishingPass | None":
        """With the cutter that was designed for, or the largest that fits. None if none does."""
        fitting = (diameter / 2 for diameter in _BALL_NOSES if diameter / 2 <= hollow)
        if not (radius := cutter_radius or max(fitting, default=0)):
            return None
        # Ridges that are further apart than the polish reaches would stay as stripes in the light.
        widest = min(math.sqrt(8 * radius * _SCALLOP), polish or math.inf, radius)
        return cls(radius, max(math.floor(widest * 100 + 1e-6), 1) / 100)

    @property
    def scallop(self) -> float:
        """On level ground."""
        return self.radius - math.sqrt(max(self.radius**2 - self.step_over**2 / 4, 0))
