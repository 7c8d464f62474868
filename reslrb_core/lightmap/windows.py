"""The two rectangles that the light is mapped in: the whole receiver, and the caustic's part."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.mesh import normalized
from ..job.results import Window
from ..scene.boxes import Box
from ..scene.landings import Landings, upright_axes

_CLOSE_WIDTHS = 1.2
_STRAY_PERCENT = 1
# Settles which side of a sheet is mapped when both are lit alike.
_FRONT_PREFERENCE = 1.2


@dataclass(frozen=True)
class View:
    """Looks at a box from its high side along the third axis."""

    box: Box

    def to_pixels(self, size: int) -> np.ndarray:
        """To columns, rows from the top, and depth."""
        scales = np.array([size, -size, -1]) / (*self.box.sides()[:2], 1)
        matrix = np.eye(4)
        matrix[:3, :3] = scales[:, None] * self.box.axes
        matrix[:3, 3] = -scales * (self.box.low[0], *self.box.high[1:])
        return matrix

    def area(self) -> float:
        return float(self.box.sides()[:2].prod())

    def window(self) -> Window:
        right, up, _ = self.box.sides()[:, None] * self.box.axes
        return Window(*(tuple(each.tolist()) for each in (self.box.centre(), right, up)))


def whole_view(receiver: np.ndarray, lit: Landings, eye: np.ndarray | None) -> View:
    """Square on to the best lit side of the `receiver`'s points, from no further than `eye`."""
    box = Box.around(receiver, upright_axes(_main_normal(lit), np.eye(4)))
    margin = 1e-3 * box.sides().max()
    front = box.high[2] + margin
    if eye is not None:
        # From outside, a room would show its near wall.
        front = min(front, max(eye @ box.axes[2], (lit.patch() @ box.axes[2]).max() + margin))
    return View(replace(box, high=np.array([*box.high[:2], front])))


def close_view(whole: View, caustic: Landings, shaper: Box) -> View:
    axes = whole.box.axes
    local = caustic.patch() @ axes[:2].T
    low, high = np.percentile(local, [_STRAY_PERCENT, 100 - _STRAY_PERCENT], axis=0)
    width = _CLOSE_WIDTHS * np.maximum(high - low, Box.around(shaper.corners(), axes).sides()[:2])
    low, high = (low + high - width) / 2, (low + high + width) / 2
    bounds = (np.append(low, whole.box.low[2]), np.append(high, whole.box.high[2]))
    return View(Box(axes, *np.clip(bounds, whole.box.low, whole.box.high)))


def _main_normal(lit: Landings) -> np.ndarray:
    """Climbs to the commonest normal: the mean of a box's lit faces is none of them."""
    weights = lit.flux * np.where(lit.is_front, _FRONT_PREFERENCE, 1)
    normals, weights = lit.normals[weights > 0], weights[weights > 0]
    guesses = normals[:: len(normals) // 32 + 1]
    normal = guesses[np.argmax(weights @ np.maximum(normals @ guesses.T, 0) ** 3)]
    for _ in range(8):
        normal = normalized(weights * np.maximum(normals @ normal - 0.3, 0) @ normals)
    return np.asarray(normal)
