"""What must be kept in shade: a mask's size, and the screen before a mirror's wall."""

from collections.abc import Sequence

import numpy as np

from .facts import Part, Setting

# In degrees. The shade still covers the picture when the light is so far out of place.
_SPARE_ANGLE = 3
# In widths of the piece: the least border of a mask, and the greatest that is any use.
_LEAST_BORDER, _WIDEST_BORDER = 0.15, 10
SPARE_SHADE = 1.3
"""How much wider than the picture its shade is drawn."""


def mask_size(part: Part, scenes: Sequence[Setting]) -> tuple[float, float]:
    """That of a mask around the piece's back which keeps all other light off the pictures."""
    reach = part.size[:2] / 2 + _LEAST_BORDER * part.size[:2].max()
    for scene in scenes:
        corners = scene.corners()
        ways = scene.ways_to(corners)
        paths = corners[:, 2:] / np.where(np.abs(ways[:, 2:]) > 1e-6, ways[:, 2:], 1e-6)
        # A lamp that is turned aside about the piece moves the shade less, the nearer it is.
        spare = (
            np.radians(_SPARE_ANGLE) * np.abs(paths) / (1 + np.abs(paths) / scene.light_distance)
        )
        reach = np.maximum(reach, (np.abs(corners - ways * paths)[:, :2] + spare).max(axis=0))
    width, length = np.ceil(np.minimum(reach, _WIDEST_BORDER * part.size.max()) / 2.5) * 5
    return float(width), float(length)


def screen_ends(ends: np.ndarray, ways: np.ndarray, mirror: float) -> np.ndarray:
    """In a sketch, those of a screen that shades a wall's `ends`, which light meets in these
    `ways`. It stands well before the wall, and clear of a `mirror` of that size at the origin.
    """
    middle = ends.mean(axis=0)
    way = ways.mean(axis=0) / np.linalg.norm(ways.mean(axis=0))
    back = max(0.5 * float(np.linalg.norm(middle)), float(np.ptp(ends @ way)), mirror)
    spread = middle + SPARE_SHADE * (ends - middle)
    return np.asarray(spread - ways * (((spread - middle) @ way + back) / (ways @ way))[:, None])
