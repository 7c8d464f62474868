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
