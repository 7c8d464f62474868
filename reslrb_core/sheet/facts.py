"""What a sheet says. Lengths are millimetres, and places are those of the first piece's export."""

from dataclasses import dataclass

import numpy as np

from ..geometry.measures import Measures
from ..geometry.mesh import normalized
from ..geometry.polygons import rectangle
from ..geometry.relief import Relief
from ..job.limits import Limits


@dataclass(frozen=True)
class Plan:
    """A shaped face, as it is seen from outside."""

    relief: Relief
    """Its heights are not a number beyond the face."""
    is_displaced: bool
    """Whether they count from the modelled surface, and not from a flat back."""
    is_lit: bool
    """Whether it is turned towards the light."""
    mark: str
    way: np.ndarray
    """In the plan, that in which the `mark` points."""


@dataclass(frozen=True)
class Part:
    name: str
    material: str
    is_glass: bool
    size: np.ndarray
    """As it is exported."""
    corners: np.ndarray
    """Of a box around it."""
    measures: Measures | None
    plans: tuple[Plan, ...]


@dataclass(frozen=True)
class Trial:
    """The picture when something is not as designed."""

    fault: str
    caustic: np.ndarray
    change_db: float
    """Of the score."""


@dataclass(frozen=True)
class Setting:
    picture_name: str
    picture: np.ndarray
    caustic: np.ndarray
    efficiency: float
    light_on_black: float
    light: str
    onward: np.ndarray
    """The way that light travels as it meets the piece."""
    light_distance: float
    """From the middle of the piece's back. Infinite for the sun."""
    centre: np.ndarray
    axes: np.ndarray
    """The picture's right, its up, and its normal on the lit side."""
    size: tuple[float, float]
    trials: tuple[Trial, ...] = ()
    """Faults of the set-up. The first has none."""
    as_made: tuple[Trial, ...] = ()
    """Errors that are typical of the process."""
    receiver: str = "Wall"

    @property
    def normal(self) -> np.ndarray:
        return np.asarray(self.axes[2])

    def corners(self) -> np.ndarray:
        return np.asarray(self.centre + rectangle(self.size) @ self.axes[:2])

    def ways_to(self, points: np.ndarray) -> np.ndarray:
        """Those in which direct light meets them."""
        return normalized(self.onward + points / self.light_distance)


@dataclass(frozen=True)
class Facts:
    parts: tuple[Part, ...]
    scenes: tuple[Setting, ...]
    limits: Limits
    polish: float
    warnings: tuple[str, ...]
    layer_height: float | None = None
    """Of the printer. None is a piece that is milled."""
    accuracy: float | None = None
    """The waviness that costs 3 dB, in microns. None if none does."""
    waviness: float | None = None
    """That of the process. None is a piece that is not to be made."""
    has_dark_edges: bool = False
    mask: tuple[float, float] | None = None
    """The size of the one that the first piece must sit in."""
    needs_shade: bool = False
    """Whether the first piece is a mirror, and the prediction has no direct light on its wall."""
