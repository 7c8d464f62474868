"""What a sheet says. Lengths are millimetres, in the first piece's frame."""

from dataclasses import dataclass

import numpy as np

from ..geometry.measures import Measures
from ..job.limits import Limits


@dataclass(frozen=True)
class Part:
    name: str
    material: str
    corners: np.ndarray
    """Of a box around it."""
    measures: Measures | None
    facing: str
    """Which side goes towards the light."""


@dataclass(frozen=True)
class Trial:
    """The picture when something is not as designed."""

    fault: str
    caustic: np.ndarray
    score_db: float


@dataclass(frozen=True)
class Setting:
    picture_name: str
    picture: np.ndarray
    caustic: np.ndarray
    score_db: float
    efficiency: float
    light_on_black: float
    light: str
    onward: np.ndarray
    """The way that light travels as it meets the piece."""
    light_distance: float
    """From the middle of the piece's flat back. Infinite for the sun."""
    centre: np.ndarray
    normal: np.ndarray
    """The picture's, on its lit side."""
    size: tuple[float, float]
    trials: tuple[Trial, ...]


@dataclass(frozen=True)
class Facts:
    parts: tuple[Part, ...]
    scenes: tuple[Setting, ...]
    limits: Limits
    polish: float
    warnings: tuple[str, ...]
