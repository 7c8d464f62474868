"""Which faces of its pieces an animation shapes. They are chosen once, and go with each piece."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..geometry.carving import Carving, Shape
from ..geometry.displacement import Displacement
from . import files
from .fitted import Coloring, pack_fitted, unpack_fitted

# In widths of a face: how much further a deforming one may reach sideways, and backwards.
_SWAY, _DIP = 0.01, 0.25


@dataclass(frozen=True)
class Layout:
    blank: Shape
    """Its reliefs are flat, and say only where each face's grid lies."""
    pose: np.ndarray
    """From the piece's own coordinates to those of the `blank`."""
    deforms: bool
    """Whether the piece's own mesh changes from frame to frame."""

    @classmethod
    def of(cls, blank: Shape, pose: np.ndarray, deforms: bool) -> "Layout":
        if deforms:
            roomy = []
            for relief in blank.reliefs:
                side, back = max(relief.size), np.eye(4)
                width, length = (each + 2 * _SWAY * side for each in relief.size)
                back[2, 3] = -_DIP * side
                heights, to_world = relief.heights + _DIP * side, relief.to_world @ back
                roomy.append(
                    replace(relief, size=(width, length), heights=heights, to_world=to_world)
                )
            blank = replace(blank, reliefs=tuple(roomy)) if isinstance(blank, Carving) else roomy[0]
        return cls(blank, pose, deforms)

    def is_displaced(self) -> bool:
        """A slab that deforms is no slab in other frames."""
        return self.deforms or isinstance(self.blank, Displacement)

    def posed(self, pose: np.ndarray) -> "Layout":
        motion, blank = pose @ np.linalg.inv(self.pose), self.blank
        reliefs = tuple(replace(each, to_world=motion @ each.to_world) for each in blank.reliefs)
        if isinstance(blank, Carving):
            blank = replace(blank, blank=blank.blank.transformed(motion), reliefs=reliefs)
        return Layout(blank if isinstance(blank, Carving) else reliefs[0], pose, self.deforms)


def with_heights(shape: Shape, heights: Sequence[np.ndarray]) -> Shape:
    reliefs = tuple(replace(r, heights=h) for r, h in zip(shape.reliefs, heights, strict=True))
    return replace(shape, reliefs=reliefs) if isinstance(shape, Carving) else reliefs[0]


def pack_layouts(layouts: Sequence[Layout]) -> bytes:
    return files.pack_arrays(
        {
            "blanks": np.frombuffer(pack_fitted([each.blank for each in layouts]), np.uint8),
            "poses": np.array([each.pose for each in layouts]),
            "deform": np.array([each.deforms for each in layouts]),
        }
    )


def read_layouts(path: Path) -> list[Layout]:
    packed, poses, deform = files.read_arrays(path, "blanks", "poses", "deform").values()
    blanks = (e for e in unpack_fitted(packed.tobytes(), path) if not isinstance(e, Coloring))
    return list(map(Layout, blanks, poses, deform.tolist()))
