"""Losses. A new one is a class like `Loss` in a file of its own, and a line in `LOSSES`."""

from collections.abc import Callable

from .base import Loss, Reference
from .lightness import LightnessLoss
from .sobolev import SobolevLoss
from .weighted import WeightedLoss

LOSSES: dict[str, Callable[[Reference], Loss]] = {
    "sobolev": SobolevLoss,
    "lightness": LightnessLoss,
    "weighted": WeightedLoss,
}
