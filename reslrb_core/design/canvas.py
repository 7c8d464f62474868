"""The picture in its place on the receiver, with a black margin to catch stray light."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..fabricate.mesh import normalized
from ..job.description import Placement
from ..picture.files import resized
from ..scene.boxes import Box
from ..scene.landings import Landings, upright_axes
from ..scene.rig import Rig
from ..scene.scenery import scene_of
from ..scene.values import transform, vector
from ..tracer.detectors import Frame
from ..tracer.pixels import Pixels

PIXELS = 256
"""Along the picture's longer side."""

_MARGIN = 32
_WIDEST_MARGIN = 512
_LEAST_FACING = 0.1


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


def lay_out(
    rig: Rig,
    flat: Landings,
    picture: np.ndarray,
    placement: Placement | None,
    warn: Callable[[str], None],
) -> Canvas:
    patch, lit_side = flat.patch(), normalized(flat.normals[flat.is_direct].mean(axis=0))
    aspect = picture.shape[0] / picture.shape[1]
    if placement is None:
        centre, right, up = _fill_patch(patch, upright_axes(lit_side, rig.from_world), aspect)
    else:
        centre, right, up = _place(rig, placement, lit_side, warn)
    width = float(np.linalg.norm(right))
    normal = normalized(np.cross(right, up))
    if normal @ lit_side < _LEAST_FACING:
        raise ReslrbError(
            f'The picture\'s frame does not lie on "{rig.receiver_name}", or has no size. '
            "Turn it parallel to the surface."
        )
    if placement is not None:
        _check_it_is_on_the_receiver(rig, centre, right, np.cross(normal, right) * aspect, warn)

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

    pixels = Pixels(left + columns + beyond, top + rows + bottom, channels=1)
    # Light that lands without passing the piece is not the design's to shape.
    detector = Frame(rig.receiver, transform(to_pixels), pixels, least_depth=2)
    margins = ((top, bottom), (left, beyond))
    return Canvas(detector, resized(picture, columns, rows), margins, pixel_mm)


def _fill_patch(
    patch: np.ndarray, axes: np.ndarray, aspect: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centre, width vector and up of the largest picture along `axes` within the patch's bounds."""
    box = Box.around(patch, axes)
    return box.centre(), axes[0] * min(box.sides()[0], box.sides()[1] / aspect), axes[1]


def _place(
    rig: Rig, placement: Placement, lit_side: np.ndarray, warn: Callable[[str], None]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    centre = (rig.from_world @ (*placement.centre, 1))[:3]
    right, up = (rig.from_world[:3, :3] @ each for each in (placement.right, placement.up))
    if np.cross(right, up) @ lit_side < 0:
        warn(
            f'The frame shows its back to the lit side of "{rig.receiver_name}". '
            "The picture is turned over, so that it is not mirrored."
        )
        right = -right
    return centre, right, up


def _check_it_is_on_the_receiver(
    rig: Rig, centre: np.ndarray, right: np.ndarray, up: np.ndarray, warn: Callable[[str], None]
) -> None:
    u, v = (each.reshape(-1, 1) for each in np.meshgrid(*[np.linspace(-0.49, 0.49, 16)] * 2))
    normal = normalized(np.cross(right, up))
    points, alone = (
        centre + u * right + v * up + normal * np.linalg.norm(right),
        scene_of(rig.receiver),
    )
    is_on = np.zeros(len(points), bool)
    for way in (normal, -normal):
        is_on |= alone.ray_test(mi.Ray3f(mi.Point3f(points.T), vector(way))).numpy()
    remedy = f'the frame is off "{rig.receiver_name}". Move the frame, or enlarge the receiver.'
    if is_on.mean() < 0.5:
        raise ReslrbError(f"Most of {remedy}")
    if not is_on.all():
        warn(f"Part of {remedy}")
