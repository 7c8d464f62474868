"""The face of an earlier design, for a fit to go on from."""

import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import moved
from ..geometry.relief import Relief

_TOLERANCE = 0.001


def start_heights(name: str, face: Relief, points: np.ndarray) -> np.ndarray:
    """`points`, a grid in the job's coordinates, as heights in the frame of the unshaped `face`."""
    local = moved(points, np.linalg.inv(face.to_world))
    if abs(local[0, -1, 0] - local[0, 0, 0]) < abs(local[-1, 0, 0] - local[0, 0, 0]):
        local = local.transpose(1, 0, 2)
    x_way, y_way = np.where(local[-1, -1, :2] < local[0, 0, :2], -1, 1)
    local = local[::y_way, ::x_way]

    half = np.array(face.size) / 2
    misfit = np.abs([local[0, 0, :2] + half, local[-1, -1, :2] - half]).max()
    if misfit > _TOLERANCE * half.max() or local[..., 2].max() < face.heights.max() / 2:
        raise ReslrbError(
            f'The present shape of "{name}" no longer fits its mesh, or now faces the '
            "other way. Optimize it anew."
        )
    return np.asarray(local[..., 2])


def resampled(heights: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """On another grid with the same rim. Cubic, since it is the slopes that must carry over."""
    for count in shape:
        # Mirrored through the rim, which keeps the slope there.
        padded = np.pad(heights, ((1, 2), (0, 0)), "reflect", reflect_type="odd")
        index, t = np.divmod(np.linspace(0, len(heights) - 1, count), 1)
        a, b, c, d = (padded[index.astype(int) + offset].T for offset in range(4))
        heights = b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
    return heights
