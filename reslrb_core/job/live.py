"""What Blender and its worker tell each other of a live caustic. None of it is ever stored."""

from dataclasses import dataclass

import numpy as np

from .description import Camera, FreeColor, FreeShape, Target
from .lights import Light
from .limits import Limits
from .materials import Vector
from .results import ChartPlace

MOST_CHARTS = 4
DARKNESS = np.zeros((1, 1, 4), np.float32)
"""The image of a light that has no charts."""


@dataclass(frozen=True)
class Motion:
    """Rigid, from where the scene's job has an object."""

    object: str
    matrix: tuple[float, ...]
    """Four rows of four."""


@dataclass(frozen=True)
class Framing:
    """What else decides where a fit would put its pictures."""

    free: tuple[FreeShape | FreeColor, ...]
    targets: tuple[Target, ...]
    """Only those that have no frame yet."""
    limits: Limits
    polish: float
    dark_edges: bool
    strength: float
    camera: Camera | None


@dataclass(frozen=True)
class LiveState:
    scene: int
    """The number of the trace job in the mailbox that it starts from."""
    lights: tuple[Light, ...]
    motions: tuple[Motion, ...] = ()
    framing: Framing | None = None


@dataclass(frozen=True)
class LiveLight:
    """How to read an image of the caustic's irradiance."""

    number: int
    """That of the state which it answers. Zero is the light of a fit."""
    charts: tuple[ChartPlace, ...] = ()
    usual: float = 0.0
    """Half of the light falls where the irradiance is greater."""
    frames: tuple[tuple[Vector, ...], ...] = ()
    """The corners of each automatic frame."""
    movable: tuple[str, ...] = ()
    """The objects for which a state may hold a motion."""
    message: str = ""
    is_settled: bool = False
    """Whether nothing more follows for this state."""
