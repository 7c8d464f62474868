"""The lines that an SVG or a DXF file shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.numbers import plain

GAP = 5e-4
"""How far apart two ends or two copies of a line may lie, as a share of the drawing's size."""
HOLDS_TEXT = "holds text or a bitmap. Convert that to paths, or delete it"


@dataclass(frozen=True)
class Drawing:
    lines: list[np.ndarray]
    """With y upwards."""
    unit_mm: float | None
    is_in_pixels: bool = False
    warnings: Sequence[str] = ()
    """Each ends the sentence "The outline ..."."""

    def place(self, point: Sequence[float]) -> str:
        """Where a point lies in the drawing, for a message."""
        points = np.concatenate(self.lines)
        low, extent = points.min(axis=0), np.maximum(np.ptp(points, axis=0), 1e-30)
        x, y = (plain(round(share), 2) for share in 100 * (point - low) / extent)
        return f"{x}% from its left and {y}% from its bottom"


def extent_of(lines: Sequence[np.ndarray]) -> float:
    """The longer side of the box around them."""
    return float(np.ptp(np.concatenate(lines), axis=0).max()) if lines else 0
