"""The picture in its place on the receiver, with a black margin to catch stray light."""

from __future__ import annotations

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..fabricate.mesh import normalized
from ..job.description import Placement
from ..picture.files import resized
from ..scene.rig import Rig
from ..tracer.detectors import Frame
from ..tracer.pixels import Pixels
from .survey import Survey

PIXELS = 256
"""Along the picture's longer side."""

_MARGIN = 32
_WIDEST_MARGIN = 512
_LEVEL = np.cos(np.radians(1))


@dataclass(frozen=True)
class Canvas:
    detector: Frame
    picture: np.ndarray
    margins: tuple[tuple[int, int], tuple[int, int]]
    """Pixels above and below, left and right."""
    pixel_mm: float

    def target(self) -> np.ndarray:
        return np.pad(self.picture, self.margins)

    def in_frame(self, image: np.ndarray) -> np.ndarray:
        (top, bottom), (left, right) = self.margins
        return image[top:-bottom, left:-right]


def lay_out(rig: Rig, flat: Survey, picture: np.ndarray, placement: Placement | None) -> Canvas:
    patch = flat.points[flat.is_direct]
    aspect = picture.shape[0] / picture.shape[1]
    if placement is None:
        normal = normalized(flat.normals[flat.is_direct].mean(axis=0))
        centre, right, up = _fill_patch(patch, normal, rig.from_world[:3, :3], aspect)
    else:
        centre = (rig.from_world @ (*placement.centre, 1))[:3]
        right, up = (rig.from_world[:3, :3] @ each for each in (placement.right, placement.up))
    width = float(np.linalg.norm(right))
    normal = normalized(np.cross(right, up))
    if not np.any(flat.normals[flat.is_direct] @ normal > 0):
        raise ReslrbError(
            f'The picture on "{rig.receiver_name}" does not face the light, or has no area. '
            "Turn it, or light more of the receiver."
        )

    columns, rows = (max(1, round(PIXELS * side / max(1, aspect))) for side in (1, aspect))
    pixel_mm = width / columns
    across, down = right / width, np.cross(right / width, normal)
    to_pixels = np.eye(4)
    to_pixels[:3, :3] = [across / pixel_mm, down * rows / (aspect * width), -normal]
    to_pixels[:3, 3] = np.array([columns / 2, rows / 2, 0]) - to_pixels[:3, :3] @ centre

    # Light outside the pixels gets no gradient, so they must hold all that the flat piece casts.
    landed = (patch @ to_pixels[:3, :3].T + to_pixels[:3, 3])[:, :2]
    overhang = np.round([-landed.min(axis=0), landed.max(axis=0) - (columns, rows)])
    (left, top), (beyond, bottom) = (
        np.clip(overhang, 0, _WIDEST_MARGIN).astype(int) + _MARGIN
    ).tolist()
    to_pixels[:2, 3] += (left, top)

    transform = mi.Transform4f(to_pixels)
    dr.make_opaque(transform)
    pixels = Pixels(left + columns + beyond, top + rows + bottom, channels=1)
    # Light that lands without passing the piece is not the design's to shape.
    detector = Frame(rig.receiver, transform, pixels, least_depth=2)
    margins = ((top, bottom), (left, beyond))
    return Canvas(detector, resized(picture, columns, rows), margins, pixel_mm)


def _fill_patch(
    patch: np.ndarray, normal: np.ndarray, from_world: np.ndarray, aspect: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centre, width vector and up of the largest upright picture within the patch's bounds."""
    world_y, world_z = from_world[:, 1], from_world[:, 2]
    right = normalized(np.cross(world_y if abs(normal @ world_z) > _LEVEL else world_z, normal))
    axes = np.array([right, np.cross(normal, right), normal])
    local = patch @ axes.T
    low, high = local.min(axis=0), local.max(axis=0)
    width = min(high[0] - low[0], (high[1] - low[1]) / aspect)
    return (low + high) / 2 @ axes, right * width, axes[1]
