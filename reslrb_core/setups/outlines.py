"""A piece's outline at its size, as seen from the side that is shaped."""

from pathlib import Path

import numpy as np

from ..geometry.numbers import sides
from ..geometry.polygons import Loops, area
from ..io.lengths import Size
from .framing import fitted

_ROUND_CORNERS = 360
_LEAST_MM, _GREATEST_MM = 5, 5000
_SHEETS_MM = {
    **{"A5": (148, 210), "A4": (210, 297), "A3": (297, 420), "A2": (420, 594)},
    **{"A1": (594, 841), "A0": (841, 1189), "Letter": (215.9, 279.4), "Legal": (215.9, 355.6)},
    **{"Tabloid": (279.4, 431.8), "ANSI C": (431.8, 558.8), "ANSI D": (558.8, 863.6)},
}
# By how much the border of a technical drawing is smaller than its sheet.
_MARGINS_MM = 41


def ellipse(size: tuple[float, float]) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, _ROUND_CORNERS, endpoint=False)
    return np.asarray(np.stack([np.cos(angles), np.sin(angles)], axis=1) * size / 2)


def read_outline(
    path: Path, size: Size | None, usual_size: Size
) -> tuple[list[np.ndarray], list[str]]:
    """Centred, with the outer loop first and never stretched. Also returns any warnings."""
    from ..io.outlines import read_loops, unusable

    loops, drawing = read_loops(path)
    low, high = loops[0].min(axis=0), loops[0].max(axis=0)
    width, height = high - low
    own_scale, warnings = drawing.unit_mm or 1, list(drawing.warnings)
    scale = own_scale
    if size or drawing.is_in_pixels:
        scale = fitted(size or usual_size, lambda: width / height)[0] / width
    found = sides((high - low) * scale)
    if not size and not _LEAST_MM <= max(width, height) * scale <= _GREATEST_MM:
        raise unusable(path, f"is {found} by its own units. Give its real size with --size")
    if not size and not drawing.unit_mm:
        warnings.append(f"names no unit, so it is made {found}. --size changes that")
    if len(loops) == 2 and area(loops[0]) > 0.999 * width * height and not drawing.is_in_pixels:
        own = (high - low) * own_scale
        sheet, is_exact = _sheet_around(own)
        if is_exact and not (size and np.isclose(scale, own_scale, 0.01)):
            raise unusable(
                path,
                f"has a border of the size of {sheet} around one shape. Delete the border, or if "
                f"it is the piece, give --size {own[0]:.0f}x{own[1]:.0f}",
            )
        if sheet and not is_exact:
            warnings.append("is taken as a plate with a hole. If that is a border, delete it")
    loops = [(loop - (low + high) / 2) * scale for loop in loops]
    return loops, [f'The outline "{path.name}" {each}.' for each in warnings]


def described(loops: Loops) -> str:
    """The size of an outline and its holes, for the user to check before a design starts."""
    outer, *holes = loops
    whole = f"The outline is {sides(np.ptp(outer, axis=0))}"
    if not holes:
        return f"{whole}, with no hole."
    largest = sides(np.ptp(min(holes, key=area), axis=0))
    if len(holes) == 1:
        return f"{whole}, with 1 hole of {largest}."
    return f"{whole}, with {len(holes)} holes. The largest is {largest}."


def _sheet_around(size: np.ndarray) -> tuple[str | None, bool]:
    """The sheet of paper whose border a rectangle may be, and whether it is just as large."""
    margins = {name: np.subtract(sheet, sorted(size)) for name, sheet in _SHEETS_MM.items()}
    fitting = [name for name, each in margins.items() if -1 < min(each) <= max(each) < _MARGINS_MM]
    best = min(fitting, key=lambda name: margins[name].max(), default=None)
    return best, best is not None and bool(margins[best].max() < 1)
