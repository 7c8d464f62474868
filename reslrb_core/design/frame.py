"""The picture in its place, on a receiver or in a camera, with a black margin for stray light."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import drjit as dr
import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import moved, normalized
from ..job.description import InCamera, OnReceiver, Placement
from ..scene.build import scene_of
from ..scene.landings import Landings
from ..scene.opaque import transform, vector
from ..scene.rig import Rig
from ..tracer.film import Film
from ..tracer.sensors.pinhole import PinholeSensor
from ..tracer.sensors.receiver import ReceiverSensor
from .placement import find_placement, lit_side
from .unrolling import unrolling

PIXELS = 256
"""Along the picture's longer side, in all that is measured in pixels. A film may be finer."""
MARGIN = 32

_LEAST_FACING = 0.1
_SPOTS_ACROSS = 16


@dataclass(frozen=True)
class PictureFrame:
    _sensor: ReceiverSensor | PinholeSensor
    spots: np.ndarray
    """Points of the receiver, spread over the picture."""
    pixel_mm: float
    unit: float
    """The sensor's value for one unit of irradiance on a receiver, or of radiance in a camera."""
    placement: Placement
    """In the job's coordinates."""
    surface: tuple[np.ndarray, np.ndarray] | None = None
    """On a receiver: its points under every other pixel of the film, and its lit side's normal."""

    @property
    def is_on_receiver(self) -> bool:
        return isinstance(self._sensor, ReceiverSensor)

    def sensor(self, channels: int, reach: int = 0) -> ReceiverSensor | PinholeSensor:
        pixels = replace(self._sensor.film, channels=channels, reach=reach)
        return replace(self._sensor, film=pixels)

    def pixels_of(self, points: np.ndarray) -> np.ndarray:
        """From the picture's top left corner."""
        return np.array(self._sensor.position_of(mi.Point3f(points.T))).T - MARGIN

    def overhang(self, points: np.ndarray) -> np.ndarray:
        """How many pixels each point lies outside the picture."""
        pixels, at = self._sensor.film, self.pixels_of(points)
        size = np.array([pixels.width, pixels.height]) - 2 * MARGIN
        return np.asarray(np.maximum(np.maximum(-at, at - size), 0).max(axis=1))


def with_margin(picture: np.ndarray) -> np.ndarray:
    return np.pad(picture, ((MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0)))


def on_film(picture: np.ndarray, frame: tuple[int, ...], film: tuple[int, int]) -> np.ndarray:
    """A picture of any resolution that fills `frame` pixels, on a `film` with the margin."""
    for count, side in zip(film, frame, strict=True):
        edges = (np.linspace(-MARGIN, side + MARGIN, count + 1) / side) * len(picture)
        inside = np.clip(edges, 0, len(picture))
        below = np.minimum(inside.astype(int), len(picture) - 1)
        sums = np.cumsum(picture, axis=0, dtype=float)[below]
        sums -= picture[below] * (below + 1 - inside)[:, None, None]
        picture = (np.diff(sums, axis=0) / (edges[1] - edges[0])).swapaxes(0, 1)
    return np.asarray(np.maximum(picture, 0))


def without_margin(image: np.ndarray) -> np.ndarray:
    return image[MARGIN:-MARGIN, MARGIN:-MARGIN]


def lay_out(
    rig: Rig,
    flat: Landings,
    shape: tuple[int, ...],
    view: OnReceiver | InCamera,
    warn: Callable[[str], None],
    scale: float = 1,
) -> PictureFrame:
    """For a picture of this `shape`, in rows and columns. `scale` resizes an automatic frame."""
    rows, columns = shape[:2]
    pixels = Film(columns + 2 * MARGIN, rows + 2 * MARGIN, channels=1)
    if isinstance(view, InCamera):
        return _in_camera(rig, view, pixels)

    side = lit_side(flat)
    if view.placement is None:
        centre, right, up = find_placement(rig, flat, columns / rows)
        right = right * scale
    else:
        centre, right, up = _in_rig(rig, view.placement)
        if np.cross(right, up) @ side < 0:
            warn(
                f'The frame shows its back to the lit side of "{rig.receiver_name}". '
                "The picture is turned over, so that it is not mirrored."
            )
            right = -right
    normal = normalized(np.cross(right, up))
    if normal @ side < _LEAST_FACING:
        raise ReslrbError(
            f'The picture\'s frame does not lie on "{rig.receiver_name}", or has no size. '
            "Turn it parallel to the surface."
        )

    to_pixels, receiver = _to_pixels(centre, right, normal, pixels), scene_of(rig.receiver)
    # From no further out than the piece, which in a room is still inside it.
    standoff = max(float(-centre @ normal), float(np.linalg.norm(right)) / 2) * 0.9

    def cast(places: np.ndarray) -> np.ndarray:
        """From pixel coordinates to the receiver, square to the frame."""
        origins = moved(np.pad(places, ((0, 0), (0, 1))), np.linalg.inv(to_pixels))
        return _hits(receiver, origins + normal * standoff, -normal[None])

    spots = cast(_spread(pixels))
    if view.placement is not None or not np.isfinite(spots).any():
        _check_it_is_on_the_receiver(rig, np.isfinite(spots[:, 0]).mean(), warn)
    pixel_mm = float(np.linalg.norm(right)) / columns
    unrolled = unrolling(pixels, lambda places: cast(places) @ normal / pixel_mm)
    # Light that lands without passing the piece is not the design's to shape.
    sensor = ReceiverSensor(rig.receiver, transform(to_pixels), pixels, 2, unrolled)
    x, y = (np.arange(count // 2) * 2 + 1 for count in (pixels.width, pixels.height))
    points = cast(np.dstack(np.meshgrid(x, y)).reshape(-1, 2)).reshape(len(y), len(x), 3)
    spots, placement = spots[np.isfinite(spots[:, 0])], _in_job(rig, centre, right, up)
    return PictureFrame(sensor, spots, pixel_mm, pixel_mm**2, placement, (points, normal))


def _in_camera(rig: Rig, view: InCamera, pixels: Film) -> PictureFrame:
    eye = moved(np.array(view.position), rig.work.from_job)
    centre, right, up = _in_rig(rig, view.placement)
    normal = normalized(np.cross(right, up))
    distance = float((eye - centre) @ normal)
    if not distance > 1e-4 * np.linalg.norm(right):
        raise ReslrbError('A camera must look at the front of its "placement". Turn or move it.')
    on_window = _to_pixels(centre, right, normal, pixels)
    # Scaled about the eye's own pixel by the depth, which is 1 on the window.
    x, y, _ = moved(eye, on_window)
    perspective = np.eye(4)
    perspective[:3, 2] = np.array([x, y, 1]) / distance
    perspective[2, 3] = 1

    through = moved(np.pad(_spread(pixels), ((0, 0), (0, 1))), np.linalg.inv(on_window))
    spots = _hits(scene_of(rig.receiver), eye[None], normalized(through - eye))
    spots = spots[np.isfinite(spots[:, 0])]
    if not len(spots):
        raise ReslrbError(f'The camera does not see "{rig.receiver_name}". Turn it.')
    depth = np.median((eye - spots) @ normal) / distance
    pixel_mm = float(depth * np.linalg.norm(right)) / (pixels.width - 2 * MARGIN)
    to_pixels, least_depth = transform(perspective @ on_window), 1 if rig.is_photograph else 2
    sensor = PinholeSensor(rig.receiver, mi.Point3f(vector(eye)), to_pixels, pixels, least_depth)
    return PictureFrame(sensor, spots, pixel_mm, 1, view.placement)


def _in_rig(rig: Rig, placement: Placement) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    right, up = (rig.work.from_job[:3, :3] @ each for each in (placement.right, placement.up))
    return moved(np.array(placement.centre), rig.work.from_job), right, up


def _in_job(rig: Rig, centre: np.ndarray, right: np.ndarray, up: np.ndarray) -> Placement:
    to_job = np.linalg.inv(rig.work.from_job)
    vectors = moved(centre, to_job), to_job[:3, :3] @ right, to_job[:3, :3] @ up
    return Placement(*(tuple(each.tolist()) for each in vectors))


def _to_pixels(
    centre: np.ndarray, right: np.ndarray, normal: np.ndarray, pixels: Film
) -> np.ndarray:
    across = right * (pixels.width - 2 * MARGIN) / (right @ right)
    matrix = np.eye(4)
    matrix[:3, :3] = [across, np.cross(across, normal), -normal]
    matrix[:3, 3] = (pixels.width / 2, pixels.height / 2, 0) - matrix[:3, :3] @ centre
    return matrix


def _spread(pixels: Film) -> np.ndarray:
    """Pixel coordinates all over the picture."""
    shares = np.stack(np.meshgrid(*[np.linspace(0.01, 0.99, _SPOTS_ACROSS)] * 2), -1).reshape(-1, 2)
    return np.asarray(MARGIN + shares * (pixels.width - 2 * MARGIN, pixels.height - 2 * MARGIN))


def _hits(scene: mi.Scene, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Not a number where a ray misses."""
    ray = mi.Ray3f(mi.Point3f(origins.T), mi.Vector3f(directions.T))
    distance = scene.ray_intersect_preliminary(ray).t
    return np.array(ray(dr.select(dr.isfinite(distance), distance, dr.nan)), float).T


def _check_it_is_on_the_receiver(rig: Rig, share: float, warn: Callable[[str], None]) -> None:
    remedy = f'the frame is off "{rig.receiver_name}". Move the frame, or enlarge the receiver.'
    if share < 0.5:
        raise ReslrbError(f"Most of {remedy}")
    if share < 1:
        warn(f"Part of {remedy}")
