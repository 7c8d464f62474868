"""What a fit asks of a piece and of its free faces. A new kind of piece fills in these two."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import mitsuba as mi
import numpy as np

from ..geometry.carving import Shape
from ..geometry.relief import Relief
from ..job.limits import Limits
from ..job.materials import Glass, Metal
from ..scene.state import Form
from ..tracer.shapes.slab import HeightField

if TYPE_CHECKING:
    from .surface import Surface


@dataclass(frozen=True)
class Bounds:
    """On a face's relief, in millimetres. Infinite where there is none."""

    depth: float
    slope: float
    curvature: float
    """Of its hollows."""
    preferred_slope: float
    """A steeper one is only discouraged."""
    depth_limit: str
    """The field of `Limits` that would allow more depth."""

    @classmethod
    def of(cls, limits: Limits, relief: float, spare: float, gentle: float = math.inf) -> Bounds:
        """`relief` and a `gentle` slope hold where `limits` has none. `spare` is the stock's."""
        relief = limits.max_relief or relief
        slope = math.tan(math.radians(limits.max_slope)) if limits.max_slope else math.inf
        return cls(
            min(relief, spare),
            slope,
            1 / limits.cutter_radius if limits.cutter_radius else math.inf,
            slope if limits.max_slope else gentle,
            "max_relief" if relief <= spare else "max_thickness",
        )

    def any(self, but_curvature: bool = False) -> bool:
        curvature = math.inf if but_curvature else self.curvature
        return min(self.depth, self.preferred_slope, curvature) < math.inf


class Sampler(Protocol):
    def evaluate(self, amplitudes: mi.TensorXf) -> HeightField:
        """The face as light meets it, differentiably."""


class Face(ABC):
    """A part of a piece's surface that may be shaped, as heights over a flat `frame`.

    Its *relief* is what a fit adds to the unshaped face. Grids are given as rows and columns.
    """

    bounds: Bounds
    least_cells = 1
    """Across the coarsest grid that can follow its outline."""
    most_cells = math.inf
    """Across the finest grid that it can be traced on."""

    def __init__(self, frame: Relief) -> None:
        self.frame = frame
        self.size = np.array(frame.size[::-1])
        """In millimetres, along y and along x."""
        self.side = math.sqrt(self.size.prod())
        """Of a square with the same area."""

    def cell(self, grid: tuple[int, ...]) -> np.ndarray:
        """Its sides along y and along x."""
        return np.asarray(self.size / np.subtract(grid, 1))

    def grid(self, cells: int) -> tuple[int, int]:
        """The one that it is traced on, when about cells^2 cells are asked for."""
        return self.frame.grid(cells)

    def fade(self, grid: tuple[int, int], frees_rim: bool = False) -> np.ndarray | None:
        """Multiplies the relief, where that has to vanish towards an edge.

        A rim that is held cannot change the outline of its light. One that is free leaves a step.
        """
        return None

    def room(self, grid: tuple[int, int]) -> tuple[np.ndarray, np.ndarray] | None:
        """The least and the greatest relief at each point, where other surfaces are near."""
        return None

    @abstractmethod
    def inside(self, grid: tuple[int, ...]) -> np.ndarray:
        """Which points belong to the face."""

    @abstractmethod
    def export_cells(self, resolution: int) -> int:
        """The root of the number of cells that it is exported with."""

    @abstractmethod
    def tilted(self, slope: np.ndarray) -> HeightField:
        """The unshaped face, with a slight slope along x and y added."""

    @abstractmethod
    def sampler(self, surface: Surface, polish: float, cells: int) -> Sampler:
        """For surfaces with the same cosines as this one."""

    @abstractmethod
    def heights(self, relief: np.ndarray) -> np.ndarray:
        """What is exported for this relief."""

    @abstractmethod
    def relief_of(self, heights: np.ndarray) -> np.ndarray:
        """The inverse of `heights`."""


class Piece(ABC):
    """An object whose shape is free. It holds no state."""

    name: str
    material: Glass | Metal
    faces: Sequence[Face]

    @abstractmethod
    def form(self, faces: Sequence[HeightField]) -> Form:
        """What is traced, with these fields for its faces."""

    @abstractmethod
    def shape(self, heights: Sequence[np.ndarray]) -> Shape:
        """What is exported, with these heights for its faces."""

    def unshaped(self) -> list[HeightField]:
        return [face.tilted(np.zeros(2)) for face in self.faces]
